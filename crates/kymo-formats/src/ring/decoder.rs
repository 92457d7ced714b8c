use std::collections::VecDeque;

use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Sink, Span, Time, Track, TrackId};
use kymo_ring::site::Table;
use kymo_ring::word::{self, Edge, FIRST_INLINE_SITE, Record};
use kymo_ring::{Batch, ChunkHead};
use rustc_hash::FxHashMap;

use super::Timebase;
use super::entries;
use super::record::{Context, Process};
use super::step::What;
use super::thread::Thread;

/// A track stays open for this long after its thread says that it is exiting, for the destructors that run later.
const EXIT_GRACE: Time = 1_000_000_000;
/// More live threads than this come only from a damaged ring, or from a long loss of their exits.
const MAX_THREADS: usize = 1 << 16;
/// The most that all threads together hold of half-sent payloads and inline sites.
const MAX_HELD_BYTES: usize = 64 << 20;

/// Decodes one ring.
pub struct Decoder {
    process: Process,
    owns_threads: bool,
    threads: FxHashMap<u64, Thread>,
    /// The id and serial of each thread that said it was exiting, with the time, oldest first.
    exits: VecDeque<(u64, u64, Time)>,
    held_bytes: usize,
    /// When the chunks of the last few batches were claimed.
    claims: [Time; 4],
}

impl Decoder {
    /// A decoder for a ring of process `pid`.
    ///
    /// A process has a ring for each copy of the `kymo` crate in it, and two rings' events are in no common order.
    /// So only one decoder at a time `owns_threads`, and any other makes tracks of its own.
    pub fn new(pid: u64, owns_threads: bool) -> Decoder {
        Decoder {
            process: Process::new(pid),
            owns_threads,
            threads: FxHashMap::default(),
            exits: VecDeque::new(),
            held_bytes: 0,
            claims: [0; 4],
        }
    }

    /// Has stacks resolved only from files whose build ids match, as befits a ring from another machine.
    pub fn require_build_ids(&mut self) {
        self.process.stacks.needs_build_ids = true;
    }

    /// States that some threads' events before `time` were overwritten. The allocations of the others are left out
    /// until then, or those whose frees were lost would look like leaks.
    pub fn trust_memory_from(&mut self, time: Time) {
        self.process.memory_since = time;
    }

    /// Decodes a batch. Batches come in the order in which their chunks were claimed.
    pub fn decode(&mut self, batch: &Batch<'_>, table: Table<'_>, timebase: &Timebase, sink: &mut impl Sink) {
        let ChunkHead { tid, serial, base, .. } = batch.head;
        if self.threads.get(&tid).is_some_and(|thread| thread.serial != serial) {
            self.end_thread(tid, sink);
        }
        if self.threads.len().max(self.exits.len()) >= MAX_THREADS {
            self.make_room(sink);
        }
        let (pid, owns_threads) = (self.process.pid, self.owns_threads);
        let new_thread = || Thread::new(new_track(pid, tid, owns_threads, sink), batch, timebase);
        let thread = self.threads.entry(tid).or_insert_with(new_thread);
        self.held_bytes -= thread.held_bytes();
        let fiber_after_loss = thread.enter(batch, timebase, sink);
        self.process.shared.identify(thread.track);
        self.process.controls.look_for_new(self.process.shared.space(), table, sink);
        let started = thread.segment.time(base, timebase);

        let mut context = Context { process: &mut self.process, thread, table, timebase, has_exited: false };
        if let Some(fiber) = fiber_after_loss {
            // A fiber's open zones may have ended during the loss, and a later end would then pass for theirs.
            let (before, lost) = (context.thread.fiber, Span::new(context.thread.time.min(started), started));
            before.inspect(|_| context.queue(What::Lost(lost)));
            context.switch_to(fiber, sink);
            if context.thread.fiber.is_some_and(|after| Some(after) != before) {
                context.advance(base);
                context.queue(What::Lost(Span::at(started)));
            }
        }
        if decode_words(&mut context, base, batch.words, sink).is_none() {
            context.thread.anomaly(AnomalyKind::MalformedData, "a chunk of a ring", sink);
        }
        if context.has_exited {
            self.exits.push_back((tid, serial, thread.time));
        }
        thread.payloads.shrink();
        if self.held_bytes + thread.held_bytes() > MAX_HELD_BYTES {
            thread.anomaly(AnomalyKind::TextTooLong, "all threads' unfinished text together", sink);
            thread.forget();
        }
        self.held_bytes += thread.held_bytes();
        self.end_exited(started, sink);

        // Later batches hold nothing from before this claim, unless its thread was preempted in the middle of it.
        // That does not happen to several claims in a row.
        self.claims.rotate_left(1);
        self.claims[0] = started;
        let Process { order, shared, .. } = &mut self.process;
        order.end_run();
        order.release(self.claims.into_iter().fold(started, Time::min), shared, sink);
    }

    /// States that every event published before `time` has been decoded.
    pub fn caught_up_to(&mut self, time: Time, sink: &mut impl Sink) {
        self.process.order.release(time, &mut self.process.shared, sink);
        self.end_exited(time, sink);
    }

    /// Why the program crashed, if it has said so.
    pub fn crash(&self) -> Option<String> {
        self.process.crash.clone()
    }

    /// Gives a parameter a new value, if it is this program's. The result is for [`Table::set_control`].
    pub fn set_parameter(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) -> Option<(u32, u64)> {
        self.process.controls.set(key, value, sink)
    }

    /// Ends the tracks of exited threads, given that every chunk claimed before `time` has been decoded.
    fn end_exited(&mut self, time: Time, sink: &mut impl Sink) {
        while let Some((tid, serial, since)) = self.exits.pop_front_if(|exit| exit.2 + EXIT_GRACE < time) {
            match self.threads.get(&tid).filter(|thread| thread.serial == serial) {
                Some(thread) if thread.time > since => self.exits.push_back((tid, serial, thread.time)),
                Some(_) => self.end_thread(tid, sink),
                None => {}
            }
        }
    }

    /// Ends every track: those of exited threads at their last event, and the rest at `time`.
    pub fn finish(mut self, time: Time, sink: &mut impl Sink) {
        self.caught_up_to(Time::MAX, sink);
        self.process.shared.finish(sink);
        self.process.bare_crashes.into_values().for_each(|crash| sink.crash(crash));
        for fiber in self.process.entries.fibers() {
            sink.end_track(fiber, time);
        }
        for thread in self.threads.into_values() {
            sink.end_track(thread.track, time.max(thread.time));
        }
    }

    /// Ends exited threads early or, if none has exited, every thread: its next chunk then starts a new track.
    #[cold]
    fn make_room(&mut self, sink: &mut impl Sink) {
        if self.exits.is_empty() {
            self.exits.extend(self.threads.iter().map(|(&tid, thread)| (tid, thread.serial, thread.time)));
        }
        self.end_exited(Time::MAX, sink);
    }

    fn end_thread(&mut self, tid: u64, sink: &mut impl Sink) {
        if let Some(thread) = self.threads.remove(&tid) {
            self.held_bytes -= thread.held_bytes();
            sink.end_track(thread.track, thread.time);
        }
    }
}

fn new_track(pid: u64, tid: u64, owns_threads: bool, sink: &mut impl Sink) -> TrackId {
    if owns_threads { sink.thread(pid, tid) } else { sink.add_track(Track { pid, tid: Some(tid), ..Track::default() }) }
}

/// Gives none if it met words that make no sense, and skipped the rest.
#[inline(never)]
fn decode_words(context: &mut Context<'_>, base: u64, mut words: &[u64], sink: &mut impl Sink) -> Option<()> {
    loop {
        let Some((&word, rest)) = words.split_first() else { return Some(()) };
        words = if word::is_record(word) {
            let (&head, rest) = words.split_first_chunk()?;
            let Some(record) = Record::unpack(head) else {
                words = Record::words_after(words)?;
                context.thread.anomaly(AnomalyKind::SkippedRecords, "records from a newer kymo crate", sink);
                continue;
            };
            let (piece, rest) = rest.split_at_checked(record.length.div_ceil(8))?;
            context.record(record, piece, sink)?;
            rest
        } else if context.thread.fiber.is_none()
            && let count @ 1.. = decode_known_edges(context, base, words, sink)
        {
            &words[count..]
        } else {
            decode_other_edge(context, base, Edge::unpack(word), sink);
            rest
        };
    }
}

/// The loop that nearly every word goes through. It stops at anything but a begin or an end of a known static site,
/// and says how far it got. It stands alone so that the sink's inlined code has the registers.
#[inline(never)]
fn decode_known_edges(context: &mut Context<'_>, base: u64, words: &[u64], sink: &mut impl Sink) -> usize {
    let Thread { track, mut segment, mut time, .. } = *context.thread;
    let (sites, timebase) = (&context.process.entries, context.timebase);
    let mut rest = words;
    while let [word, after @ ..] = rest
        && !word::is_record(*word)
        && let edge = Edge::unpack(*word)
        && let Some(site) = sites.known_site(edge.site)
    {
        time = segment.time(base.wrapping_add(edge.ticks), timebase);
        if edge.is_end {
            sink.end_site(track, time, site);
        } else {
            sink.begin(track, time, site);
        }
        rest = after;
    }
    // Even if the counter steps back, the thread's steps must stay in order.
    (context.thread.segment, context.thread.time) = (segment, time.max(context.thread.time));
    words.len() - rest.len()
}

#[inline(never)]
fn decode_other_edge(context: &mut Context<'_>, base: u64, edge: Edge, sink: &mut impl Sink) {
    let (track, time) = (context.thread.track, context.advance(base.wrapping_add(edge.ticks)));
    if context.thread.fiber.is_some() {
        // An inline site belongs to its thread, which the fiber may have left by the end.
        let site = context.noted_site(edge.site, sink);
        let what = match edge.is_end {
            true => What::End(site),
            false => {
                let site = site.or_else(|| context.thread.inline_sites.remove(&edge.site));
                What::Begin(site.unwrap_or_else(|| entries::unknown_site(sink)))
            }
        };
        return context.queue(what);
    }
    match (context.site(edge.site, sink), edge.is_end) {
        (Some(site), true) => sink.end_site(track, time, site),
        (None, true) => sink.end(track, time),
        (site, false) => {
            let site = site.unwrap_or_else(|| entries::unknown_site(sink));
            sink.begin(track, time, site);
        }
    }
    if edge.is_end && edge.site >= FIRST_INLINE_SITE {
        context.thread.inline_sites.remove(&edge.site);
    }
}
