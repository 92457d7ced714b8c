//! Files that can grow no more. `record` is tested in `kymo-kill-tests`.

use std::process::Command;

use kymo_testkit::Scratch;

use crate::convert::program;
use crate::import::fixture;
use crate::{KYMO, Ran};

/// kymo, where no file may pass 512 bytes.
fn cramped() -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -f 1; exec "$@""#, "sh", KYMO]);
    shell
}

#[test]
fn a_conversion_fails_by_name_and_leaves_the_old_file_or_none() {
    let trace = program("a", None);
    for name in ["out.kymo", "out.json", "out.fxt"] {
        let place = Scratch::default();
        let path = place.path.with_file_name(name);
        for old in [None, Some("old")] {
            old.inspect(|old| std::fs::write(&path, old).unwrap());
            let ran = Ran::of(cramped().args(["convert", "--force"]).arg(&trace.path).arg("-o").arg(&path));
            assert!(ran.status == 2 && ran.err.contains("cannot write") && ran.err.contains(name), "{}", ran.err);
            assert_eq!(std::fs::read_to_string(&path).ok().as_deref(), old);
            assert_eq!(place.folder.path().read_dir().unwrap().count(), old.iter().len());
        }
    }
}

#[test]
fn an_import_fails_by_name_and_leaves_nothing_in_the_cache() {
    let (cache, temporary) = (Scratch::default().folder, Scratch::default().folder);
    let mut stats = cramped();
    stats.arg("stats").arg(fixture("everything-v0.14.0.tracy")).env_remove("KYMO_CACHE_MB");
    let ran = Ran::of(stats.env("KYMO_CACHE", cache.path()).env("TMPDIR", temporary.path()));
    assert!((ran.status, ran.out.as_str()) == (2, "") && ran.err.contains("cannot convert"), "{}", ran.err);
    assert!([cache, temporary].iter().all(|folder| folder.path().read_dir().unwrap().count() == 0));
}
