use crate::clock::Reading;
use crate::{Batch, ChunkHead, Fate, Loss, Owner, ShortName};

/// How many kinds of item there are.
const KINDS: u8 = 9;

/// One thing that a stream says of a ring. It is a word with its kind and length, and then that many words.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// Whose ring it is, and the OS's clock when this was sent. It comes first, and again after a break.
    Hello(Owner, u64),
    /// The words of the ring's table from an index on. They come before any batch that mentions them.
    Table(u64, &'a [u64]),
    /// Both clocks. Every batch lies before the latest reading.
    Reading(Reading),
    /// Events.
    Batch(Batch<'a>),
    /// Every event that was published before this time on the OS's clock has been sent.
    CaughtUp(u64),
    /// How many more losses of one kind there have been.
    Lost(Loss, u64),
    /// A flight recorder has overwritten some of the events before these ticks.
    Wrapped(u64),
    /// What the process says of its end. Nothing follows an exit.
    Fate(Fate),
    /// Ends a snapshot: the ticks of its trigger, and the reason.
    Snapshot(u64, ShortName),
}

impl<'a> Item<'a> {
    pub(super) fn write(&self, words: &mut Vec<u64>) {
        match *self {
            Item::Hello(owner, sent) => put(words, 0, [sent].into_iter().chain(owner.pack()), &[]),
            Item::Table(index, entries) => put(words, 1, [index], entries),
            Item::Reading(Reading { ticks, ns }) => put(words, 2, [ticks, ns], &[]),
            Item::Batch(batch) => {
                put(words, 3, [batch.offset as u64].into_iter().chain(batch.head.pack()), batch.words)
            }
            Item::CaughtUp(ns) => put(words, 4, [ns], &[]),
            Item::Lost(loss, count) => put(words, 5, [loss as u64, count], &[]),
            Item::Wrapped(ticks) => put(words, 6, [ticks], &[]),
            Item::Fate(fate) => put(words, 7, [fate.pack()], &[]),
            Item::Snapshot(ticks, reason) => put(words, 8, [ticks], &reason.0),
        }
    }

    /// The words that follow the item at the start of `words`, if that is whole and of a kind from a later release.
    pub fn words_after_unknown(words: &[u64]) -> Option<&[u64]> {
        let (&head, rest) = words.split_first().filter(|&(&head, _)| head as u8 >= KINDS)?;
        rest.get((head >> 8) as usize..)
    }

    /// Takes an item from the start of `words`, unless they make no sense.
    pub fn read(words: &mut &'a [u64]) -> Option<Item<'a>> {
        let head = *words.split_off_first()?;
        let (&first, rest) = words.split_off(..(head >> 8) as usize)?.split_first()?;
        Some(match head as u8 {
            0 => Item::Hello(Owner::unpack(*rest.first_chunk()?), first),
            1 => Item::Table(first, rest),
            2 => Item::Reading(Reading { ticks: first, ns: *rest.first()? }),
            3 => {
                let (&head, words) = rest.split_first_chunk()?;
                Item::Batch(Batch { head: ChunkHead::unpack(head), offset: first as usize, words })
            }
            4 => Item::CaughtUp(first),
            5 => Item::Lost(*Loss::ALL.get(first as usize)?, *rest.first()?),
            6 => Item::Wrapped(first),
            7 => Item::Fate(Fate::unpack(first)),
            8 => Item::Snapshot(first, ShortName(*rest.first_chunk()?)),
            _ => return None,
        })
    }
}

fn put(words: &mut Vec<u64>, kind: u64, numbers: impl IntoIterator<Item = u64>, rest: &[u64]) {
    let start = words.len();
    words.push(0);
    words.extend(numbers);
    words.extend_from_slice(rest);
    words[start] = kind | ((words.len() - start - 1) as u64) << 8;
}
