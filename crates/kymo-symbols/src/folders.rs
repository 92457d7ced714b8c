//! Where a stranger may have symbols read from. A build id can be checked only in a file that is open, and merely
//! looking at a path can mount a share or reach another machine.

use std::path::{Component, Path, PathBuf};

use crate::binary::VDSO;

const SYSTEM: [&str; 6] = ["/bin", "/lib", "/lib64", "/opt", "/sbin", "/usr"];

pub struct Folders(pub Vec<PathBuf>);

impl Folders {
    /// The system's programs and libraries, the user's home and the current folder, unless that is a root.
    pub fn usual() -> Folders {
        let own = [std::env::home_dir(), std::env::current_dir().ok()].into_iter().flatten();
        Folders(own.filter(|folder| folder.parent().is_some()).chain(SYSTEM.map(PathBuf::from)).collect())
    }

    /// It goes by the path's text alone.
    pub fn hold(&self, path: &Path) -> bool {
        let goes_up = path.components().any(|part| part == Component::ParentDir);
        path.as_os_str() == VDSO || (!goes_up && self.0.iter().any(|folder| path.starts_with(folder)))
    }
}
