//! Whose events these are: the current thread, the fiber that it runs, and the running clocks.

use kymo_model::{Sink, StackId, Time, Track, TrackId, TrackKind};
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::event::Queue;
use super::meaning::lossy;
use super::queries::Queries;

#[derive(Clone, Copy, Default)]
pub(super) struct Thread {
    /// Made on first use, so that the client's own threads get none.
    track: Option<TrackId>,
    pub fiber: Option<TrackId>,
    /// Which zone its next zone event is about. Other threads' events can come in between.
    pub zone_id: Option<u32>,
    /// The stack for its next event that has one.
    stack: Option<StackId>,
}

pub(super) struct Tracks {
    pub pid: u64,
    pub clock: Clock,
    /// The ticks of the current thread's latest event; 0 before its first.
    pub ticks: i64,
    /// The same for the serial queue, which all threads share.
    serial_ticks: i64,
    serial_stack: Option<StackId>,
    /// The same for samples and context switches.
    system_ticks: i64,
    /// The thread that an event named last, and its track.
    named_last: Option<(u32, TrackId)>,
    pub current: Thread,
    pub tid: u32,
    /// The current thread's entry is out of date.
    threads: FxHashMap<u32, Thread>,
    /// By the address of their name, which is their identity in the program.
    fibers: FxHashMap<u64, TrackId>,
    /// It lags behind the running clocks.
    latest: Time,
}

impl Tracks {
    pub fn new(pid: u64, clock: Clock) -> Tracks {
        Tracks {
            pid,
            clock,
            ticks: 0,
            serial_ticks: 0,
            serial_stack: None,
            system_ticks: 0,
            named_last: None,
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

    /// Moves the clock of a queue by `step` ticks, and reads it.
    #[inline]
    pub fn advance_in(&mut self, queue: Queue, step: i64) -> Time {
        if queue == Queue::Thread {
            return self.advance(step);
        }
        self.serial_ticks = self.serial_ticks.wrapping_add(step);
        self.clock.time(self.serial_ticks)
    }

    /// Moves the clock of samples and context switches by `step` ticks, and gives its ticks.
    pub fn advance_system(&mut self, step: i64) -> i64 {
        self.system_ticks = self.system_ticks.wrapping_add(step);
        self.system_ticks
    }

    /// The stack for the next event in a queue that has one.
    #[inline]
    pub fn stack(&mut self, queue: Queue) -> &mut Option<StackId> {
        match queue {
            Queue::Thread => &mut self.current.stack,
            Queue::Serial => &mut self.serial_stack,
        }
    }

    /// The latest moment at which the program is known to have run.
    pub fn latest(&mut self) -> Time {
        for ticks in [self.ticks, self.serial_ticks].into_iter().filter(|&ticks| ticks != 0) {
            self.absolute(ticks);
        }
        self.latest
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
        self.latest();
        self.threads.insert(self.tid, self.current);
        self.current = self.threads.get(&tid).copied().unwrap_or_default();
        self.tid = tid;
        self.ticks = 0;
    }

    /// The track for the current thread's zones and messages.
    #[inline]
    pub fn track(&mut self, queries: &mut Queries, sink: &mut impl Sink) -> TrackId {
        self.current.fiber.or(self.current.track).unwrap_or_else(|| self.look_up(self.tid, queries, sink))
    }

    /// The track of a thread that an event names.
    #[inline]
    pub fn of_thread(&mut self, tid: u32, queries: &mut Queries, sink: &mut impl Sink) -> TrackId {
        match self.named_last {
            Some((last, track)) if last == tid => track,
            _ => self.look_up(tid, queries, sink),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, tid: u32, queries: &mut Queries, sink: &mut impl Sink) -> TrackId {
        let thread = if tid == self.tid { &mut self.current } else { self.threads.entry(tid).or_default() };
        let track = *thread.track.get_or_insert_with(|| {
            queries.ask_thread_name(tid);
            sink.thread(self.pid, tid.into())
        });
        self.named_last = Some((tid, track));
        track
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
            queries.ask_thread_name(tid);
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) {
        self.switch_to(0);
        for track in self.threads.values().filter_map(|thread| thread.track).chain(self.fibers.into_values()) {
            sink.end_track(track, self.latest);
        }
    }
}
