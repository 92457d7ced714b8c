use kymo_model::zone::{MAX_DEPTH, MAX_TEXT_BYTES};
use kymo_model::{AnomalyKind, Sink, SiteId, Span, Time, TrackId};
use kymo_ring::word::{self, Depth, Record};
use kymo_ring::{Batch, ShortName};
use rustc_hash::FxHashMap;

use super::Timebase;
use super::timebase::Segment;

/// What is carried from one of a thread's batches to the next.
pub(super) struct Thread {
    pub track: TrackId,
    /// The track of the fiber that it is running.
    pub fiber: Option<TrackId>,
    pub serial: u64,
    pub segment: Segment,
    /// The time of its latest event.
    pub time: Time,
    /// The sites of its open zones that came inline.
    pub inline_sites: FxHashMap<u32, SiteId>,
    pub payloads: Payloads,
    name: ShortName,
    /// How many words it has written, if none were lost.
    position: u64,
}

impl Thread {
    pub fn new(track: TrackId, batch: &Batch<'_>, timebase: &Timebase) -> Thread {
        let mut segment = Segment::default();
        Thread {
            track,
            fiber: None,
            serial: batch.head.serial,
            time: segment.time(batch.head.base, timebase),
            segment,
            inline_sites: FxHashMap::default(),
            payloads: Payloads::default(),
            name: ShortName::default(),
            // A destructor that outlasted its thread's first track has lost nothing.
            position: if batch.head.exiting { batch.head.position } else { 0 },
        }
    }

    /// Reports what the batch's head says: a new name, a loss before it, a wait.
    /// After a loss, gives the name of the fiber that it is running, or 0.
    pub fn enter(&mut self, batch: &Batch<'_>, timebase: &Timebase, sink: &mut impl Sink) -> Option<u32> {
        let head = &batch.head;
        if head.name != self.name {
            self.name = head.name;
            sink.name_track(self.track, &head.name.text());
        }
        let position = head.position.wrapping_add(batch.offset as u64);
        let waiting_since = self.segment.time(head.base.saturating_sub(head.waited), timebase);
        let base = self.segment.time(head.base, timebase);
        let after_loss = (position != self.position).then(|| Depth::unpack(head.depth));
        if let Some(Depth { zones, .. }) = after_loss {
            self.forget();
            let depth = zones.min(MAX_DEPTH as u64) as usize;
            sink.lost(self.track, Span::new(self.time.min(base), base), depth);
        }
        if head.waited > 0 && batch.offset == 0 {
            sink.waited(self.track, Span::new(waiting_since, base));
        }
        self.position = position.wrapping_add(batch.words.len() as u64);
        after_loss.map(|depth| depth.fiber)
    }

    /// The track that its events are on.
    #[inline]
    pub fn current_track(&self) -> TrackId {
        self.fiber.unwrap_or(self.track)
    }

    /// Drops everything that later words might have completed.
    pub fn forget(&mut self) {
        (self.inline_sites, self.payloads) = Default::default();
    }

    /// About how much memory it holds beyond its own size.
    pub fn held_bytes(&self) -> usize {
        self.inline_sites.capacity() * 8 + self.payloads.bytes.capacity() + self.payloads.open.capacity() * 16
    }

    pub fn anomaly(&self, kind: AnomalyKind, subject: &str, sink: &mut impl Sink) {
        sink.anomaly(kind, subject, 1, Some((self.track, self.time)));
    }
}

/// Payloads that have come in part. They nest, because formatting one can send another.
#[derive(Default)]
pub(super) struct Payloads {
    bytes: Vec<u8>,
    /// Where each starts in `bytes`, and whether it was cut.
    open: Vec<(usize, bool)>,
    /// How much of `bytes` belongs to those: the rest is the last whole payload.
    open_bytes: usize,
}

impl Payloads {
    /// Adds a piece. If that completes a payload, gives it and says whether it was cut to the longest text allowed.
    /// A piece whose start was lost is passed over: the loss has been reported.
    pub fn add(&mut self, record: &Record, words: &[u64]) -> Option<(&[u8], bool)> {
        self.bytes.truncate(self.open_bytes);
        if record.first {
            self.open.push((self.bytes.len(), false));
        }
        let (start, is_cut) = self.open.last_mut()?;
        let room = MAX_TEXT_BYTES - (self.bytes.len() - *start);
        *is_cut |= record.length > room;
        word::append_bytes(words.iter().copied(), record.length.min(room), &mut self.bytes);
        self.open_bytes = self.bytes.len();
        let (start, is_cut) = self.open.pop_if(|_| record.last)?;
        self.open_bytes = start;
        Some((&self.bytes[start..], is_cut))
    }

    /// Gives back the memory of a long payload that is over.
    pub fn shrink(&mut self) {
        if self.open.is_empty() {
            self.bytes.clear();
            self.bytes.shrink_to(1024);
        }
    }
}
