//! Files as a user gives them: recognised by their content, and with no checksum put right.

use std::path::Path;

use kymo_fuzz_tests::content_of;
use kymo_testkit::{Loaded, Scratch};

fn seed(name: &str) -> Vec<u8> {
    content_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name))
}

/// An error gives its message, with `FILE` for the path.
fn open(bytes: &[u8]) -> Result<Loaded, String> {
    let scratch = Scratch::default();
    std::fs::write(&scratch.path, bytes).unwrap();
    let opened = kymo_import::open(&scratch.path, None, &|_, _| {});
    let trace =
        opened.map_err(|error| error.to_string().replace(scratch.path.to_str().unwrap(), "FILE"))?.reader.trace();
    trace.verify();
    Ok(Loaded::of(trace))
}

fn says(loaded: &Loaded, kinds: &[&str]) -> bool {
    loaded.anomaly_counts().iter().any(|(kind, _)| kinds.contains(kind))
}

#[test]
fn a_file_of_any_format_that_unpacks_without_end_is_refused() {
    let perfetto_marker = [&[0x0A, 0x80, 0x01, 0xA2, 0x02, 125][..], &[0; 125]].concat();
    let starts_and_fillers: [(Vec<u8>, &[u8]); 8] = [
        (br#"{"other":""#.to_vec(), b"x"),
        (seed("fxt/records.fxt"), &[&[0x0C, 0x80][..], &[0; 0x4000 - 2]].concat()),
        (seed("perfetto/clocks.pftrace"), &perfetto_marker),
        (seed("unreal/markers.utrace"), &[0]),
        (seed("mps/collection.log"), &[0]),
        (seed("stream/notes.kymos"), &[0]),
        (seed("ring/notes.ring.gz"), &[0]),
        (seed("store/zones"), &[0]),
    ];
    for (start, filler) in starts_and_fillers {
        let pack = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
        let endless = [pack(&start), pack(&filler.repeat((8 << 20) / filler.len())).repeat(10_000)].concat();
        let refusal = open(&endless).err().unwrap();
        assert!(refusal.ends_with("it unpacks to over 500 times its size, which is the limit"), "{refusal}");
    }
}

#[test]
fn a_cut_ring_gives_its_whole_chunks_and_says_so() {
    let ring = seed("ring/notes.ring.gz");
    let (all, mut counts) = (open(&ring).unwrap().zones.len(), Vec::new());
    for length in (24..ring.len()).step_by(ring.len() / 40).chain([ring.len() - 1]) {
        let loaded = open(&ring[..length]).unwrap();
        assert!(says(&loaded, &["file_cut"]), "at {length}");
        counts.push(loaded.zones.len());
    }
    assert!(counts.is_sorted() && counts[0] == 0 && all > 0 && counts.ends_with(&[all]), "{counts:?}");
    assert_eq!(open(&ring[..23]).err().unwrap(), "cannot read FILE: it is cut inside its header");
}

#[test]
fn a_ring_of_a_newer_version_or_of_gigabytes_is_refused() {
    let with = |at: usize, byte: u8| {
        let mut ring = seed("ring/notes.ring.gz");
        ring[at] = byte;
        open(&ring).err().unwrap()
    };
    assert!(with(7, 99).starts_with("cannot read FILE: it is of version 99, from a newer kymo crate"));
    assert_eq!(with(20, 2), "cannot read FILE: its header is damaged");
}

#[test]
fn no_cut_or_flipped_bit_in_a_stream_is_silent() {
    let stream = seed("stream/instants.kymos");
    for at in (24..stream.len()).step_by(3) {
        let mut flipped = stream.clone();
        flipped[at] ^= 1 << (at % 8);
        for bytes in [&flipped, &stream[..at]] {
            assert!(says(&open(bytes).unwrap(), &["file_cut", "damaged_block"]), "at {at}");
        }
    }
}

/// Checking every one of them would take minutes.
#[test]
fn a_crowd_of_false_blocks_that_each_claim_megabytes_is_given_up_on() {
    let checkpoint = [&b"\xF5kyB\0\0\0\0"[..], &(4u32 << 20).to_le_bytes(), &[6, 1]].concat();
    let whole = seed("store/zones");
    let loaded = open(&[whole.clone(), checkpoint.repeat(100_000), vec![0; 4 << 20]].concat()).unwrap();
    assert_eq!(loaded.zones, open(&whole).unwrap().zones);
    assert!(says(&loaded, &["damaged_block"]));
}
