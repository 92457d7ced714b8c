use std::sync::atomic::AtomicU64;

use kymo_model::{AnomalyKind, Ending, Sink, Time};
use kymo_ring::site::{TABLE_WORDS, Table};
use kymo_ring::stream::Item;
use kymo_ring::{Fate, Loss, Owner};

use crate::ring::{Decoder, Timebase};

/// A table has a hole only where a block was damaged, and each takes memory that the stream has not paid for.
const MOST_SKIPPED_WORDS: u64 = 8 * TABLE_WORDS as u64;

/// Reports that a program lost something, `count` times.
pub fn report_loss(loss: Loss, count: u64, sink: &mut impl Sink) {
    let (kind, subject) = match loss {
        Loss::Overwritten => (AnomalyKind::LostEvents, "chunks of the ring that were overwritten"),
        Loss::NoChunk => (AnomalyKind::LostEvents, "events that found every chunk in use"),
        Loss::Reentered => (AnomalyKind::ReenteredProfiler, ""),
    };
    // Capped, so that a damaged count cannot overflow the sum.
    if let count @ 1.. = count.min(u32::MAX.into()) {
        sink.anomaly(kind, subject, count, None);
    }
}

/// The reason of a program's crash, unless it survived that, as it may a panic.
pub fn crash_if_fatal(decoder: &Decoder, fate: Fate) -> Option<String> {
    /// Rust's status after a panic.
    const PANICKED: i32 = 101;
    /// SIGHUP, SIGINT and SIGTERM, which come from outside.
    const REQUESTS_TO_END: [i32; 3] = [1, 2, 15];
    decoder.crash().filter(|_| match fate {
        Fate::Unknown => false,
        Fate::Exited(status) => status == Some(PANICKED),
        Fate::Signalled(signal) => !REQUESTS_TO_END.contains(&signal),
    })
}

/// One process of a stream.
pub(super) struct Member {
    pid: u64,
    owns_threads: bool,
    pub decoder: Decoder,
    timebase: Timebase,
    table: Vec<AtomicU64>,
    /// Its latest mark.
    time: Time,
    fate: Fate,
    is_snapshot: bool,
}

impl Member {
    pub fn new(owner: Owner, origin_ns: u64, owns_threads: bool, sink: &mut impl Sink) -> Member {
        sink.name_process(owner.pid, &owner.name.text());
        let timebase = Timebase::new(owner.clock, owner.started, origin_ns);
        Member {
            pid: owner.pid,
            owns_threads,
            decoder: Decoder::new(owner.pid, owns_threads),
            time: timebase.time_at(owner.started.ns),
            timebase,
            table: Vec::new(),
            fate: Fate::Unknown,
            is_snapshot: false,
        }
    }

    pub fn owns_threads_of(&self, pid: u64) -> bool {
        self.owns_threads && self.pid == pid
    }

    /// `skipped_words` counts the holes in all members' tables.
    pub fn take(&mut self, item: Item<'_>, skipped_words: &mut u64, sink: &mut impl Sink) {
        let seconds = |ticks| self.timebase.time_of(ticks) as f64 / 1e9;
        match item {
            Item::Hello(..) => {}
            Item::Table(index, words) => {
                let end = index.saturating_add(words.len() as u64);
                let hole = index.saturating_sub(self.table.len().max(Table::FIRST as usize) as u64);
                if end > TABLE_WORDS as u64 || *skipped_words + hole > MOST_SKIPPED_WORDS {
                    return sink.anomaly(AnomalyKind::MalformedData, "a ring's table", 1, None);
                }
                *skipped_words += hole;
                self.table.resize_with(self.table.len().max(end as usize), AtomicU64::default);
                self.table[index as usize..].iter_mut().zip(words).for_each(|(slot, &word)| *slot = word.into());
            }
            Item::Reading(reading) => self.timebase.observe(reading),
            Item::Batch(batch) => self.decoder.decode(&batch, Table(&self.table), &self.timebase, sink),
            Item::CaughtUp(ns) => {
                self.time = self.time.max(self.timebase.time_at(ns));
                self.decoder.caught_up_to(self.time, sink);
            }
            Item::Lost(loss, count) => report_loss(loss, count, sink),
            Item::Wrapped(ticks) => {
                self.decoder.trust_memory_from(self.timebase.time_of(ticks));
                sink.property("overwritten", &format!("events before {:.6} s", seconds(ticks)));
                sink.anomaly(AnomalyKind::LostEvents, "the flight recorder had overwritten older events", 1, None);
            }
            Item::Fate(fate) => self.fate = fate,
            Item::Snapshot(ticks, reason) => {
                sink.property("snapshot", &format!("{}, at {:.6} s", reason.text(), seconds(ticks)));
                self.is_snapshot = true;
            }
        }
    }

    /// Says how it ended, if it told.
    pub fn finish(self, sink: &mut impl Sink) -> Option<Ending> {
        let crash = crash_if_fatal(&self.decoder, self.fate);
        self.decoder.finish(self.time, sink);
        crash.map(Ending::Crashed).or(match self.fate {
            Fate::Unknown => self.is_snapshot.then_some(Ending::Stopped),
            Fate::Exited(status) => Some(Ending::Exited(status)),
            Fate::Signalled(signal) => Some(Ending::Signalled(signal)),
        })
    }
}
