//! The name of a converted copy, which changes whenever the file or kymo does.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, SystemTime};

/// This much of each end of a file is hashed. Hashing all of a large one would slow every command.
const SAMPLE_BYTES: u64 = 64 << 10;
/// The longest tick of a file system that keeps fractions of a second, and of one that does not.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Key(u64);

/// When a file last changed, in a way that no copy can carry over, and which file it is.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (Option<SystemTime>, impl Hash) {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
    (SystemTime::UNIX_EPOCH.checked_add(changed), (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (Option<SystemTime>, impl Hash) {
    (metadata.modified().ok(), metadata.created().ok())
}

/// Two changes within one tick get the same time. After this wait, any further change shows.
fn wait_out_tick(changed: SystemTime) {
    let has_fraction = changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() != 0);
    let tick = if has_fraction { FINE_TICK } else { COARSE_TICK };
    std::thread::sleep(tick.saturating_sub(changed.elapsed().unwrap_or(tick)));
}

impl Key {
    pub fn of(mut file: &File) -> io::Result<Key> {
        let (metadata, mut hasher) = (file.metadata()?, DefaultHasher::new());
        (metadata.len(), metadata.modified().ok(), identity(&metadata)).hash(&mut hasher);
        identity(&metadata).0.into_iter().for_each(wait_out_tick);
        for offset in [0, metadata.len().saturating_sub(SAMPLE_BYTES)] {
            let mut sample = Vec::new();
            file.seek(SeekFrom::Start(offset))?;
            file.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
            sample.hash(&mut hasher);
        }

        // Two builds of one version can convert differently.
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        if let Ok(program) = std::env::current_exe().and_then(|path| path.metadata()) {
            (program.len(), program.modified().ok()).hash(&mut hasher);
        }
        Ok(Key(hasher.finish()))
    }

    pub fn file_name(self) -> String {
        format!("import-{:016x}.kymo", self.0)
    }

    /// Whether some key has this file name. The cache's folder may hold the user's own files too.
    pub fn is_file_name(name: &str) -> bool {
        let digits = name.strip_prefix("import-").and_then(|rest| rest.strip_suffix(".kymo"));
        digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).is_some_and(|key| Key(key).file_name() == name)
    }
}
