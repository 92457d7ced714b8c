use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use kymo_ring::word::Subject;

use crate::__private::ENABLE;
use crate::entry::NONE;
use crate::notes::{Target, note_methods};
use crate::thread;

/// An open zone, which ends when this is dropped. [`zone_guard!`](crate::zone_guard) makes one.
///
/// A zone is a stretch of one thread's time, so it cannot go to another:
///
/// ```compile_fail,E0277
/// let zone = kymo::zone_guard!("here");
/// std::thread::spawn(move || drop(zone));
/// ```
#[must_use = "the zone ends when this is dropped"]
#[derive(Debug)]
pub struct Zone {
    site: u32,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Zone {
    /// A zone that records nothing.
    #[inline]
    pub const fn none() -> Zone {
        Zone { site: NONE, stays_on_its_thread: PhantomData }
    }

    #[inline]
    pub(crate) fn begin(site: u32) -> Zone {
        Zone { site: if thread::begin(site) { site } else { NONE }, stays_on_its_thread: PhantomData }
    }

    /// Whether this zone is being recorded.
    #[inline]
    pub fn is_recording(&self) -> bool {
        ENABLE && self.site != NONE
    }

    /// Leaves the zone open, and gives a token for [`Zone::from_raw`]. It is 0 if the zone is not being recorded.
    #[inline]
    pub fn into_raw(self) -> u32 {
        ManuallyDrop::new(self).site
    }

    /// The open zone that a token stands for, on the thread or fiber that began it.
    #[inline]
    pub fn from_raw(token: u32) -> Zone {
        Zone { site: Subject::unpack(token.into()).id, stays_on_its_thread: PhantomData }
    }

    #[inline]
    fn target(&self) -> Target {
        Target { site: self.site, span: None }
    }

    note_methods!();
}

impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        if self.is_recording() {
            thread::end(self.site);
        }
    }
}
