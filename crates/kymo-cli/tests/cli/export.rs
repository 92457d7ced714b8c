//! `convert` to the formats of other tools.

use kymo_testkit::Scratch;

use crate::convert::{convert, program};
use crate::import::importing;

fn named(name: &str) -> Scratch {
    let mut file = Scratch::default();
    file.path.set_file_name(name);
    file
}

fn neighbours(file: &Scratch) -> usize {
    file.folder.path().read_dir().unwrap().count() - usize::from(file.path.exists())
}

#[test]
fn merged_and_cut_traces_are_exported_with_a_count_of_what_is_left_out() {
    let (late, early) = (program("b", Some(1_003_000_000)), program("a", Some(1_000_000_000)));
    for name in ["out.json", "OUT.FXT", "out.json.gz", "out.fxt.zst"] {
        let file = named(name);
        let ran = convert(&[&late, &early], &file, &["--to", "4.5ms"]);
        assert!(
            ran.status == 0 && ran.err.contains("left out of") && ran.err.contains("lock holds (7)"),
            "{}",
            ran.err
        );
        let rows = importing(&["stats", "--format", "json", "--filter", "step"], &file.path).json();
        let rows = rows.as_array().unwrap().iter().map(|row| format!("{} {}", row["name"], row["total_ns"]));
        assert_eq!(rows.collect::<Vec<_>>(), [r#""a step" 2500000"#, r#""b step" 1000000"#]);
        assert_eq!(neighbours(&file), 0);
    }
}

#[cfg(unix)]
#[test]
fn the_output_is_as_private_as_its_most_private_input() {
    use std::os::unix::fs::PermissionsExt;
    let (open, private) = (program("a", None), program("b", None));
    std::fs::set_permissions(&private.path, PermissionsExt::from_mode(0o600)).unwrap();
    for file in ["out.fxt", "out.kymo"].map(named) {
        assert_eq!(convert(&[&open, &private], &file, &[]).status, 0);
        assert_eq!(file.path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[cfg(all(unix, feature = "sql"))]
#[test]
fn a_private_traces_partition_of_a_data_set_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let (private, set) = (program("a", None), named("out.parquet"));
    std::fs::set_permissions(&private.path, PermissionsExt::from_mode(0o600)).unwrap();
    assert_eq!(convert(&[&private], &set, &[]).status, 0);
    let partition = set.path.join("zones").read_dir().unwrap().next().unwrap().unwrap();
    assert_eq!(partition.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn an_export_replaces_a_file_only_when_forced() {
    let (trace, file) = (program("a", None), named("out.folded"));
    assert_eq!(convert(&[&trace], &file, &[]).status, 0);
    assert!(convert(&[&trace], &file, &["--zones"]).err.contains("give --force"));
    assert!(convert(&[&trace], &file, &["--force", "--from", "1s"]).err.contains("nothing lies in that range"));
    assert_eq!(std::fs::read_to_string(&file.path).unwrap(), "a function 10\n");
    assert_eq!(convert(&[&trace], &file, &["--force", "--zones"]).status, 0);
    assert_eq!(std::fs::read_to_string(&file.path).unwrap(), "a main 5000000\na main;a step 5000000\n");
}

#[test]
fn an_unknown_extension_is_refused() {
    let trace = program("a", None);
    for name in ["out.gz", "out.pb", "out.kymo.gz", "json"] {
        assert!(convert(&[&trace], &named(name), &[]).err.contains("must say which format to write"));
    }
    assert!(convert(&[&trace], &named("out.json"), &["--zones"]).err.contains("--zones is only for"));
}
