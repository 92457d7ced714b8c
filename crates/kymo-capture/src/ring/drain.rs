use std::time::Instant;

use kymo_formats::ring::{Decoder, Timebase};
use kymo_formats::stream;
use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Sink, Time};
use kymo_ring::clock::{Clock, Reading};
use kymo_ring::directory::Attached;
use kymo_ring::{Fate, Loss, Owner, Reader, Ring};

/// The timebases that all rings share, so that all processes are on one clock.
pub(super) struct Clocks {
    counter: Timebase,
    os: Timebase,
}

impl Clocks {
    /// With the `oldest` of the rings that were there before `origin`, they reach back over its past.
    pub fn start(origin: Reading, oldest: Option<&Ring>) -> Clocks {
        let first = oldest.map_or(origin, |ring| ring.owner().started);
        let [mut counter, os] = [Clock::Counter, Clock::Os].map(|clock| Timebase::new(clock, first, origin.ns));
        oldest.into_iter().flat_map(Ring::readings).for_each(|reading| counter.observe(reading));
        Clocks { counter, os }
    }

    pub fn now(&self) -> Time {
        self.os.time_at(kymo_ring::os::now())
    }

    /// Makes everything that has been scanned convertible.
    pub fn observe(&mut self) {
        self.counter.observe(Reading::now());
    }
}

/// One ring on its way into the sink.
pub(super) struct Drain {
    attached: Attached,
    owner: Owner,
    owns_threads: bool,
    reader: Reader,
    decoder: Decoder,
    /// How many of each loss have been reported.
    losses: [u64; Loss::ALL.len()],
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
        let reader = if attached.is_flight_recorder() { Reader::peeking() } else { Reader::default() };
        Drain {
            attached,
            owner,
            owns_threads,
            reader,
            decoder,
            losses: Default::default(),
            is_dead: false,
            is_filling: false,
        }
    }

    pub fn scan(&mut self) {
        // A forked child keeps its parent's seat taken.
        let has_left = self.attached.is_flight_recorder() && matches!(self.attached.ring.fate(), Fate::Exited(_));
        self.is_dead = has_left || !self.attached.is_alive();
        self.reader.scan(&self.attached.ring);
    }

    /// Decodes what the scan that began at `scanned` found, until `deadline`.
    pub fn decode(&mut self, deadline: Option<Instant>, scanned: Time, clocks: &Clocks, sink: &mut impl Sink) {
        let ring = &self.attached.ring;
        let timebase = if self.owner.clock == Clock::Counter { &clocks.counter } else { &clocks.os };
        let mut batches = 0;
        // A copy of a truncated chunk is partly zeros, which would pass for events.
        while let Some(batch) = self.reader.take(ring).filter(|_| !ring.is_truncated()) {
            self.decoder.decode(&batch, ring.sites(), timebase, sink);
            batches += 1;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        self.is_filling = batches > ring.chunk_count() / 8;
        if self.attached.is_flight_recorder() {
            self.reader.release(ring);
        }
        if ring.is_truncated() {
            self.is_dead = true;
            self.reader = Reader::peeking();
            return sink.anomaly(AnomalyKind::LostEvents, "all that came after a ring's file was truncated", 1, None);
        }
        if !self.has_unread() {
            self.decoder.caught_up_to(scanned, sink);
        }
        for (loss, reported) in Loss::ALL.into_iter().zip(&mut self.losses) {
            let count = ring.losses(loss);
            stream::report_loss(loss, count.wrapping_sub(std::mem::replace(reported, count)), sink);
        }
    }

    pub fn set_parameter(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) {
        if let Some((entry, value)) = self.decoder.set_parameter(key, value, sink) {
            self.attached.ring.sites().set_control(entry, value);
        }
    }

    /// Why its program crashed, if it has.
    pub fn crash(&self) -> Option<String> {
        stream::crash_if_fatal(&self.decoder, self.attached.ring.fate())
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
