//! The `.kymo` file. Its framing is spelt out here a second time, from `docs/file-format.md`, so that a change shows.

use std::ops::Range;

use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_analysis::{StatsQuery, stats};
use kymo_model::{Ending, TrackId};
use kymo_store::summary::Sketch;
use kymo_store::{Selection, Table, Trace, TraceState};

use crate::listing::{self, titled};
use crate::{assert_listed_in, bytes, open};

const GOLDEN: &str = "every-table-1.kymo";
/// Its size at a flush, while a zone, a lock and two blocks were open.
const HALF_WAY: usize = 9355;
const PAGE: u8 = 1;
const DEFINITIONS: u8 = 5;
const TABLES: [Table; 19] = [
    Table::ZONES,
    Table::FRAMES,
    Table::PLOTS,
    Table::MESSAGES,
    Table::GAPS,
    Table::LOCKS,
    Table::ALLOCATIONS,
    Table::LONG_ALLOCATIONS,
    Table::STAYS,
    Table::SAMPLES,
    Table::HARDWARE_SAMPLES,
    Table::FRAME_IMAGES,
    Table::BLOBS,
    Table::EVENTS,
    Table::FLOWS,
    Table::COLLECTIONS,
    Table::PAUSES,
    Table::TURNS,
    Table::LONG_TURNS,
];

/// Each block's kind, and where its payload lies.
fn blocks(file: &[u8]) -> Vec<(u8, Range<usize>)> {
    let at = |start: usize| {
        let header = file.get(start..start + 14)?;
        let length = u32::from_le_bytes(header[8..12].try_into().unwrap()) as usize;
        Some((header[12], start + 14..start + 14 + length))
    };
    std::iter::successors(at(12), |(_, payload)| at(payload.end)).collect()
}

fn append_block(file: &mut Vec<u8>, kind: u8, payload: &[u8]) {
    let checked = [&(payload.len() as u32).to_le_bytes()[..], &[kind, 1], payload].concat();
    let crc = crc32fast::hash(&[&(file.len() as u64).to_le_bytes()[..], &checked].concat());
    file.extend([b"\xf5kyB", &crc.to_le_bytes()[..], &checked].concat());
}

/// With no link, and a plane that is not packed.
fn append_definitions(file: &mut Vec<u8>, definitions: &[&[u8]]) {
    let plane: Vec<u8> = definitions.iter().flat_map(|value| [&[value.len() as u8], *value].concat()).collect();
    append_block(file, DEFINITIONS, &[&[1, 0, plane.len() as u8, plane.len() as u8], &plane[..]].concat());
}

fn summaries(trace: &Trace) -> Vec<String> {
    let viewport = Viewport { span: trace.span(), columns: 2, detail: Detail::Full };
    let mut lines = titled("stats", stats(trace, &StatsQuery::default()).rows);
    lines.extend(titled("viewport", timeline::zones(trace, &viewport, &[TrackId(0), TrackId(1)]).lanes));
    for (table, root) in TABLES.into_iter().flat_map(|table| trace.roots(table).into_iter().map(move |it| (table, it)))
    {
        let mut sketch = Sketch::new(root.sketch_shift().unwrap());
        assert!(trace.read_sketch(&root, &Selection::all(), &mut sketch));
        lines.push(format!("root {:?}", (table, root.span(), root.rows(), root.keys(), root.is_leaf())));
        lines.extend(titled("  sketch", sketch.into_lanes()));
    }
    lines
}

#[test]
fn it_has_rows_in_every_table_and_all_are_read_as_they_were_written() {
    let golden = open(&bytes(GOLDEN)).unwrap();
    assert_eq!(golden.trace.state(), TraceState::Complete);
    assert!(TABLES.iter().all(|&table| golden.trace.roots(table).iter().any(|root| root.rows() > 0)));
    assert_listed_in(
        "every-table-1.txt",
        &[listing::everything(&golden), titled("advised", &golden.anomalies)].concat(),
    );
}

#[test]
fn cut_half_way_it_has_what_was_still_open() {
    let cut = open(&bytes(GOLDEN)[..HALF_WAY]).unwrap();
    assert_eq!(cut.trace.state(), TraceState::Cut);
    let whole = listing::everything(&open(&bytes(GOLDEN)).unwrap());
    let differences: Vec<_> = listing::everything(&cut).into_iter().filter(|line| !whole.contains(line)).collect();
    assert_listed_in("every-table-1.half-way.txt", &differences);
}

#[test]
fn its_summaries_answer_without_any_page() {
    let mut file = bytes(GOLDEN);
    for (_, payload) in blocks(&file).into_iter().filter(|(kind, _)| *kind == PAGE) {
        file[payload].fill(0);
    }
    let pageless = open(&file).unwrap();
    assert!(pageless.zones.is_empty());
    assert_listed_in("every-table-1.summaries.txt", &summaries(&pageless.trace));
    assert_listed_in("every-table-1.summaries.txt", &summaries(&open(&bytes(GOLDEN)).unwrap().trace));
}

#[test]
fn each_other_ending_keeps_its_number() {
    let endings: [(&[u8], _); 6] = [
        (&[0, 0], Ending::Exited(None)),
        (&[0, 1, 6], Ending::Exited(Some(3))),
        (&[1, 18], Ending::Signalled(9)),
        (&[3], Ending::Stopped),
        (&[4], Ending::Disconnected),
        (&[5, 1, b'x'], Ending::Failed("x".into())),
    ];
    for (fields, ending) in endings {
        let mut file = bytes(GOLDEN);
        append_definitions(&mut file, &[&[&[8], fields].concat()]);
        assert_eq!(open(&file).unwrap().catalog().ending, Some(ending));
    }
}

#[test]
fn what_a_later_release_may_add_is_stepped_over() {
    let mut file = bytes(GOLDEN);
    append_block(&mut file, 200, b"a new kind of block");
    // An extent: table 200, the shared shelf, a span of time 0, one row and no keys.
    append_block(&mut file, PAGE, &[6, 200, 0, 0, 0, 1, 0]);
    // A definition of kind 100, and a property with a field more.
    append_definitions(&mut file, &[&[100, 9], &[6, 1, b'k', 1, b'v', 9]]);
    let mut lines = listing::everything(&open(&file).unwrap());
    assert_eq!(lines.extract_if(.., |line| line == r#"property ("k", "v")"#).count(), 1);
    assert_eq!(lines, listing::everything(&open(&bytes(GOLDEN)).unwrap()));
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let mut file = bytes(GOLDEN);
    assert_eq!(file[..12], *b"\x89KYMO\r\n\x1a\x01\0\0\0");
    file[8] = 200;
    assert!(open(&file).err().unwrap().starts_with("FILE has format version 200, and this kymo reads up to"));
}
