//! What the fuzzer does, for a moment and the same each time.

use kymo_fuzz_tests::{TARGETS, Target};
use kymo_model::Ending;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
enum Change {
    Flip(u8),
    Overwrite(&'static [u8]),
    Remove(usize),
    Repeat(usize),
    Cut,
}

/// The edges of numbers, in binary and as text.
const EDGES: [&[u8]; 8] =
    [&[0], &[1], &[0x80], &[0; 8], &[0xFF; 8], b"\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F", b"\0\0\0\0\0\0\0\x80", b"9e15"];

fn changes() -> impl Strategy<Value = Vec<(Index, Change)>> {
    let change = prop_oneof![
        6 => (0..8u8).prop_map(Change::Flip),
        4 => prop::sample::select(&EDGES[..]).prop_map(Change::Overwrite),
        1 => (1..9usize).prop_map(|words| Change::Remove(8 * words)),
        1 => (1..9usize).prop_map(|words| Change::Repeat(8 * words)),
        1 => Just(Change::Cut),
    ];
    prop::collection::vec((any::<Index>(), change), 1..4)
}

fn apply(bytes: &mut Vec<u8>, place: Index, change: Change) {
    let Some(last) = bytes.len().checked_sub(1) else { return };
    let at = place.index(last + 1);
    let stretch = |length: usize| at..(at + length).min(last + 1);
    match change {
        Change::Flip(bit) => bytes[at] ^= 1 << bit,
        Change::Overwrite(new) => bytes[at..].iter_mut().zip(new).for_each(|(old, new)| *old = *new),
        Change::Remove(length) => drop(bytes.drain(stretch(length))),
        Change::Repeat(length) => drop(bytes.splice(at..at, bytes[stretch(length)].to_vec())),
        Change::Cut => bytes.truncate(at),
    }
}

/// Most changed seeds must still give events, or else the changes are stopped at the door.
fn check(name: &str, cases: u32) {
    let target = Target::named(name).expect("a target");
    let seeds: Vec<_> = target.seeds().iter().map(|path| target.seed_from(path)).collect();
    let has_events = |input: &[u8]| target.run(input).is_some_and(|loaded| !loaded.trace.span().is_empty());
    let is_accepted = |seed: &Vec<u8>| !matches!(target.run(seed).unwrap().catalog().ending, Some(Ending::Failed(_)));
    assert!(!seeds.is_empty() && seeds.iter().all(is_accepted));

    let survivors = std::cell::Cell::new(0);
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&(any::<Index>(), changes()), |(seed, changes)| {
        let mut input = seed.get(&seeds).clone();
        changes.into_iter().for_each(|(place, change)| apply(&mut input, place, change));
        survivors.update(|count| count + u32::from(has_events(&input)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(survivors.get() > cases / 3, "{} of {cases} gave events", survivors.get());
}

macro_rules! changed_seeds_give_a_sound_trace_or_a_refusal {
    ($($target:ident: $cases:literal,)*) => {
        $(#[test]
        fn $target() {
            check(&stringify!($target).replace('_', "-"), $cases);
        })*

        const _: () = assert!([$($cases),*].len() == TARGETS.len());
    };
}

changed_seeds_give_a_sound_trace_or_a_refusal! {
    json: 200,
    fxt: 200,
    perfetto: 200,
    mps: 30,
    unreal: 60,
    tracy_file: 200,
    tracy_stream: 30,
    ring: 60,
    stream: 100,
    store: 100,
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let findings = TARGETS.iter().flat_map(|target| target.findings().into_iter().map(move |path| (target, path)));
    let replayed = findings.map(|(target, path)| {
        println!("{}", path.display());
        target.run(&std::fs::read(path).expect("a finding can be read"));
    });
    assert!(replayed.count() > 0);
}

#[test]
fn an_id_far_beyond_its_file_does_not_size_a_table() {
    let file = include_bytes!("../../findings/store/ids-in-the-millions");
    assert!(Target::named("store").unwrap().run(file).unwrap().catalog().sites.is_empty());
}
