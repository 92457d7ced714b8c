//! `kymo sql`. What queries give is tested in `kymo-sql`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use kymo_model::Sink;
use kymo_testkit::{Scratch, site};
use serde_json::json;

use crate::{KYMO, kymo};

fn one_zone(name: &str) -> Scratch {
    Scratch::with(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, name));
        sink.begin(track, 1_000_000_001, site);
        sink.end(track, 1_016_666_668);
    })
}

#[test]
fn times_are_for_people_in_a_table_and_integers_otherwise() {
    let (trace, query) =
        (one_zone("z"), "-- a comment\nSELECT start_ns, dur_ns, dur_ns / 2.0 AS half_ns, label, true AS b FROM zones");
    let table = kymo(&["sql", query], &trace.path).out;
    assert_eq!(
        table.lines().last().unwrap().split_whitespace().collect::<Vec<_>>(),
        ["1.000000001s", "16.7ms", "8.33ms", "true"]
    );
    let csv = kymo(&["sql", "--format", "csv", query], &trace.path).out;
    assert_eq!(csv, "start_ns,dur_ns,half_ns,label,b\n1000000001,16666667,8333333.5,,true\n");
    let row =
        json!({"start_ns": 1_000_000_001, "dur_ns": 16_666_667, "half_ns": 8_333_333.5, "label": null, "b": true});
    assert_eq!(kymo(&["sql", "--format", "json", query], &trace.path).json(), json!([row]));
    assert_eq!(kymo(&["sql", "--format", "json", "SELECT * FROM flows"], &trace.path).json(), json!([]));
}

#[test]
fn a_file_in_place_of_the_query_is_told_so() {
    let trace = one_zone("z");
    let ran = kymo(&["sql", trace.path.to_str().unwrap()], "SELECT 1");
    assert!(ran.status == 2 && ran.err.contains("the query comes first"), "{}", ran.err);
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "=cmd(\"<b>\", 1)|\n\u{1b}[2J";
    let trace = one_zone(name);
    let print = |format| kymo(&["sql", "--format", format, "SELECT name FROM zones"], &trace.path);
    assert_eq!(print("json").json(), json!([{ "name": name }]));
    assert_eq!(print("csv").out, "name\n\"'=cmd(\"\"<b>\"\", 1)|\n\\u{1b}[2J\"\n");
    assert!(print("table").out.ends_with("=cmd(\"<b>\", 1)|\\n\\u{1b}[2J\n"));
    assert!(print("markdown").out.contains(r#"=cmd("\<b\>", 1)\|\\n"#));
}

#[test]
fn two_files_of_one_name_are_told_apart() {
    let [first, second] = ["a", "b"].map(one_zone);
    let words = ["sql", "--format=json", "SELECT name, trace FROM zones ORDER BY name", first.path.to_str().unwrap()];
    let expected = json!([{"name": "a", "trace": first.path}, {"name": "b", "trace": second.path}]);
    assert_eq!(kymo(&words, &second.path).json(), expected);
}

#[test]
fn a_mistake_gets_a_message_and_status_2() {
    let trace = one_zone("z");
    let mistakes: [(&[&str], &str); 4] = [
        (&["SELECT nmae FROM zones"], "kymo: error: line 1, column 8: No field named nmae."),
        (&["SELECT 1", "missing.kymo"], "cannot read missing.kymo"),
        (&["--memory-limit", "lots", "SELECT 1"], "such as 500MB"),
        (&["--memory-limit", "32MB", "SELECT array_agg(value) FROM range(99000000)"], "raise --memory-limit"),
    ];
    for (words, message) in mistakes {
        let ran = kymo(&[&["sql"], words].concat(), &trace.path);
        assert!(ran.status == 2 && ran.out.is_empty() && ran.err.contains(message), "{words:?}: {}", ran.err);
    }
}

/// Starts a query that never ends, with its temporary folder beside the trace.
fn start_endless(trace: &Scratch, selected: &str) -> Child {
    let (mut command, query) = (Command::new(KYMO), format!("SELECT {selected} FROM range(9000000000000000)"));
    command.args(["sql", "--format=csv", &query]).arg(&trace.path).env("TMPDIR", trace.folder.path());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_closed_pipe_ends_the_query_without_an_error() {
    let trace = one_zone("z");
    let mut child = start_endless(&trace, "value");
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "value");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(unix)]
fn an_interrupted_query_removes_its_private_folder() {
    use std::os::unix::fs::PermissionsExt;

    let trace = one_zone("z");
    let folders = || -> Vec<u32> {
        let entries = std::fs::read_dir(trace.folder.path()).unwrap().map(|entry| entry.unwrap().metadata().unwrap());
        entries.filter(|entry| entry.is_dir()).map(|folder| folder.permissions().mode() & 0o777).collect()
    };
    let mut child = start_endless(&trace, "max(value)");
    while folders().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let before = folders();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), before, folders()), (Some(130), vec![0o700], Vec::new()));
}
