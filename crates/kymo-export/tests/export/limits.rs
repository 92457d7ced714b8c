//! What does not fit a format as it is.

use std::io::{self, Write};

use kymo_export::{Format, Options, Packing, Target};
use kymo_model::*;
use kymo_testkit::{record, site};

use crate::{assert_same, export, import};

#[test]
fn fxt_takes_more_names_and_threads_than_its_tables_hold() {
    let trace = record(|sink| {
        for number in 0..34_000 {
            let (track, site) = (sink.thread(1, 1 + number % 300), site(sink, &format!("site {}", number % 33_500)));
            sink.begin(track, number as Time, site);
            sink.end(track, number as Time + 1);
        }
    });
    let back = import(&export(&trace, "out.fxt").0.path);
    let [found, expected] = [&back, &trace].map(|it| it.zones.iter().map(|zone| (zone.start, &zone.name, &zone.track)));
    assert_same(found, expected);
}

#[test]
fn fxt_counts_the_fields_and_text_that_a_record_cannot_hold() {
    let long = "é".repeat(40_000);
    let trace = record(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "wide"));
        sink.begin(track, 0, site);
        sink.annotate(track, Note::Text(long.as_bytes()));
        for key in ["text".to_owned()].into_iter().chain((1..20).map(|number| number.to_string())) {
            let key = sink.name(&key);
            sink.annotate(track, Note::Field(key, Value::Float(f64::NAN)));
        }
        sink.end(track, 1);
    });
    let (file, report) = export(&trace, "out.fxt");
    assert_eq!(report.left_out.to_string(), "fields past the 15th (6), ends of texts past 32 KB (1)");
    let fields = import(&file.path).zone("wide").fields.clone();
    assert_eq!((fields.len(), fields[0].0.as_str()), (15, "zone_text"));
    assert!(fields[0].1.len() > 32_000 && long.starts_with(&fields[0].1));

    let (file, report) = export(&trace, "out.json");
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&file.path).unwrap()).unwrap();
    let arguments = &json["traceEvents"][1]["args"];
    assert!(arguments["zone_text"] == long && arguments["text"] == "NaN" && report.left_out.counts().is_empty());
}

#[test]
fn a_field_that_is_set_twice_is_written_once() {
    let trace = record(|sink| {
        let (track, site, keys) = (sink.thread(1, 1), site(sink, "zone"), ["a", "b"].map(|key| sink.name(key)));
        for (time, order) in [(0, [0, 1, 0]), (10, [1, 0, 0])] {
            sink.begin(track, time, site);
            for (value, key) in (0..).zip(order) {
                sink.annotate(track, Note::Field(keys[key], Value::Int(value)));
            }
            sink.end(track, time + 1);
        }
    });
    let (file, _) = export(&trace, "out.json");
    let json = std::fs::read_to_string(&file.path).unwrap();
    assert!(json.contains(r#""args":{"a":2,"b":1}"#) && json.contains(r#""args":{"b":0,"a":2}"#), "{json}");
}

#[test]
fn times_before_0_move_together_and_large_ones_stay_exact() {
    let late = (1 << 60) + 1;
    let trace = record(|sink| {
        let (track, site) = (sink.thread(u64::MAX, u64::MAX), site(sink, "zone"));
        [-7, late].into_iter().for_each(|time| sink.interval(track, Span::new(time, time + 3), site, &[]));
    });
    for name in ["out.json", "out.fxt"] {
        let (file, report) = export(&trace, name);
        let spans: Vec<_> = import(&file.path).zones.iter().map(|zone| (zone.start, zone.end)).collect();
        assert_eq!((report.shift, spans), (7, vec![(0, 3), (late + 7, late + 10)]));
    }
}

#[test]
fn the_date_is_kept_or_said_to_be_left_out() {
    const ORIGIN: i64 = 1_700_000_000_000_000_001;
    let trace = record(|sink| {
        sink.origin(ORIGIN);
        let (track, site) = (sink.thread(1, 1), site(sink, "zone"));
        sink.interval(track, Span::new(-7, 5), site, &[]);
    });
    assert_eq!(import(&export(&trace, "out.json").0.path).catalog().origin_unix_ns, Some(ORIGIN - 7));
    let left_out =
        ["out.json", "out.pprof", "out.fxt", "out.folded"].map(|it| export(&trace, it).1.left_out.to_string());
    assert_eq!(left_out, ["", "", "dates of time 0 (1)", "dates of time 0 (1)"]);
}

struct FullDisk;

impl Write for FullDisk {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::StorageFull.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_failed_write_is_an_error_in_every_format() {
    let trace = record(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "zone"));
        sink.interval(track, Span::new(0, 5), site, &[]);
    });
    for format in [Format::Json, Format::Fxt, Format::Folded, Format::Pprof] {
        for packing in [Packing::Plain, Packing::Gzip, Packing::Zstd] {
            let outcome = kymo_export::export(&trace.trace, Options::default(), Target { format, packing }, FullDisk);
            assert_eq!(outcome.unwrap_err().kind(), io::ErrorKind::StorageFull);
        }
    }
}
