//! The converted copies. Each appears whole, by a rename, and its modification time is when it was last used.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kymo_store::{Reader, TraceState};

use crate::key::Key;

/// A folder of converted copies, which any number of commands can share.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit_bytes: u64,
}

impl Cache {
    /// A cache whose copies take at most `limit_bytes` together. The folder is made when it is first needed.
    pub fn new(folder: PathBuf, limit_bytes: u64) -> Cache {
        Cache { folder, limit_bytes }
    }

    /// kymo's folder among the user's caches, if the user has a home.
    pub fn default_folder() -> Option<PathBuf> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(absolute);
        let in_home = |path| std::env::home_dir().filter(absolute).map(|home| home.join(path));
        let caches = match std::env::consts::OS {
            "windows" => variable("LOCALAPPDATA"),
            "macos" => in_home("Library/Caches"),
            _ => variable("XDG_CACHE_HOME").or_else(|| in_home(".cache")),
        };
        caches.map(|caches| caches.join("kymo"))
    }

    /// Where the copies are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A copy that a power cut has left incomplete is not found, and so gets replaced.
    pub(crate) fn find(&self, key: Key) -> Option<Reader> {
        let path = self.folder.join(key.file_name());
        let reader = Reader::open(&path).ok().filter(|reader| reader.trace().state() == TraceState::Complete)?;
        // A cache that has become read-only still serves.
        let _ = mark_used(&path);
        Some(reader)
    }

    /// Moves a finished copy in, unless it is too large by itself, and removes the least recently used to make room.
    pub(crate) fn keep(&self, key: Key, copy: &Path) -> io::Result<()> {
        if copy.metadata()?.len() <= self.limit_bytes {
            #[cfg(unix)]
            fs::set_permissions(copy, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            mark_used(copy)?;
            fs::rename(copy, self.folder.join(key.file_name()))?;
        }
        self.evict()
    }

    fn evict(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let copies = entries.filter(|entry| entry.file_name().to_str().is_some_and(Key::is_file_name));
        let mut copies: Vec<_> = copies.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        copies.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
        let mut bytes = 0;
        for (metadata, path) in copies {
            bytes += metadata.len();
            if bytes > self.limit_bytes {
                // Another command may have removed it already. One that is reading it keeps it open.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn mark_used(copy: &Path) -> io::Result<()> {
    File::options().write(true).open(copy)?.set_modified(SystemTime::now())
}
