//! Provides the browser app for the crate to embed: the committed `prebuilt/`, or a fresh one if `web/` has changed.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PREBUILT: &str = "prebuilt";
const LOCK_FILE: &str = "package-lock.json";
/// What the app is built from, within `web/`.
const INPUTS: [&str; 7] = ["index.html", "package.json", LOCK_FILE, "public", "src", "tsconfig.json", "vite.config.js"];
const STALE: &str =
    "prebuilt/ is older than web/. Run `npm run build` in crates/kymo-viewer/web, and commit the result";

fn main() -> ExitCode {
    match provide_app() {
        Ok(folder) => println!("cargo::rustc-env=KYMO_VIEWER_APP={}", folder.display()),
        Err(error) => {
            eprintln!("cannot build the viewer's browser app: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The folder that holds the built app.
fn provide_app() -> io::Result<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).ok_or(io::Error::other(format!("{name} is not set")));
    let root = folder("CARGO_MANIFEST_DIR")?;
    let web = root.join("web");
    println!("cargo::rerun-if-changed={PREBUILT}");
    for input in INPUTS {
        println!("cargo::rerun-if-changed=web/{input}");
    }
    if is_built_from(&root.join(PREBUILT), &web) {
        // Relative, so that it holds if the checkout moves.
        return Ok(PREBUILT.into());
    }
    // Only a package has this file. A package must build without Node, so `cargo package` had better fail.
    if root.join("Cargo.toml.orig").exists() {
        return Err(io::Error::other(STALE));
    }
    println!("cargo::warning={STALE}");
    build(&web, &folder("OUT_DIR")?)
}

/// `web/vite.config.js` writes the list: on each line, a CRC-32 and a path.
fn is_built_from(app: &Path, web: &Path) -> bool {
    let is_unchanged = |(checksum, path): (&str, &str)| {
        fs::read(web.join(path)).is_ok_and(|source| checksum.parse() == Ok(crc32fast::hash(&source)))
    };
    fs::read_to_string(app.join("sources.txt"))
        .is_ok_and(|list| list.lines().all(|line| line.split_once(' ').is_some_and(is_unchanged)))
}

/// Builds a copy of `web`, since a build script may write only under `out`.
fn build(web: &Path, out: &Path) -> io::Result<PathBuf> {
    let work = out.join("web");
    fs::create_dir_all(&work)?;
    for input in INPUTS {
        replace(&web.join(input), &work.join(input))?;
    }
    // The copy is made last, so that an interrupted installation is repeated.
    let (lock, installed_lock) = (fs::read(work.join(LOCK_FILE))?, work.join("node_modules").join(LOCK_FILE));
    if !fs::read(&installed_lock).is_ok_and(|installed| installed == lock) {
        npm(&work, &["ci", "--omit=dev", "--engine-strict", "--ignore-scripts", "--prefer-offline", "--no-audit"])?;
        fs::write(installed_lock, lock)?;
    }
    npm(&work, &["run", "build"])?;
    Ok(out.join(PREBUILT))
}

/// Makes `to` a copy of the file or folder `from`.
fn replace(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    fs::create_dir(to)?;
    from.read_dir()?.try_for_each(|entry| entry.and_then(|entry| replace(&entry.path(), &to.join(entry.file_name()))))
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let output = Command::new(program).args(arguments).current_dir(folder).output().map_err(|error| {
        io::Error::other(format!(
            "npm did not start ({error}). Install Node.js 20.19 or later, from https://nodejs.org or your package \
             manager. It is needed only after a change to web/."
        ))
    })?;
    if output.status.success() {
        return Ok(());
    }
    let log = [output.stdout, output.stderr].concat();
    Err(io::Error::other(format!("`npm {}` failed:\n{}", arguments.join(" "), String::from_utf8_lossy(&log))))
}
