//! Whose events these are: the current thread, its running clock, and the fiber that it runs.

use kymo_model::{Sink, Time, Track, TrackId, TrackKind};
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::event::lossy;
use super::queries::{Queries, Question};

#[derive(Clone, Copy, Default)]
pub(super) struct Thread {
    /// Made on first use, so that the client's own threads get none.
    track: Option<TrackId>,
    pub fiber: Option<TrackId>,
    /// Which zone its next zone event is about. Other threads' events can come in between.
    pub zone_id: Option<u32>,
}

pub(super) struct Tracks {
    pub pid: u64,
    pub clock: Clock,
    /// The ticks of the current thread's latest event; 0 before its first.
    pub ticks: i64,
    pub current: Thread,
    tid: u32,
    /// The current thread's entry is out of date.
    threads: FxHashMap<u32, Thread>,
    /// By the address of their name, which is their identity in the program.
    fibers: FxHashMap<u64, TrackId>,
    /// The latest moment at which the program is known to have run.
    latest: Time,
}

impl Tracks {
    pub fn new(pid: u64, clock: Clock) -> Tracks {
        Tracks {
            pid,
            clock,
            ticks: 0,
            current: Thread::default(),
            tid: 0,
            threads: FxHashMap::default(),
            fibers: FxHashMap::default(),
            latest: 0,
        }
    }

    /// Moves the current thread's clock by `step` ticks, and reads it.
    #[inline]
    pub fn advance(&mut self, step: i64) -> Time {
        self.ticks = self.ticks.wrapping_add(step);
        self.clock.time(self.ticks)
    }

    /// The time of an event that carries a whole reading of the counter.
    pub fn absolute(&mut self, ticks: i64) -> Time {
        let time = self.clock.time(ticks);
        self.latest = self.latest.max(time);
        time
    }

    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    pub fn switch_to(&mut self, tid: u32) {
        if self.ticks != 0 {
            self.absolute(self.ticks);
        }
        self.threads.insert(self.tid, self.current);
        self.current = self.threads.get(&tid).copied().unwrap_or_default();
        self.tid = tid;
        self.ticks = 0;
    }

    /// The track for the current thread's zones and messages.
    #[inline]
    pub fn track(&mut self, queries: &mut Queries, sink: &mut impl Sink) -> TrackId {
        self.current.fiber.unwrap_or_else(|| {
            *self.current.track.get_or_insert_with(|| {
                queries.ask(Question::ThreadName(self.tid));
                sink.thread(self.pid, self.tid.into())
            })
        })
    }

    /// Runs a fiber on the current thread. Gives its track if that is new, and still needs its name.
    pub fn enter_fiber(&mut self, name_address: u64, sink: &mut impl Sink) -> Option<TrackId> {
        let mut added = None;
        self.current.fiber = Some(*self.fibers.entry(name_address).or_insert_with(|| {
            *added.insert(sink.add_track(Track { kind: TrackKind::Fiber, pid: self.pid, ..Track::default() }))
        }));
        added
    }

    pub fn name_thread(&self, tid: u32, name: &[u8], sink: &mut impl Sink) {
        let thread = if tid == self.tid { Some(&self.current) } else { self.threads.get(&tid) };
        // For a thread that has exited unnamed, the client makes a name of its id.
        if let Some(track) = thread.and_then(|thread| thread.track)
            && name != tid.to_string().as_bytes()
        {
            sink.name_track(track, &lossy(name));
        }
    }

    /// Asks for every thread's name again: one can be named after its first event, and the client doesn't say so.
    pub fn ask_names(&mut self, queries: &mut Queries) {
        self.threads.insert(self.tid, self.current);
        for (&tid, _) in self.threads.iter().filter(|(_, thread)| thread.track.is_some()) {
            queries.ask(Question::ThreadName(tid));
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) {
        self.switch_to(0);
        for track in self.threads.values().filter_map(|thread| thread.track).chain(self.fibers.into_values()) {
            sink.end_track(track, self.latest);
        }
    }
}
