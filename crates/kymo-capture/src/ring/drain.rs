use std::time::Instant;

use kymo_formats::ring::{Decoder, Timebase};
use kymo_model::{AnomalyKind, Sink, Time};
use kymo_ring::clock::{Clock, Reading};
use kymo_ring::directory::Attached;
use kymo_ring::{Loss, Owner, Reader};

/// The timebases that all rings share, so that all processes are on one clock.
pub(super) struct Clocks {
    origin_ns: u64,
    counter: Timebase,
    os: Timebase,
}

impl Clocks {
    pub fn start(origin: Reading) -> Clocks {
        Clocks { origin_ns: origin.ns, counter: Timebase::counter(origin), os: Timebase::os(origin) }
    }

    /// Makes everything that has been scanned convertible, and gives the time.
    pub fn observe(&mut self) -> Time {
        let reading = Reading::now();
        self.counter.observe(reading);
        reading.ns.saturating_sub(self.origin_ns) as Time
    }
}

/// One ring on its way into the sink.
pub(super) struct Drain {
    attached: Attached,
    owner: Owner,
    owns_threads: bool,
    reader: Reader,
    decoder: Decoder,
    /// Whether the program was gone before the last scan, which therefore saw everything.
    is_dead: bool,
    /// Whether the last scan found so much that a pause might fill the ring.
    is_filling: bool,
}

impl Drain {
    pub fn new(attached: Attached, others: &[Drain], sink: &mut impl Sink) -> Drain {
        let owner = attached.ring.owner();
        let owns_threads = !others.iter().any(|other| other.owns_threads && other.owner.pid == owner.pid);
        sink.name_process(owner.pid, &owner.name.text());
        let decoder = Decoder::new(owner.pid, owns_threads);
        Drain { attached, owner, owns_threads, reader: Reader::default(), decoder, is_dead: false, is_filling: false }
    }

    pub fn scan(&mut self) {
        self.is_dead = !self.attached.is_alive();
        self.reader.scan(&self.attached.ring);
    }

    /// Decodes what the scan at `scanned` found, until `deadline`.
    pub fn decode(&mut self, deadline: Option<Instant>, scanned: Time, clocks: &Clocks, sink: &mut impl Sink) {
        let ring = &self.attached.ring;
        let timebase = if self.owner.clock == Clock::Counter { &clocks.counter } else { &clocks.os };
        let freed_before = ring.freed();
        while let Some(batch) = self.reader.take(ring) {
            self.decoder.decode(&batch, ring.sites(), timebase, sink);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        self.is_filling = ring.freed().wrapping_sub(freed_before) > ring.chunk_count() as u64 / 8;
        if !self.has_unread() {
            self.decoder.caught_up_to(scanned, sink);
        }
        for loss in Loss::ALL {
            let (kind, subject) = match loss {
                Loss::Overwritten => (AnomalyKind::LostEvents, "chunks of the ring that were overwritten"),
                Loss::NoChunk => (AnomalyKind::LostEvents, "events that found every chunk in use"),
                Loss::Reentered => (AnomalyKind::ReenteredProfiler, ""),
            };
            // Capped, so that a damaged count cannot overflow the sum.
            if let count @ 1.. = ring.take_losses(loss).min(u32::MAX.into()) {
                sink.anomaly(kind, subject, count, None);
            }
        }
    }

    pub fn has_unread(&self) -> bool {
        self.reader.has_unread()
    }

    pub fn is_busy(&self) -> bool {
        self.has_unread() || self.is_filling
    }

    pub fn is_over(&self) -> bool {
        self.is_dead && !self.has_unread()
    }

    pub fn finish(self, time: Time, sink: &mut impl Sink) {
        self.decoder.finish(time, sink);
    }
}
