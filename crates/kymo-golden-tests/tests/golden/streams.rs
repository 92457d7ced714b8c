//! What the client writes: a stream in a file or over a socket, a flight recorder's rings, and a snapshot.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::net::TcpStream;

use kymo_capture::listen::{Admission, Listener};
use kymo_capture::{Activity, Source};
use kymo_formats::{ring_file, stream};
use kymo_ring::stream::{Item, Unpacked, Unpacker};
use kymo_ring::word::{self, Record};
use kymo_testkit::{Loaded, eventually};

use crate::{assert_listed_in, bytes, listing, open};

const STREAM: &str = "everything-1.kymos";
const RINGS: &str = "everything-2.ring.zst";
const LOSSY_STREAM: &str = "flood-1.kymos.zst";
const SNAPSHOT: &str = "flood-1.snapshot.zst";
const PREFACE_BYTES: usize = 24;

/// Symbols are left unresolved, as they would depend on this machine's libraries.
fn decode(file: &[u8]) -> Loaded {
    kymo_testkit::record(|sink| {
        let decode = if stream::recognises(file) { stream::decode } else { ring_file::decode };
        decode(file, &std::env::temp_dir(), sink).unwrap().into_iter().for_each(|ending| sink.set_ending(ending));
    })
}

/// The words of each block.
fn blocks(stream: &[u8]) -> Vec<(u64, Vec<u64>)> {
    let (mut rest, mut unpacker, mut blocks) = (&stream[PREFACE_BYTES..], Unpacker::default(), Vec::new());
    while let Unpacked::Block(size, id, words) = unpacker.unpack(rest) {
        blocks.push((id, words.to_vec()));
        rest = &rest[size..];
    }
    assert!(rest.is_empty());
    blocks
}

/// A block as `docs/stream-format.md` gives it, with LZ4 that is one run of literals.
fn block(id: u64, words: &[u64]) -> Vec<u8> {
    let changes: Vec<_> =
        words.iter().zip([0].iter().chain(words)).map(|(word, last)| word.wrapping_sub(*last)).collect();
    let (mut packed, beyond) = (vec![0xf0], words.len() * 8 - 15);
    packed.extend(std::iter::repeat_n(255, beyond / 255).chain([(beyond % 255) as u8]));
    packed.extend((0..8).flat_map(|place| changes.iter().map(move |change| change.to_le_bytes()[place])));
    let sizes = [words.len(), packed.len()].map(|size| (size as u32).to_le_bytes());
    let checked = [&id.to_le_bytes()[..], sizes.as_flattened(), &packed].concat();
    [b"\xf5kb\n", &crc32fast::hash(&checked).to_le_bytes()[..], &checked].concat()
}

#[test]
fn each_is_read_as_it_was_written() {
    for name in [STREAM, RINGS, LOSSY_STREAM, SNAPSHOT] {
        let decoded = decode(&bytes(name));
        assert_listed_in(&format!("{}.txt", name.trim_end_matches(".zst")), &listing::everything(&decoded));
        assert_eq!(listing::zones(&open(&bytes(name)).unwrap()), listing::zones(&decoded));
    }
}

#[test]
fn together_they_have_every_kind_of_item_and_record() {
    let (mut items, mut records) = (BTreeSet::new(), HashSet::new());
    for (_, block) in [STREAM, LOSSY_STREAM, SNAPSHOT].into_iter().flat_map(|name| blocks(&bytes(name))) {
        let mut rest = &block[..];
        while let Some(&head) = rest.first() {
            items.insert(head as u8);
            let Item::Batch(kymo_ring::Batch { mut words, .. }) = Item::read(&mut rest).unwrap() else { continue };
            while let Some(&first) = words.first() {
                records.extend(word::is_record(first).then_some(first >> 3 & 0x7f));
                words = if word::is_record(first) { Record::words_after(words).unwrap() } else { &words[1..] };
            }
        }
    }
    assert_eq!(items, (0..9).collect());
    assert_eq!((0..33).find(|kind| !records.contains(kind)), None);
}

#[test]
fn a_program_that_sends_one_over_a_socket_is_admitted() {
    let admission = Admission { token: Some("sesame".into()), allows_tokenless: false };
    let mut listener = Listener::bind("127.0.0.1:0", &admission, |line| panic!("{line}")).unwrap();
    let mut socket = TcpStream::connect(listener.address().unwrap()).unwrap();
    let sent = [b"kymotcp\x01sesame", &[0; 122][..], &bytes(LOSSY_STREAM)].concat();
    let sender = std::thread::spawn(move || socket.write_all(&sent).unwrap());
    let received = kymo_testkit::record(|sink| {
        eventually(|| matches!(listener.poll(sink).unwrap(), Activity::Ended(_)).then_some(()));
        listener.finish(sink);
    });
    sender.join().unwrap();
    let outline = |trace: Loaded| -> Vec<_> {
        trace.zones.into_iter().map(|zone| (zone.name, zone.end - zone.start, zone.status, zone.fields)).collect()
    };
    assert_eq!(outline(received), outline(decode(&bytes(LOSSY_STREAM))));
}

#[test]
fn what_a_later_release_may_add_is_stepped_over_and_counted() {
    const BATCH: u8 = 3;
    /// An item's head, the batch's offset, and the chunk's head, whose third word is the position.
    const BEFORE_EVENTS: usize = 25;
    let (item, record) = ([200 | 2 << 8, u64::MAX, 0], [0b111 | 100 << 3 | 9 << 10, u64::MAX, 0, 0]);
    let (golden, mut added) = (bytes(STREAM), std::collections::HashMap::new());
    let mut later = golden[..PREFACE_BYTES].to_vec();
    for (id, words) in blocks(&golden) {
        let (mut rest, mut grown) = (&words[..], item.to_vec());
        while let Some(&head) = rest.first() {
            let mut words = rest.split_off(..1 + (head >> 8) as usize).unwrap().to_vec();
            if head as u8 == BATCH {
                let of_thread: &mut u64 = added.entry((id, words[3])).or_default();
                words.splice(BEFORE_EVENTS..BEFORE_EVENTS, record);
                (words[0], words[4]) = (head + (4 << 8), words[4] + *of_thread);
                *of_thread += 4;
            }
            grown.extend(words);
        }
        later.extend(block(id, &grown));
    }
    let mut lines = listing::everything(&decode(&later));
    assert_eq!(lines.extract_if(.., |line| line.starts_with(r#"anomaly ("skipped_records""#)).count(), 2);
    assert_eq!(lines, listing::everything(&decode(&golden)));
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    for (name, magic) in [(STREAM, b"kymostr\x01"), (RINGS, b"kymorng\x02")] {
        let mut file = bytes(name);
        assert!(file.starts_with(magic));
        file[7] = 200;
        assert!(open(&file).err().unwrap().starts_with("cannot read FILE: it is of version 200, from a newer kymo"));
    }
}
