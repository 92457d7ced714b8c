//! Where programs and a recorder find each other: a private directory, in memory where the OS allows it.
//!
//! Each side holds a lock on a file for as long as it lives, the recorder on `recorder` and a program on its ring.
//! Unlike a pid, a lock is never reused, ends at `exec`, and means the same inside a container.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Owner, Ring, os, seat};

/// The environment variable that holds the directory's path.
pub const VARIABLE: &str = "KYMO_RECORDER";

const PREFIX: &str = "kymo-recorder-";
const LOCK: &str = "recorder";
/// A file has this extension until it is whole and locked.
const UNFINISHED: &str = "new";
const RING: &str = "ring";
/// An empty file left by a program that could not make its ring.
const FAILED: &str = "failed";

fn unique_name() -> String {
    format!("{}-{}", std::process::id(), os::now())
}

fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// A program's view of the directory.
#[derive(Clone, Debug)]
pub struct Recorder {
    /// Kept whole, so that a thread that waits need not allocate.
    lock: PathBuf,
}

impl Recorder {
    /// The recorder that the environment names.
    pub fn from_environment() -> Option<Recorder> {
        std::env::var_os(VARIABLE)
            .filter(|path| !path.is_empty())
            .map(|path| Recorder { lock: Path::new(&path).join(LOCK) })
    }

    /// Names it in a command's environment.
    pub fn pass_on(&self, command: &mut std::process::Command) {
        command.envs(self.lock.parent().map(|directory| (VARIABLE, directory)));
    }

    /// Whether it has finished or died.
    pub fn is_gone(&self) -> bool {
        File::open(&self.lock).map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |file| !is_locked(&file))
    }

    /// Makes a ring and offers it to the recorder. If that fails, the recorder is told so.
    pub fn offer(&self, owner: Owner) -> io::Result<Ring> {
        let path = self.lock.with_file_name(unique_name()).with_extension(UNFINISHED);
        let file = os::create_private_file(&path)?;
        let make = || {
            file.try_lock()?;
            // Half of what is left, so that several processes fit in a container's small /dev/shm.
            let ring = Ring::create(&file, 0, Ring::bytes_within(os::free_bytes(&file) / 2), owner)?;
            fs::rename(&path, path.with_extension(RING))?;
            Ok(ring)
        };
        let ring = make();
        if ring.is_ok() {
            os::keep_lock(file);
        } else {
            file.set_len(0)?;
            fs::rename(&path, path.with_extension(FAILED))?;
        }
        ring
    }
}

/// A ring that a recorder has accepted.
pub struct Attached {
    /// The ring.
    pub ring: Ring,
    pub(crate) file: File,
    /// Its seat, if it is a flight recorder's.
    pub(crate) seat: Option<u64>,
}

impl Attached {
    /// Whether it is a flight recorder's, whose chunks must not be freed.
    pub fn is_flight_recorder(&self) -> bool {
        self.seat.is_some()
    }

    /// Whether any process can still write it.
    pub fn is_alive(&self) -> bool {
        self.seat.map_or_else(|| is_locked(&self.file), |number| seat::is_taken(&self.file, number))
    }
}

/// The recorder's directory, which is removed when this is dropped.
pub struct Directory {
    path: PathBuf,
    lock: Option<File>,
    /// Files that were accepted and could not be removed, as on Windows while they are mapped.
    lingering: HashSet<PathBuf>,
}

impl Directory {
    /// Makes a new one, and removes those that killed recorders have left.
    pub fn create() -> io::Result<Directory> {
        let root = os::memory_directory();
        remove_abandoned(&root);
        let path = root.join(format!("{PREFIX}{}", unique_name()));
        os::create_private_directory(&path)?;
        let mut directory = Directory { path, lock: None, lingering: HashSet::new() };
        let unfinished = directory.path.join(LOCK).with_extension(UNFINISHED);
        directory.lock.insert(os::create_private_file(&unfinished)?).try_lock()?;
        fs::rename(unfinished, directory.path.join(LOCK))?;
        Ok(directory)
    }

    /// The value for [`VARIABLE`].
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the offers made since the last call: a ring, or the reason why a process cannot be recorded.
    pub fn accept(&mut self) -> io::Result<Vec<io::Result<Attached>>> {
        let mut offers = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let path = entry?.path();
            offers.push(match path.extension().and_then(|extension| extension.to_str()) {
                _ if self.lingering.contains(&path) => continue,
                Some(RING) => attach(&path),
                Some(FAILED) => Err(io::Error::other("it found no room for its ring")),
                _ => continue,
            });
            if fs::remove_file(&path).is_err() {
                self.lingering.insert(path);
            }
        }
        Ok(offers)
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // A program that is starting may add a file between the emptying and the removal.
        let _ = fs::remove_dir_all(&self.path).or_else(|_| fs::remove_dir_all(&self.path));
    }
}

fn attach(path: &Path) -> io::Result<Attached> {
    let file = File::options().read(true).write(true).open(path)?;
    Ok(Attached { ring: Ring::open(&file, 0)?, file, seat: None })
}

fn remove_abandoned(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && os::is_own(&metadata));
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| !is_locked(&lock)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
