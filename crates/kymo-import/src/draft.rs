//! A conversion in progress. It has a private folder of its own, so that any number can run at once.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const FOLDER_PREFIX: &str = "kymo-converting-";
const LOCK_NAME: &str = "lock";
const TRACE_NAME: &str = "trace.kymo";

/// Its folder is removed with it. If its process is killed, the next draft in the same place removes it.
pub struct Draft {
    /// Held for as long as the draft is in use.
    _lock: File,
    folder: TempDir,
}

impl Draft {
    pub fn new(parent: &Path) -> io::Result<Draft> {
        let (mut parents, mut builder) = (fs::DirBuilder::new(), tempfile::Builder::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
            parents.mode(0o700);
            builder.permissions(fs::Permissions::from_mode(0o700));
        }
        parents.recursive(true).create(parent)?;
        remove_abandoned(parent);
        let folder = builder.prefix(FOLDER_PREFIX).tempdir_in(parent)?;
        let lock = File::create_new(folder.path().join(LOCK_NAME))?;
        // On a file system without locks, nobody else can take it either.
        let _ = lock.lock();
        Ok(Draft { _lock: lock, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Where to write the trace.
    pub fn path(&self) -> PathBuf {
        self.folder().join(TRACE_NAME)
    }
}

fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX));
    for folder in drafts.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()) {
        // A draft is locked before its trace is made, so one that is only just starting is left alone.
        let is_unlocked = || File::open(folder.join(LOCK_NAME)).is_ok_and(|lock| lock.try_lock().is_ok());
        if folder.join(TRACE_NAME).exists() && is_unlocked() {
            // Another command may be removing it too.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
