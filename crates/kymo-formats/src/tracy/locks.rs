//! The client's numbers for its locks.

use kymo_model::system::Lock;
use kymo_model::{LockId, Sink, Site, SiteId};
use rustc_hash::FxHashMap;

use super::meaning::lossy;

struct Declared {
    lock: Lock,
    /// Given on first use: a program may declare a lock in each of a million objects, and use few.
    id: Option<LockId>,
}

#[derive(Default)]
pub(super) struct Locks {
    live: FxHashMap<u32, Declared>,
    used_last: Option<(u32, LockId)>,
}

impl Locks {
    pub fn declare(&mut self, number: u32, site: SiteId) {
        self.used_last = None;
        self.live.insert(number, Declared { lock: Lock { site, name: None }, id: None });
    }

    pub fn destroy(&mut self, number: u32) {
        self.used_last = None;
        self.live.remove(&number);
    }

    pub fn name(&mut self, number: u32, name: &[u8], sink: &mut impl Sink) {
        let declared = self.declared(number, sink);
        declared.lock.name = Some(lossy(name));
        if let Some(id) = declared.id {
            sink.describe_lock(id, declared.lock.clone());
        }
    }

    #[inline]
    pub fn id(&mut self, number: u32, sink: &mut impl Sink) -> LockId {
        match self.used_last {
            Some((last, id)) if last == number => id,
            _ => self.look_up(number, sink),
        }
    }

    pub fn count(&self) -> usize {
        self.live.len()
    }

    #[inline(never)]
    fn look_up(&mut self, number: u32, sink: &mut impl Sink) -> LockId {
        let declared = self.declared(number, sink);
        let id = *declared.id.get_or_insert_with(|| sink.add_lock(declared.lock.clone()));
        self.used_last = Some((number, id));
        id
    }

    fn declared(&mut self, number: u32, sink: &mut impl Sink) -> &mut Declared {
        self.live.entry(number).or_insert_with(|| {
            let site = sink.site(&Site { name: "<undeclared lock>".to_owned(), ..Site::default() });
            Declared { lock: Lock { site, name: None }, id: None }
        })
    }
}
