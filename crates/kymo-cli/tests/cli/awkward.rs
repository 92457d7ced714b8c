//! Awkward events, as the commands show them.

use kymo_model::*;
use kymo_testkit::{Scratch, site};
use serde_json::json;

use crate::convert::convert;
use crate::kymo;

/// What `convert` writes under this name.
fn exported(trace: &Scratch, name: &str) -> Vec<u8> {
    let file = Scratch { path: trace.path.with_file_name(name), ..Scratch::default() };
    let ran = convert(&[trace], &file, &[]);
    assert_eq!(ran.status, 0, "{}", ran.err);
    std::fs::read(file.path).unwrap()
}

#[test]
fn numbers_that_are_not_finite_leave_the_axis_right_and_the_json_valid() {
    let trace = Scratch::with(|sink| {
        let (track, site, key, plot) = (sink.thread(1, 1), site(sink, "a"), sink.name("x"), sink.plot(1, "ratio"));
        for (time, value) in (0..).zip([1.0, f64::NAN, f64::INFINITY, 2.0]) {
            sink.plot_point(plot, time, value);
            sink.interval(track, Span::at(2 * time), site, &[Note::Field(key, Value::Float(value))]);
        }
    });
    let plot = &kymo(&["info", "--format", "json"], &trace.path).json()["plots"][0];
    assert_eq!(["points", "min", "max"].map(|key| plot[key].as_f64()), [2.0, 1.0, 2.0].map(Some));
    assert_eq!(kymo(&["stats", "--by", "x", "--format", "json"], &trace.path).json().as_array().unwrap().len(), 4);
    serde_json::from_slice::<serde_json::Value>(&exported(&trace, "out.json")).unwrap();
    #[cfg(feature = "sql")]
    assert_eq!(
        kymo(&["sql", "--format=json", "SELECT value FROM plots ORDER BY value"], &trace.path).json(),
        json!([{"value": 1.0}, {"value": 2.0}])
    );
}

#[test]
fn long_text_is_shown_whole_and_text_that_is_not_utf8_lossily() {
    let text = [&[b'x'; 65_534][..], "é".as_bytes(), &[0xff; 4_464]].concat();
    let shown = String::from_utf8_lossy(&text).into_owned();
    let trace = Scratch::with(|sink| {
        let track = sink.thread(1, 1);
        sink.message(Message { track, time: 0, severity: Severity::Info, colour: None, stack: None, text });
    });
    let export: serde_json::Value = serde_json::from_slice(&exported(&trace, "out.json")).unwrap();
    assert!(export.to_string().contains(&json!(shown).to_string()));
    #[cfg(feature = "sql")]
    assert!(kymo(&["sql", "--format=json", "SELECT text FROM messages"], &trace.path).json()[0]["text"] == shown);
}

#[test]
fn recursion_5000_deep_overflows_no_commands_stack() {
    let trace = Scratch::with(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "f"));
        (0..5_000).for_each(|_| sink.begin(track, 0, site));
        (0..5_000).for_each(|_| sink.end(track, 1_000_000_000));
    });
    let row = &kymo(&["stats", "--format", "json"], &trace.path).json()[0];
    assert_eq!([&row["count"], &row["outer_ns"]], [5_000, 1_000_000_000]);
    assert!(exported(&trace, "out.folded").ends_with(b"f;f 1000000000\n"));
    assert!(["out.kymo", "out.json", "out.fxt"].iter().all(|name| !exported(&trace, name).is_empty()));
}

#[test]
fn the_names_that_info_and_warnings_print_stay_text() {
    let name = "=cmd(<img onerror=x>, B)|\n\x1b[2J";
    let trace = Scratch::with(|sink| {
        let (track, plot, set) = (sink.thread(1, 1), sink.plot(1, name), sink.frame_set(1, name));
        sink.name_track(track, name);
        sink.property(name, name);
        [1.0, f64::NAN].into_iter().for_each(|value| sink.plot_point(plot, 0, value));
        [0, 1].into_iter().for_each(|time| sink.frame_mark(set, time));
        sink.set_ending(Ending::Crashed(name.into()));
    });
    let printed = |format| kymo(&["info", "--format", format], &trace.path);
    assert_eq!(printed("json").json()["tracks"][0]["name"], name);
    for ran in ["table", "markdown", "csv", "json"].map(printed) {
        assert!(ran.status == 0 && ran.out.contains("=cmd(") && !(ran.out + &ran.err).contains('\x1b'));
    }
    assert!(["table", "markdown"].iter().all(|format| !printed(format).out.contains("|\n\\u{1b}")));
    let markdown = printed("markdown").out;
    assert_eq!(markdown.matches("<img").count(), markdown.matches(r"\<img").count());
    let csv = printed("csv").out;
    let fields = csv::Reader::from_reader(csv.as_bytes())
        .into_records()
        .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>());
    assert_eq!(fields.into_iter().find(|field| field.starts_with('=')), None);

    let missing = kymo(&["stats"], trace.path.with_file_name("\x1b[2J\n"));
    assert!(missing.status == 2 && missing.err.lines().count() == 1 && !missing.err.contains('\x1b'));
}
