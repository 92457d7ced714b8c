//! What each provider has defined: its strings, its threads and the rate of its clock.

use std::cell::{Cell, OnceCell};

use kymo_model::{Sink, SiteId, Time, TrackId};
use rustc_hash::FxHashMap;

use super::layout::INLINE_STRING;
use super::words::Words;
use crate::reuse::Reuse;
use crate::slices::Category;

const NS_PER_SECOND: u64 = 1_000_000_000;

/// A string, and the ids that it has been given so far.
#[derive(Default)]
pub struct Text {
    bytes: Box<[u8]>,
    pub site: OnceCell<SiteId>,
    pub category: OnceCell<Category>,
}

#[derive(Clone)]
pub struct Thread {
    pub pid: u64,
    pub tid: u64,
}

#[derive(Default)]
pub struct Tables {
    strings: FxHashMap<u16, Text>,
    threads: FxHashMap<u8, (Thread, OnceCell<TrackId>)>,
    /// None if a tick is a nanosecond.
    ticks_per_second: Option<u64>,
    /// How many references were to strings that had not been defined.
    pub undefined: Cell<u64>,
    /// All providers share one, which goes with the current tables.
    pub reuse: Reuse,
}

impl Tables {
    pub fn define_string(&mut self, index: u64, bytes: &[u8]) {
        self.reuse.define(bytes.len());
        if index != 0 {
            self.strings.insert(index as u16, Text { bytes: bytes.into(), ..Text::default() });
        }
    }

    pub fn define_thread(&mut self, index: u64, thread: Thread) {
        if index != 0 {
            self.threads.insert(index as u8, (thread, OnceCell::new()));
        }
    }

    pub fn set_rate(&mut self, ticks_per_second: u64) -> Option<()> {
        (ticks_per_second > 0).then(|| self.ticks_per_second = Some(ticks_per_second).filter(|&it| it != NS_PER_SECOND))
    }

    #[inline(always)]
    pub fn time(&self, words: &mut Words<'_>) -> Option<Time> {
        let ticks = words.word()?;
        match self.ticks_per_second {
            None => ticks.try_into().ok(),
            Some(rate) => (u128::from(ticks) * u128::from(NS_PER_SECOND) / u128::from(rate)).try_into().ok(),
        }
    }

    #[inline(always)]
    fn look_up<'a, 'w: 'a>(&'a self, reference: u64, words: &mut Words<'w>) -> Option<(&'a [u8], Option<&'a Text>)> {
        if reference == 0 || reference & INLINE_STRING != 0 {
            return Some((words.bytes(reference & !INLINE_STRING)?, None));
        }
        let Some(text) = self.strings.get(&(reference as u16)) else {
            self.undefined.update(|count| count + 1);
            return Some((b"(unknown)", None));
        };
        Some((&text.bytes, Some(text)))
    }

    #[inline(always)]
    pub fn text<'a, 'w: 'a>(&'a self, reference: u64, words: &mut Words<'w>) -> Option<&'a [u8]> {
        let (bytes, defined) = self.look_up(reference, words)?;
        Some(if defined.is_some() { &bytes[..self.reuse.grant(bytes.len())] } else { bytes })
    }

    /// A string, and an id for it that is found only once if it is in the table.
    #[inline(always)]
    pub fn text_and_id<'a, 'w: 'a, Id: Copy>(
        &'a self,
        reference: u64,
        words: &mut Words<'w>,
        cell: impl FnOnce(&Text) -> &OnceCell<Id>,
        find: impl FnOnce(&[u8]) -> Id,
    ) -> Option<(&'a [u8], Id)> {
        Some(match self.look_up(reference, words)? {
            (bytes, Some(text)) => (bytes, *cell(text).get_or_init(|| find(bytes))),
            (bytes, None) => (bytes, find(bytes)),
        })
    }

    pub fn thread(&self, reference: u64, words: &mut Words<'_>) -> Option<Thread> {
        match reference {
            0 => Some(Thread { pid: words.word()?, tid: words.word()? }),
            _ => self.threads.get(&(reference as u8)).map(|(thread, _)| thread.clone()),
        }
    }

    /// A thread's process and track.
    #[inline(always)]
    pub fn track(
        &self,
        reference: u64,
        words: &mut Words<'_>,
        tracks: &mut Tracks,
        sink: &mut impl Sink,
    ) -> Option<(u64, TrackId)> {
        let mut find =
            |&Thread { pid, tid }: &Thread| *tracks.entry((pid, tid)).or_insert_with(|| sink.thread(pid, tid));
        match self.threads.get(&(reference as u8)) {
            Some((thread, track)) => Some((thread.pid, *track.get_or_init(|| find(thread)))),
            None => self.thread(reference, words).map(|thread| (thread.pid, find(&thread))),
        }
    }
}

/// The threads that have tracks, by process and thread id.
pub type Tracks = FxHashMap<(u64, u64), TrackId>;
