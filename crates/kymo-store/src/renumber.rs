//! Moves one trace's ids and times out of the way of the traces before it in a merge.

use kymo_model::code::{Blob, Call};
use kymo_model::event::{Collection, Event, Flow, Pause};
use kymo_model::rows::{Crash, FrameImage};
use kymo_model::system::{Allocation, CoreStay, HardwareSample, Lock, LockHold, MemoryCall, Sample, Turn, Wakeup};
use kymo_model::*;
use rustc_hash::FxHashMap;

use crate::definition::Definition;
use crate::rows::{LongAllocation, LongTurn, WithFields};
use crate::zones::{Notes, Zone, encode_note};

/// What is added to each kind of id, and to times. Names are shared instead, so that a field has one key.
#[derive(Default)]
pub struct Renumbering {
    time: Time,
    tracks: u32,
    sites: u32,
    plots: u32,
    frame_sets: u32,
    locks: u32,
    pools: u32,
    code: u32,
    stacks: u32,
    names: Vec<NameId>,
    all_names: FxHashMap<String, NameId>,
}

impl Renumbering {
    /// Gets ready for a trace.
    pub(crate) fn start(&mut self, catalog: &Catalog, time: Time) {
        self.time = time;
        let shared = |(_, name): (NameId, &String)| {
            let next = NameId(self.all_names.len() as u32);
            *self.all_names.entry(name.clone()).or_insert(next)
        };
        self.names = catalog.names.iter().map(shared).collect();
    }

    /// Appends notes, with their ids moved.
    pub(crate) fn copy_notes(&self, notes: Notes<'_>, out: &mut Vec<u8>) {
        for mut note in notes.iter() {
            note.renumber(self);
            encode_note(out, note);
        }
    }

    /// Moves past a trace's ids.
    pub(crate) fn pass(&mut self, catalog: &Catalog) {
        self.tracks += catalog.tracks.next_id().0;
        self.sites += catalog.sites.next_id().0;
        self.plots += catalog.plots.next_id().0;
        self.frame_sets += catalog.frame_sets.next_id().0;
        self.locks += catalog.locks.next_id().0;
        self.pools += catalog.pools.next_id().0;
        self.code += catalog.code.next_id().0;
        self.stacks += catalog.stacks.next_id().0;
    }
}

pub trait Renumber {
    fn renumber(&mut self, by: &Renumbering);
}

macro_rules! ids {
    ($($id:ty: $offset:ident,)*) => {$(
        impl Renumber for $id {
            fn renumber(&mut self, by: &Renumbering) {
                self.0 = self.0.wrapping_add(by.$offset);
            }
        }
    )*};
}

ids! {
    TrackId: tracks,
    SiteId: sites,
    PlotId: plots,
    FrameSetId: frame_sets,
    LockId: locks,
    PoolId: pools,
    CodeId: code,
    StackId: stacks,
}

macro_rules! fields {
    ($($type:ty { $($field:tt),* })*) => {$(
        impl Renumber for $type {
            fn renumber(&mut self, _by: &Renumbering) {
                $(self.$field.renumber(_by);)*
            }
        }
    )*};
}

fields! {
    Span { start, end }
    Zone { start, end, site }
    Frame { set, start, end }
    FrameImage { set }
    PlotPoint { plot, time }
    Message { track, time, stack }
    Gap { track, start, end }
    LockHold { lock, track, asked, obtained, until, blocker, mark }
    MemoryCall { time, track, stack }
    Allocation { pool, allocated, freed }
    LongAllocation { 0 }
    Wakeup { time }
    CoreStay { span, wait_reason, wakeup }
    Sample { track, time, stack }
    HardwareSample { counter, time, code }
    Turn { left, wait_reason, ready, running }
    LongTurn { 0 }
    Event { track, time, site, category }
    ZoneId { track }
    (ZoneId, Time) { 0, 1 }
    Flow { from, to }
    Collection { track, span, reason }
    Pause { track, span, kind }
    Blob {}
    Track { lane_of }
    Lock { site }
    Call { code, caller }
    Crash { track, time, stack }
    Anomaly { first_time, first_track }
}

impl Renumber for Time {
    fn renumber(&mut self, by: &Renumbering) {
        *self = self.saturating_add(by.time);
    }
}

impl Renumber for NameId {
    fn renumber(&mut self, by: &Renumbering) {
        *self = by.names.get(self.0 as usize).copied().unwrap_or(NameId(u32::MAX));
    }
}

impl<T: Renumber> Renumber for Option<T> {
    fn renumber(&mut self, by: &Renumbering) {
        self.iter_mut().for_each(|value| value.renumber(by));
    }
}

impl<A: Renumber, B: Renumber> Renumber for (&mut A, &mut B) {
    fn renumber(&mut self, by: &Renumbering) {
        self.0.renumber(by);
        self.1.renumber(by);
    }
}

impl<T: Renumber> Renumber for WithFields<T> {
    fn renumber(&mut self, by: &Renumbering) {
        self.row.renumber(by);
        by.copy_notes(Notes::new(&std::mem::take(&mut self.fields)), &mut self.fields);
    }
}

impl Renumber for Note<'_> {
    fn renumber(&mut self, by: &Renumbering) {
        match self {
            Note::Field(key, _) => key.renumber(by),
            Note::Stack(stack) => stack.renumber(by),
            Note::Submitted(track, time) => (track, time).renumber(by),
            Note::Text(_) | Note::Label(_) | Note::Colour(_) => {}
        }
    }
}

impl Renumber for Definition {
    fn renumber(&mut self, by: &Renumbering) {
        use Definition::*;
        match self {
            Site(id, _) => id.renumber(by),
            Track(id, track) => (id, track).renumber(by),
            Name(id, _) => id.renumber(by),
            Plot(id, _) => id.renumber(by),
            FrameSet(id, _) => id.renumber(by),
            Lock(id, lock) => (id, lock).renumber(by),
            Pool(id, _) => id.renumber(by),
            Code(id, _) => id.renumber(by),
            Stack(id, call) => (id, call).renumber(by),
            Label { time, name, .. } => (time, name).renumber(by),
            FrameTrack(set, track) => (set, track).renumber(by),
            Crash(crash) => crash.renumber(by),
            Anomaly(anomaly) => anomaly.renumber(by),
            OpenLocks(holds) => holds.iter_mut().for_each(|hold| hold.renumber(by)),
            Origin(unix_ns) => *unix_ns = unix_ns.saturating_sub(by.time),
            Process(..) | Property(..) | Ending(_) | OsThread(..) | Cpu(..) | Parameter(..) | Image(_) => {}
        }
    }
}
