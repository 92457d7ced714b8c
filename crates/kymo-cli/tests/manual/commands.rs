//! Types the pages' commands into bash.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::KYMO;
use crate::pages::{self, Page, checkout};

const FIRST_ZONE: &str = "## A first zone";

/// What a test cannot type as it stands, such as another machine's address, and what it types instead.
const STAND_INS: [(&str, &str); 11] = [
    ("0.0.0.0:7117", "127.0.0.1:0 --seconds 0.2"),
    ("127.0.0.1:1981", "127.0.0.1:0 --seconds 0.2"),
    ("--discover", "--discover-at 127.0.0.1:0 --seconds 0.2 --discover"),
    ("KYMO=tcp:desk:7117", ""),
    ("--pid 1234", "--pid $$ --seconds 0.2"),
    ("/var/tmp/", "./"),
    ("--from 2s", "--from 0s"),
    ("ssh -L 9000:127.0.0.1:7000 devbox", ""),
    ("--port 7000", "--port 0"),
    // Samples of an unoptimised program are slow to resolve. The lines with no `-o` take them.
    ("record -o", "record --no-kernel -o"),
    // `bash -e` overlooks a failure to the left of this.
    (" && ", "; "),
];

/// The files that the pages take for granted, by how their names end.
const FIXTURES: [(&str, &str); 3] = [
    (".tracy", "everything-v0.14.0.tracy"),
    (".utrace", "synthetic-protocol7.utrace"),
    (".log", "mps/v1.6.1-gcbench.log.gz"),
];

/// The program that the commands record.
fn play() {
    for frame in 0..500 {
        kymo::frame!();
        kymo::zone!("request", bytes = frame);
        std::thread::sleep(Duration::from_micros(if frame == 412 { 20_000 } else { 50 }));
    }
}

/// Runs a command, which must succeed, and gives what it printed.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{out}\n{err}", output.status);
    out
}

fn bash(folder: &Path, commands: &str) -> String {
    let tools = Path::new(KYMO).parent().unwrap().display();
    let mut bash = Command::new("bash");
    bash.args(["-ec", commands]).current_dir(folder).env("KYMO_CACHE", folder.join("cache"));
    let path = format!("{}:{tools}:{}", folder.display(), std::env::var("PATH").unwrap());
    run(bash.env("PATH", path).env("BASH_ENV", checkout().join("crates/kymo-cli/tests/manual/unattended.sh")))
}

fn write_script(path: &Path, line: &str) {
    // By a child, since a file that this process held open as another thread forked could not be run.
    run(Command::new("sh").args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#]).arg(path).arg(line));
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// Makes the programs, and each trace that `block` reads without having written it.
fn furnish(folder: &Path, block: &str, trace: &Path) {
    let game = format!("KYMO_TEST_GAME=1 exec '{}' every_command_runs", std::env::current_exe().unwrap().display());
    for name in ["game", "game-base", "game-new", "program", "server", "cargo"] {
        write_script(&folder.join(name), &game);
    }
    for name in ["flamegraph.pl", "go"] {
        write_script(&folder.join(name), r#"for file; do :; done; test -s "$file""#);
    }
    for word in block.split_whitespace().filter(|word| !block.contains(&format!("-o {word}")) && !word.contains('=')) {
        let path = folder.join(word.replace('*', "1"));
        let fixture = FIXTURES.iter().find(|(ending, _)| word.ends_with(ending));
        let source = match fixture {
            Some((_, name)) => checkout().join("crates/kymo-import/tests/fixtures").join(name),
            // Formats are told by their content.
            None if word.ends_with(".pftrace") || word.ends_with(".kymo") && word != "trace.kymo" => trace.into(),
            None => continue,
        };
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(source, path).unwrap();
    }
}

/// Whether an indented block runs `kymo`, and is not a synopsis.
fn is_commands(block: &str) -> bool {
    let runs_kymo = |line: &str| line.split('#').next().unwrap().contains(" kymo ") && !line.contains("cargo add");
    block.lines().any(runs_kymo) && !block.contains("[--")
}

#[test]
fn every_command_runs() {
    if std::env::var_os("KYMO_TEST_GAME").is_some() {
        return play();
    }
    let first = tempfile::tempdir().unwrap();
    let trace = first.path().join("trace.kymo");
    furnish(first.path(), "", &trace);
    bash(first.path(), "kymo record --no-kernel -- ./game");

    let mut count = 0;
    for mut page in pages::all() {
        page.text.truncate(page.text.find(FIRST_ZONE).unwrap_or(page.text.len()));
        for block in page.indented().filter(|block| is_commands(block)) {
            let folder = tempfile::tempdir().unwrap();
            furnish(folder.path(), block, &trace);
            bash(folder.path(), &STAND_INS.iter().fold(block.to_owned(), |block, (old, new)| block.replace(old, new)));
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}

#[test]
fn a_new_project_records_its_first_zone_by_the_readme_alone() {
    let mut page = Page::read(checkout().join("README.md"));
    page.text = page.text.split_once(FIRST_ZONE).unwrap().1.split_once("\n## ").unwrap().0.into();
    let ([create, record], [program]) = (&page.indented().collect::<Vec<_>>()[..], &page.fenced("rust")[..]) else {
        panic!("the section has changed its shape")
    };
    let folder = tempfile::tempdir().unwrap();
    symlink(checkout(), folder.path().join("kymo")).unwrap();
    let settings = "export CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=target; unset RUSTC_WORKSPACE_WRAPPER";
    let out = bash(folder.path(), &format!("{settings}\n{create}\ncat >src/main.rs <<'END'{program}END\n{record}"));
    for zone in ["update", "physics"] {
        let row = out.lines().find(|line| line.starts_with(zone)).unwrap_or_else(|| panic!("{out}"));
        assert!(row.split_whitespace().any(|cell| cell == "100"), "{out}");
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let folder = tempfile::tempdir().unwrap();
    let complete = |words: &str| {
        let ask = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kymo kymo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        bash(folder.path(), &format!("source <(kymo completions bash); COMP_WORDS=({words}); {ask}; echo $COMPREPLY"))
    };
    let completed = ["kymo expl", "kymo diff --fail", "kymo stats --format mark"].map(complete);
    assert_eq!(completed, ["explain\n", "--fail-above\n", "markdown\n"]);
}
