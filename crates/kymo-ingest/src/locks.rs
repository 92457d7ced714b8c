//! Pairs each lock's waits, obtains and releases into holds, and finds out for whom each wait was.

use std::collections::hash_map::Entry;

use kymo_model::system::{Access, LockHold};
use kymo_model::{AnomalyKind, LockId, SiteId, Time, TrackId};
use kymo_store::{Definition, Writer};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::anomalies::Anomalies;

/// More waits and holds than any program has on one lock. Past this, releases must be missing, and the oldest ends.
const MOST_OPEN: usize = 1 << 14;

const SOLE_SLOTS: usize = 32;

#[derive(Clone, Copy)]
struct Open {
    hold: LockHold,
    /// When another track obtained the lock. This one had let go by then, even if its release is stamped later.
    superseded: Option<Time>,
}

impl Open {
    #[inline(always)]
    fn new(lock: LockId, track: TrackId, time: Time, access: Access) -> Open {
        let (obtained, blocker, mark) = (None, None, None);
        let hold = LockHold { lock, track, access, asked: time, obtained, until: time, released: false, blocker, mark };
        Open { hold, superseded: None }
    }

    fn excludes(&self, track: TrackId, access: Access) -> bool {
        self.hold.track != track && (self.hold.access == Access::Exclusive || access == Access::Exclusive)
    }

    fn is_wait_of(&self, track: TrackId) -> bool {
        self.hold.track == track && self.hold.obtained.is_none()
    }

    #[inline(always)]
    fn ended(self, time: Time, released: bool) -> LockHold {
        let until = self.superseded.map_or(time, |superseded| superseded.min(time)).max(self.hold.until);
        LockHold { until, released, ..self.hold }
    }

    fn abandon(self, time: Time, writer: &mut Writer, anomalies: &mut Anomalies) {
        anomalies.on_track(AnomalyKind::UnreleasedLock, self.hold.track, self.hold.asked);
        writer.push(self.ended(time, false));
    }
}

/// A wait or a hold on a lock that nothing else is open on, as most are.
#[derive(Clone, Copy)]
struct Sole {
    request: Request,
    obtained: Option<Time>,
}

impl Sole {
    #[inline(always)]
    fn open(&self) -> Open {
        let Request { lock, track, time, access } = self.request;
        let mut open = Open::new(lock, track, time, access);
        (open.hold.obtained, open.hold.until) = (self.obtained, self.obtained.unwrap_or(time));
        open
    }
}

#[derive(Default)]
pub struct Locks {
    /// A short cut, by the low bits of a lock's id. Anything unusual first moves its entry to `open`.
    sole: [Option<Sole>; SOLE_SLOTS],
    /// The waits and holds of the locks that have any. Holds are in the order in which they were obtained.
    open: FxHashMap<LockId, SmallVec<[Open; 1]>>,
    /// Those that the file lists as open.
    listed: Vec<LockHold>,
    /// The latest time at the last flush.
    flushed: Option<Time>,
}

/// One track's dealing with one lock.
#[derive(Clone, Copy)]
pub struct Request {
    pub lock: LockId,
    pub track: TrackId,
    pub time: Time,
    pub access: Access,
}

impl Locks {
    #[inline(always)]
    fn slot(&mut self, lock: LockId) -> &mut Option<Sole> {
        &mut self.sole[lock.0 as usize % SOLE_SLOTS]
    }

    /// Takes the short cut if the lock has nothing open, and its slot is free.
    #[inline(always)]
    fn try_alone(&mut self, request: Request, obtained: Option<Time>) -> bool {
        let is_alone = self.slot(request.lock).is_none() && !self.open.contains_key(&request.lock);
        if is_alone {
            *self.slot(request.lock) = Some(Sole { request, obtained });
        }
        is_alone
    }

    fn leave_short_cut(&mut self, lock: LockId) {
        if let Some(sole) = self.slot(lock).take() {
            self.open.entry(sole.request.lock).or_default().push(sole.open());
        }
    }

    fn leave_all_short_cuts(&mut self) {
        (0..SOLE_SLOTS as u32).for_each(|slot| self.leave_short_cut(LockId(slot)));
    }

    #[inline(always)]
    pub fn wait(&mut self, request: Request, writer: &mut Writer, anomalies: &mut Anomalies) {
        if !self.try_alone(request, None) {
            // In parts, or the request is put together in memory first, and copying it from there stalls.
            self.wait_among_others(request.lock, request.track, request.time, request.access, writer, anomalies);
        }
    }

    #[inline(always)]
    pub fn obtain(&mut self, request: Request, writer: &mut Writer, anomalies: &mut Anomalies) {
        let Request { lock, track, time, access } = request;
        if let Some(Sole { request: asked, obtained: obtained @ None }) = self.slot(lock)
            && (asked.lock, asked.track, asked.access) == (lock, track, access)
        {
            *obtained = Some(time.max(asked.time));
        } else if !self.try_alone(request, Some(time)) {
            self.obtain_among_others(lock, track, time, access, writer, anomalies);
        }
    }

    /// Returns whether there was such a hold.
    #[inline(always)]
    pub fn release(
        &mut self,
        lock: LockId,
        track: Option<TrackId>,
        time: Time,
        access: Access,
        writer: &mut Writer,
    ) -> bool {
        let slot = self.slot(lock);
        if let Some(sole @ Sole { request: held, obtained: Some(_) }) = &*slot
            && (held.lock, held.track, held.access) == (lock, track.unwrap_or(held.track), access)
        {
            writer.push(sole.open().ended(time, true));
            *slot = None;
            return true;
        }
        self.release_among_others(lock, track, time, access, writer)
    }

    fn wait_among_others(
        &mut self,
        lock: LockId,
        track: TrackId,
        time: Time,
        access: Access,
        writer: &mut Writer,
        anomalies: &mut Anomalies,
    ) {
        self.leave_short_cut(lock);
        let all = self.open.entry(lock).or_default();
        if let Some(given_up) =
            all.iter().position(|open| open.is_wait_of(track)).or((all.len() >= MOST_OPEN).then_some(0))
        {
            all.remove(given_up).abandon(time, writer, anomalies);
        }
        let mut new = Open::new(lock, track, time, access);
        let holds = |open: &&Open| open.hold.obtained.is_some() && open.superseded.is_none();
        new.hold.blocker =
            all.iter().filter(holds).rfind(|open| open.excludes(track, access)).map(|open| open.hold.track);
        all.push(new);
    }

    fn obtain_among_others(
        &mut self,
        lock: LockId,
        track: TrackId,
        time: Time,
        access: Access,
        writer: &mut Writer,
        anomalies: &mut Anomalies,
    ) {
        self.leave_short_cut(lock);
        let all = self.open.entry(lock).or_default();
        match all.iter().position(|open| open.is_wait_of(track)) {
            Some(wait) => all[wait..].rotate_left(1),
            None => {
                if all.len() >= MOST_OPEN {
                    all.remove(0).abandon(time, writer, anomalies);
                }
                all.push(Open::new(lock, track, time, access));
            }
        }
        let Some((Open { hold, .. }, others)) = all.split_last_mut() else { return };
        hold.until = time.max(hold.asked);
        (hold.obtained, hold.access) = (Some(hold.until), access);
        for other in others.iter_mut().filter(|other| other.excludes(track, access)) {
            match other.hold.obtained {
                Some(_) => other.superseded = other.superseded.or(Some(time)),
                None => other.hold.blocker = Some(track),
            }
        }
    }

    fn release_among_others(
        &mut self,
        lock: LockId,
        track: Option<TrackId>,
        time: Time,
        access: Access,
        writer: &mut Writer,
    ) -> bool {
        self.leave_short_cut(lock);
        let Entry::Occupied(mut all) = self.open.entry(lock) else { return false };
        let is_held = |open: &Open| open.hold.obtained.is_some() && open.hold.access == access;
        // Releases come in the order of their holders, but a recursive lock's holder lets go of its latest hold first.
        let track = track.or_else(|| all.get().iter().find(|open| is_held(open)).map(|open| open.hold.track));
        let Some(held) = all.get().iter().rposition(|open| is_held(open) && Some(open.hold.track) == track) else {
            return false;
        };
        writer.push(all.get()[held].ended(time, true));
        if all.get().len() == 1 {
            all.remove();
        } else {
            all.get_mut().remove(held);
        }
        true
    }

    /// Returns whether the track holds the lock, or waits for it.
    pub fn mark(&mut self, lock: LockId, track: TrackId, site: SiteId) -> bool {
        self.leave_short_cut(lock);
        let open = self.open.get_mut(&lock).and_then(|all| all.iter_mut().rfind(|open| open.hold.track == track));
        open.map(|open| open.hold.mark = Some(site)).is_some()
    }

    /// Lists in the file those that have been open since before the last flush. The rest mostly end at once.
    pub fn list_lasting(&mut self, latest: Time, writer: &mut Writer) {
        self.leave_all_short_cuts();
        let since = self.flushed.replace(latest);
        let holds = self.open.values().flatten().map(|open| open.hold);
        let mut lasting: Vec<LockHold> = holds.filter(|hold| Some(hold.asked) <= since).collect();
        lasting.sort_unstable_by_key(|hold| (hold.asked, hold.lock, hold.track));
        if lasting != self.listed {
            self.listed.clone_from(&lasting);
            writer.define(Definition::OpenLocks(lasting));
        }
    }

    pub fn finish(&mut self, latest: Time, writer: &mut Writer, anomalies: &mut Anomalies) {
        self.leave_all_short_cuts();
        let mut open: Vec<Open> = self.open.drain().flat_map(|(_, all)| all).collect();
        open.sort_unstable_by_key(|open| open.hold.asked);
        open.into_iter().for_each(|open| open.abandon(latest, writer, anomalies));
        self.list_lasting(latest, writer);
    }
}
