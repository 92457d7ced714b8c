//! The release that wrote a file, and the releases at which the layout changed.

use std::fmt;

/// Major, minor and patch. Numbers between releases belong to Tracy's development branch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u8; 3]);

pub(super) const KNOWN: &str = "0.9, 0.10, 0.11, 0.12, 0.13 and 0.14 (up to 0.14.1)";

impl Version {
    pub(super) const OLDEST: Version = Version([0, 9, 0]);
    pub(super) const ON_DEMAND_FLAG: Version = Version([0, 9, 2]);
    pub(super) const THREAD_GROUPS: Version = Version([0, 11, 1]);
    pub(super) const DIES: Version = Version([0, 11, 2]);
    pub(super) const WAKING_CPU: Version = Version([0, 11, 3]);
    pub(super) const NO_QUEUE_DELAY: Version = Version([0, 12, 3]);
    pub(super) const GPU_NOTES: Version = Version([0, 12, 4]);
    pub(super) const SEVERITIES: Version = Version([0, 13, 2]);
    pub(super) const SECTIONS: Version = Version([0, 13, 4]);
    pub(super) const SECTION_CATEGORIES: Version = Version([0, 13, 5]);
    pub(super) const NEWEST: Version = Version([0, 14, 1]);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
