//! Builds the browser app in `OUT_DIR`, for the crate to embed, unless the crate carries it ready-built.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const LOCK_FILE: &str = "package-lock.json";
/// What the app is built from, within `web/`.
const INPUTS: [&str; 7] = ["index.html", "package.json", LOCK_FILE, "public", "src", "tsconfig.json", "vite.config.js"];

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
    let prebuilt = root.join("prebuilt");
    if prebuilt.join("index.html").exists() {
        println!("cargo::rerun-if-changed=prebuilt");
        return Ok(prebuilt);
    }

    let work = folder("OUT_DIR")?.join("web");
    fs::create_dir_all(&work)?;
    for input in INPUTS {
        println!("cargo::rerun-if-changed=web/{input}");
        replace(&root.join("web").join(input), &work.join(input))?;
    }
    // The copy is made last, so that an interrupted installation is repeated.
    let (lock, installed_lock) = (fs::read(work.join(LOCK_FILE))?, work.join("node_modules").join(LOCK_FILE));
    if !fs::read(&installed_lock).is_ok_and(|installed| installed == lock) {
        npm(&work, &["ci", "--omit=dev", "--engine-strict", "--ignore-scripts", "--prefer-offline", "--no-audit"])?;
        fs::write(installed_lock, lock)?;
    }
    npm(&work, &["run", "build"])?;
    Ok(work.with_file_name("prebuilt"))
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
             manager. It is needed to build kymo, not to run it."
        ))
    })?;
    if output.status.success() {
        return Ok(());
    }
    let log = [output.stdout, output.stderr].concat();
    Err(io::Error::other(format!("`npm {}` failed:\n{}", arguments.join(" "), String::from_utf8_lossy(&log))))
}
