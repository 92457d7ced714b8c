//! Gives each lock an id. A program never says that a lock is gone, so a site's ids go round once it has many.

use std::collections::VecDeque;

use kymo_model::system::{Access, Lock};
use kymo_model::{LockId, Sink, SiteId, Time, TrackId};
use kymo_ring::word::Kind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Beyond this many locks of one site, a new one takes the id of the oldest that is idle.
const SITE_LOCKS: usize = 4096;
/// So many are busy at once only if their releases were lost, and then a busy one will do.
const MOST_LOCKS: usize = 1 << 18;
/// How many of the oldest are tried.
const MOST_TRIES: usize = 8;

type Identity = (SiteId, u64);

struct Instance {
    identity: Identity,
    id: LockId,
    holds: u32,
    waiters: SmallVec<[TrackId; 2]>,
}

#[derive(Default)]
pub(super) struct Locks {
    instances: Vec<Instance>,
    index: FxHashMap<Identity, u32>,
    /// Each site's instances, oldest first.
    by_site: FxHashMap<SiteId, VecDeque<u32>>,
    last: u32,
}

impl Locks {
    #[inline(always)]
    pub fn deliver(&mut self, kind: Kind, lock: Identity, access: Access, at: (TrackId, Time), sink: &mut impl Sink) {
        if self.instances.get(self.last as usize).is_none_or(|last| last.identity != lock) {
            self.last = self.index.get(&lock).copied().unwrap_or_else(|| self.add(lock, sink));
        }
        let (Instance { id, holds, waiters, .. }, (track, time)) = (&mut self.instances[self.last as usize], at);
        if kind != Kind::LockRelease && !waiters.is_empty() {
            waiters.retain(|waiter| *waiter != track);
        }
        match kind {
            Kind::LockWait => {
                waiters.push(track);
                sink.lock_wait(*id, track, time, access);
            }
            Kind::LockObtain => {
                *holds = holds.saturating_add(1);
                sink.lock_obtain(*id, track, time, access);
            }
            _ => {
                *holds = holds.saturating_sub(1);
                sink.lock_release(*id, Some(track), time, access);
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, identity: Identity, sink: &mut impl Sink) -> u32 {
        let ages = self.by_site.entry(identity.0).or_default();
        let is_full = self.instances.len() >= MOST_LOCKS;
        let tries = if ages.len() >= SITE_LOCKS || is_full { MOST_TRIES.min(ages.len()) } else { 0 };
        for attempt in 1..=tries {
            let oldest = ages[0];
            ages.rotate_left(1);
            let instance = &mut self.instances[oldest as usize];
            if (instance.holds == 0 && instance.waiters.is_empty()) || (is_full && attempt == tries) {
                self.index.remove(&instance.identity);
                self.index.insert(identity, oldest);
                *instance = Instance { identity, id: instance.id, holds: 0, waiters: SmallVec::new() };
                return oldest;
            }
        }
        let (new, id) = (self.instances.len() as u32, sink.add_lock(Lock { site: identity.0, name: None }));
        self.instances.push(Instance { identity, id, holds: 0, waiters: SmallVec::new() });
        self.index.insert(identity, new);
        ages.push_back(new);
        new
    }
}
