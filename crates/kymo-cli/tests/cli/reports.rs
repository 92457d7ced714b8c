//! `stats` and `info`.

use std::process::{Command, Stdio};

use kymo_model::{Note, Sink, Site, Value};
use kymo_testkit::{Scratch, site};
use serde_json::json;

use crate::{KYMO, kymo};

const MS: i64 = 1_000_000;

/// `update` runs for 1, 2 and 3 ms, from 0, 10 and 20 ms, on `main`; `mix` runs once on `audio`, and then never ends.
fn game() -> Scratch {
    Scratch::with(|sink| {
        let (main, audio, key) = (sink.thread(7, 70), sink.thread(7, 71), sink.name("level"));
        sink.name_track(main, "Main");
        sink.name_track(audio, "audio");
        let update = sink.site(&Site { name: "update".into(), file: "game.rs".into(), line: 12, ..Site::default() });
        for frame in 0..3 {
            sink.begin(main, frame * 10 * MS, update);
            sink.annotate(main, Note::Field(key, Value::Int(frame / 2)));
            sink.end(main, frame * 10 * MS + (frame + 1) * MS);
        }
        let mix = site(sink, "mix");
        sink.begin(audio, 0, mix);
        sink.end(audio, 40_000);
        sink.begin(audio, MS, mix);
    })
}

fn counts(trace: &Scratch, options: &[&str]) -> Vec<(String, u64)> {
    let rows = kymo(&[&["stats", "--format", "json"], options].concat(), &trace.path).json();
    let count = |row: &serde_json::Value| (row["name"].as_str().unwrap().to_owned(), row["count"].as_u64().unwrap());
    rows.as_array().unwrap().iter().map(count).collect()
}

#[test]
fn stats_gives_scripts_integer_nanoseconds_and_reports_unfinished_zones() {
    let trace = game();
    let ran = kymo(&["stats", "--format", "csv"], &trace.path);
    let lines: Vec<&str> = ran.out.lines().collect();
    assert_eq!(
        lines[0],
        "name,file,line,count,total_ns,outer_ns,self_ns,mean_ns,min_ns,max_ns,std_ns,p50_ns,p90_ns,p99_ns"
    );
    assert!(lines[1].starts_with("update,game.rs,12,3,6000000,6000000,6000000,2000000,1000000,3000000,1000000,"));
    assert_eq!(lines[2], "mix,,0,1,40000,40000,40000,40000,40000,40000,0,40000,40000,40000");
    assert_eq!(ran.err, "kymo: warning: left out 1 zone whose begin or end is missing\n");
}

#[test]
fn stats_gives_people_times_as_they_say_them() {
    let table = kymo(&["stats"], &game().path).out;
    let row: Vec<&str> = table.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(row[..7], ["update", "3", "26.1", "6.00ms", "6.00ms", "6.00ms", "2.00ms"]);
    assert_eq!(row.last(), Some(&"game.rs:12"));
}

#[test]
fn stats_narrows_by_time_thread_and_name_and_splits_by_field() {
    let trace = game();
    assert_eq!(counts(&trace, &["--from", "10ms", "--to", "0.02s"]), [("update".into(), 1)]);
    assert_eq!(counts(&trace, &["--thread", "main"]), [("update".into(), 3)]);
    assert_eq!(counts(&trace, &["--thread", "71"]), [("mix".into(), 1)]);
    assert_eq!(counts(&trace, &["--filter", "MIX"]), [("mix".into(), 1)]);
    assert_eq!(counts(&trace, &["--filter", "nothing"]), []);
    let split = kymo(&["stats", "--by", "level", "--filter", "update", "--format", "json"], &trace.path).json();
    assert_eq!([&split[0]["level"], &split[0]["count"], &split[1]["level"]], [&json!("0"), &json!(2), &json!("1")]);
}

#[test]
fn a_wrong_option_or_file_is_named_and_exits_with_2() {
    let trace = game();
    let missing = trace.folder.path().join("missing.kymo");
    for (ran, cause) in [
        (kymo(&["stats", "--by", "lvl"], &trace.path), "has no field named lvl; it has level"),
        (kymo(&["stats", "--from", "15"], &trace.path), "give a number and a unit"),
        (kymo(&["stats", "--from", "2s", "--to", "1s"], &trace.path), "--to must be later than --from"),
        (kymo(&["info"], &missing), "missing.kymo"),
        (kymo(&["view"], trace.folder.path()), "is a folder"),
    ] {
        assert_eq!((ran.status, ran.out.as_str()), (2, ""));
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let names = ["Query<A, B>", "=cmd()", "<img onerror=x>|", "two\nlines", "\x1b[2J\u{9b}0m\u{202e}"];
    let trace = Scratch::with(|sink| {
        let track = sink.thread(1, 1);
        for (time, name) in (0..).step_by(10).zip(names) {
            let site = site(sink, name);
            sink.begin(track, time, site);
            sink.end(track, time + 9 - time / 10);
        }
    });
    assert_eq!(counts(&trace, &[]), names.map(|name| (name.to_owned(), 1)));
    let printed = |format| kymo(&["stats", "--format", format], &trace.path).out;
    let csv = printed("csv");
    let first_fields: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(first_fields, [names[0], "'=cmd()", names[2], names[3], r"\u{1b}[2J\u{9b}0m\u{202e}"]);
    assert!(printed("markdown").contains(r"| \<img onerror=x\>\| "));
    for format in ["table", "markdown", "json"] {
        assert_eq!(printed(format).lines().count(), 2 + names.len());
        assert!(!printed(format).contains(['\x1b', '\u{9b}', '\u{202e}']));
    }
}

#[test]
fn info_says_what_is_there_and_what_went_wrong() {
    let trace = game();
    let info = kymo(&["info", "--format", "json"], &trace.path).json();
    assert_eq!(
        [&info["state"], &info["zones"], &info["duration_ns"]],
        [&json!("complete"), &json!(5), &json!(23 * MS)]
    );
    assert_eq!(
        info["tracks"][1],
        json!({"name": "audio", "kind": "thread", "pid": 7, "tid": 71, "zones": 2, "messages": 0})
    );
    assert_eq!([&info["anomalies"][0]["kind"], &info["anomalies"][0]["track"]], ["unfinished_zone", "audio"]);
    assert!(kymo(&["info"], &trace.path).out.contains("\nunfinished_zone  "));
    assert!(kymo(&["info", "--format", "csv"], &trace.path).out.contains("\ntrace,0,zones,5\n"));
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let trace = game();
    for format in ["table", "csv", "json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut stats = Command::new(KYMO);
        stats.args(["stats", "--format", format]).arg(&trace.path).stdout(writer).stderr(Stdio::null());
        assert!(stats.status().unwrap().success());
    }
}

#[test]
fn stats_also_reports_samples_threads_and_pauses() {
    use kymo_model::code::SourceLine;
    use kymo_model::event::Pause;
    use kymo_model::system::{Sample, Switch, ThreadState};
    use kymo_model::{EventSink, Span, SystemSink};

    let trace = Scratch::with(|sink| {
        let (track, kind) = (sink.thread(7, 70), sink.name("flip"));
        let code = sink.script_code(&SourceLine { function: "spin".into(), ..SourceLine::default() });
        let stack = sink.stack(&[code]).unwrap();
        sink.property("sample_period_ns", "1000");
        sink.sample(Sample { track, time: 0, stack, blocking: false });
        sink.pause(Pause { track, span: Span::new(MS, 3 * MS), kind });
        for (time, from, to) in [(0, None, Some(70)), (4 * MS, Some(70), None), (10 * MS, None, Some(70))] {
            sink.switch(Switch { cpu: 0, time, from, state: ThreadState::Sleeping, wait_reason: None, to });
        }
    });
    let row = |option, keys: [&str; 2]| {
        let rows = kymo(&["stats", "--format", "json", option], &trace.path).json();
        json!(keys.map(|key| &rows[0][key]))
    };
    assert_eq!(row("--samples", ["function", "self_ns"]), json!(["spin", 1000]));
    assert_eq!(row("--threads", ["running_ns", "blocked_ns"]), json!([4 * MS, 6 * MS]));
    assert_eq!(row("--gc", ["pause_max_ns", "least_share_10ms"]), json!([2 * MS, 0.8]));
}

#[test]
fn bash_completes_commands_and_options() {
    let script = kymo(&["completions"], "bash").out;
    let complete = "COMP_WORDS=(kymo stats --sam); COMP_CWORD=2; _kymo kymo --sam stats; echo $COMPREPLY";
    assert_eq!(crate::Ran::of(Command::new("bash").arg("-c").arg(script + complete)).out, "--samples\n");
}
