//! The decoder alone, on the bytes of real clients: whole, unanswered, cut and damaged.

use kymo_formats::tracy::Protocol;
use kymo_testkit::record as trace_of;

use crate::everything::{check_everything, site_totals};
use crate::stream::{Stream, fixture_path};
use crate::support::*;

#[test]
fn the_stream_of_each_protocol_gives_exact_counts_and_times() {
    for protocol in Protocol::ALL {
        let trace = Stream::fixture(protocol).replay();
        check_everything(&trace, protocol);
        assert_eq!(site_totals(&trace), std::fs::read_to_string(fixture_path(protocol, "totals")).unwrap());
    }
}

#[test]
fn a_recorded_stream_replays_to_the_same_trace() {
    let (stream, live) = Stream::capture(&Unattended::start(EVERYTHING, &[]), 83, true);
    let replayed = stream.replay();
    assert_eq!((&replayed.zones, &replayed.frames), (&live.zones, &live.frames));
    assert_eq!((&replayed.points, &replayed.messages), (&live.points, &live.messages));
    assert_eq!((&replayed.locks, &replayed.allocations), (&live.locks, &live.allocations));
}

#[test]
fn a_cut_stream_keeps_its_whole_blocks_and_names_every_zone() {
    for protocol in Protocol::ALL {
        let whole = Stream::fixture(protocol);
        let counts = (0..=8).map(|part| {
            let trace =
                Stream { blocks: whole.blocks[..whole.blocks.len() * part / 8].to_vec(), ..whole.clone() }.replay();
            assert!(trace.zones.iter().all(|zone| !zone.name.is_empty()));
            trace.zones.len()
        });
        let counts: Vec<usize> = counts.collect();
        assert!(counts.is_sorted() && counts.ends_with(&[whole.replay().zones.len()]), "{counts:?}");
    }
}

#[test]
fn a_damaged_stream_is_decoded_or_refused_and_each_refusal_is_counted() {
    for protocol in Protocol::ALL {
        let (whole, mut refusals) = (Stream::fixture(protocol), 0);
        let trace = trace_of(|sink| {
            for round in 1..=30usize {
                let mut damaged = whole.clone();
                damaged.blocks[round.wrapping_mul(0x9E37_79B9) % whole.blocks.len()] ^= 1 << (round % 8);
                refusals += u64::from(damaged.decode(sink).is_err());
            }
        });
        let errors = anomalies(&trace).into_iter().filter(|(kind, ..)| *kind == "malformed_data");
        assert!(refusals > 0 && errors.map(|(.., count)| count).sum::<u64>() >= refusals);
    }
}

#[test]
fn names_that_never_come_are_placeholders() {
    let trace = Stream::capture(&Unattended::start(PLAIN, &["each_kind_of_name"]), 82, false).0.replay();
    let is_placeholder = |name: &[u8]| name.starts_with(b"<unknown 0x");
    assert!(is_placeholder(trace.zones[0].name.as_bytes()));
    assert!(trace.catalog().plots.iter().any(|(_, plot)| is_placeholder(plot.name.as_bytes())));
    assert!(matches!(message_texts(&trace)[..], [literal, b"dynamic"] if is_placeholder(literal)));
    assert_eq!(anomalies(&trace), ["messages", "plots", "sites"].map(|subject| ("unresolved_name", subject, 1)));
}

#[test]
fn symbols_that_never_come_are_counted_and_their_addresses_kept() {
    let trace = Stream::capture(&Unattended::start(PLAIN, &["with_stack"]), 82, false).0.replay();
    let calls: Vec<_> = trace.catalog().stack(trace.zones[0].stack.unwrap()).collect();
    assert!(calls.iter().all(|code| code.address != 0 && code.lines.is_empty()));
    assert!(anomalies(&trace).contains(&("unresolved_name", "addresses in stacks", calls.len() as u64)));
}
