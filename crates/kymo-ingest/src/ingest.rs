use std::io;
use std::path::Path;

use kymo_model::code::Unresolved;
use kymo_model::zone::MAX_DEPTH;
use kymo_model::{Anomaly, AnomalyKind, Ending, Site, SiteId, Span, TIME_LIMIT, Time, TrackId};
use kymo_store::{Definition, Row, Tuning, Writer};

use crate::anomalies::Anomalies;
use crate::flows::Flows;
use crate::frames::Frames;
use crate::identities::Identities;
use crate::images::Images;
use crate::lanes::Lanes;
use crate::locks::Locks;
use crate::memory::Heap;
use crate::names::Names;
use crate::nesting::Nesting;
use crate::sched::Scheduler;
use crate::spans::Spans;
use crate::stacks::Stacks;

/// All tracks together buffer at most this many pages' worth, however many tracks there are.
const BUFFERED_PAGES: usize = 48;
/// One number can claim any depth after a loss. Each loss earns this many partial zones, and a few deep ones' are saved.
const PARTIAL_ZONES_A_LOSS: usize = 256;
const MOST_SAVED_PARTIAL_ZONES: usize = 4 * MAX_DEPTH;

/// How far a trace has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The zones that have begun.
    pub zones: u64,
    /// The frames of all sets.
    pub frames: u64,
    /// The events of all other kinds.
    pub other_events: u64,
    /// Every occurrence of every anomaly.
    pub anomalies: u64,
    /// The size of the file.
    pub bytes: u64,
}

/// What a finished trace came to.
#[derive(Clone, Debug)]
pub struct Summary {
    /// How much it holds.
    pub totals: Progress,
    /// What was dropped, repaired or guessed.
    pub anomalies: Vec<Anomaly>,
}

/// Writes a `.kymo` file from the calls of the [`Sink`](kymo_model::Sink) trait.
pub struct Ingest {
    pub(crate) writer: Writer,
    pub(crate) names: Names,
    pub(crate) identities: Identities,
    pub(crate) frames: Frames,
    pub(crate) anomalies: Anomalies,
    pub(crate) tracks: Vec<Nesting>,
    pub(crate) lanes: Lanes,
    pub(crate) spans: Spans,
    pub(crate) flows: Flows,
    pub(crate) images: Images,
    pub(crate) stacks: Stacks,
    pub(crate) locks: Locks,
    pub(crate) heaps: Vec<Heap>,
    pub(crate) scheduler: Scheduler,
    pub(crate) other_events: u64,
    pub(crate) has_origin: bool,
    /// The tracks that have buffers, so that a flush need not visit the others.
    active: Vec<TrackId>,
    buffered_zones: usize,
    buffered_note_bytes: usize,
    spare_partial_zones: usize,
    latest: Time,
}

impl Ingest {
    /// Creates a trace, at a path where no file is yet.
    pub fn create(path: &Path) -> io::Result<Ingest> {
        Ingest::create_tuned(path, Tuning::default())
    }

    /// The same, with other sizes of page and node.
    pub fn create_tuned(path: &Path, tuning: Tuning) -> io::Result<Ingest> {
        Ok(Ingest {
            writer: Writer::create(path, tuning)?,
            names: Names::default(),
            identities: Identities::default(),
            frames: Frames::default(),
            anomalies: Anomalies::default(),
            tracks: Vec::new(),
            lanes: Lanes::default(),
            spans: Spans::default(),
            flows: Flows::default(),
            images: Images::default(),
            stacks: Stacks::default(),
            locks: Locks::default(),
            heaps: Vec::new(),
            scheduler: Scheduler::default(),
            other_events: 0,
            has_origin: false,
            active: Vec::new(),
            buffered_zones: 0,
            buffered_note_bytes: 0,
            spare_partial_zones: MOST_SAVED_PARTIAL_ZONES,
            latest: 1 - TIME_LIMIT,
        })
    }

    /// States why the recording stopped.
    pub fn set_ending(&mut self, ending: Ending) {
        self.writer.define(Definition::Ending(ending));
    }

    /// The native code that has been mentioned since the last call.
    pub fn take_unresolved(&mut self) -> Vec<Unresolved> {
        std::mem::take(&mut self.images.unresolved)
    }

    /// How far the trace has come.
    pub fn progress(&self) -> Progress {
        Progress {
            zones: self.tracks.iter().map(Nesting::zones_begun).sum(),
            frames: self.frames.count(),
            other_events: self.other_events,
            anomalies: self.anomalies.all().fold(0, |sum, anomaly| sum.saturating_add(anomaly.count)),
            bytes: self.writer.bytes(),
        }
    }

    /// Puts everything so far in the file, where a live view and a crash find it.
    pub fn flush(&mut self) -> io::Result<()> {
        self.store_waiting();
        self.locks.list_lasting(self.latest, &mut self.writer);
        self.frames.store_all_but(0, &mut self.writer, &mut self.anomalies);
        self.anomalies.store_changes(&mut self.writer);
        self.writer.flush()
    }

    /// Ends the trace. Zones that are still open become unfinished.
    pub fn finish(mut self) -> io::Result<Summary> {
        self.store_waiting();
        self.locks.finish(self.latest, &mut self.writer, &mut self.anomalies);
        self.scheduler.finish(self.latest, &mut self.writer);
        for track in (0..self.tracks.len() as u32).map(TrackId) {
            self.abandon_zones(track, self.latest);
        }
        self.hand_over_all();
        self.frames.finish(&mut self.writer, &mut self.anomalies);
        self.anomalies.store_changes(&mut self.writer);
        let totals = self.progress();
        let anomalies = self.anomalies.all().cloned().collect();
        Ok(Summary { totals: Progress { bytes: self.writer.finish()?, ..totals }, anomalies })
    }

    fn store_waiting(&mut self) {
        self.place_intervals();
        self.hand_over_all();
        self.heaps.iter_mut().for_each(|heap| heap.flush(&mut self.writer));
    }

    /// Stores one event's row.
    pub(crate) fn push(&mut self, row: impl Row) {
        self.other_events += 1;
        self.writer.push(row);
    }

    /// Whether something that is of no use in part can be stored. If not, that is counted.
    pub(crate) fn is_short_enough(&mut self, bytes: &[u8], subject: &str) -> bool {
        let is_short = bytes.len() <= kymo_model::zone::MAX_TEXT_BYTES;
        self.anomalies.add(AnomalyKind::TextTooLong, subject, (!is_short).into(), None, None);
        is_short
    }

    fn hand_over_all(&mut self) {
        self.active.sort_unstable();
        for track in self.active.drain(..) {
            let nesting = &mut self.tracks[track.0 as usize];
            self.latest = self.latest.max(nesting.last_time);
            nesting.hand_over(&mut self.writer);
            nesting.release();
        }
        (self.buffered_zones, self.buffered_note_bytes) = (0, 0);
    }

    /// Leaves the track active and with room for a zone, and all buffers within their bounds.
    #[inline]
    fn make_room(&mut self, track: TrackId) -> &mut Nesting {
        let &Tuning { page_rows, page_text_bytes, .. } = self.writer.tuning();
        if self.buffered_zones >= BUFFERED_PAGES * page_rows || self.buffered_note_bytes >= 16 * page_text_bytes {
            self.hand_over_all();
        }
        let nesting = &mut self.tracks[track.0 as usize];
        if nesting.buffered_zones() >= page_rows || nesting.buffered_note_bytes() >= page_text_bytes {
            self.buffered_note_bytes = self.buffered_note_bytes.saturating_sub(nesting.buffered_note_bytes());
            nesting.hand_over(&mut self.writer);
        }
        if !nesting.is_active() {
            self.active.push(track);
        }
        if !nesting.has_room() {
            self.buffered_zones += nesting.grow(page_rows);
        }
        nesting
    }

    /// A time that can be stored. For anything but a zone's begin or end, which must also be [in order](Self::in_order).
    #[inline]
    pub(crate) fn in_range(&mut self, time: Time, track: Option<TrackId>) -> Time {
        if time.unsigned_abs() < TIME_LIMIT.unsigned_abs() {
            self.latest = self.latest.max(time);
            return time;
        }
        self.replace_time(track)
    }

    #[cold]
    fn replace_time(&mut self, track: Option<TrackId>) -> Time {
        let latest =
            self.active.iter().map(|track| self.tracks[track.0 as usize].last_time).fold(self.latest, Time::max);
        let replacement = if latest == 1 - TIME_LIMIT { 0 } else { latest };
        self.anomalies.add(AnomalyKind::TimeOutOfRange, "", 1, track, Some(replacement));
        replacement
    }

    pub(crate) fn span_in_range(&mut self, span: Span, track: Option<TrackId>) -> Span {
        let (start, end) = (self.in_range(span.start, track), self.in_range(span.end, track));
        Span::new(start, end.max(start))
    }

    fn in_order(&mut self, track: TrackId, time: Time) -> Time {
        let (time, last_time) = (self.in_range(time, Some(track)), self.tracks[track.0 as usize].last_time);
        if time < last_time {
            self.anomalies.on_track(AnomalyKind::ClockWentBack, track, last_time);
        }
        time.max(last_time)
    }

    #[cold]
    pub(crate) fn begin_slowly(&mut self, track: TrackId, time: Time, site: SiteId) {
        let time = self.in_order(track, time);
        let nesting = self.make_room(track);
        if nesting.is_too_deep() {
            // With every open zone carried, the end of the dropped one takes the slow path too.
            nesting.carry();
            nesting.dropped_depth += 1;
            self.anomalies.on_track(AnomalyKind::TooDeep, track, time);
        } else {
            nesting.begin(time, site);
        }
    }

    #[inline(never)]
    pub(crate) fn end_slowly(&mut self, track: TrackId, time: Time, site: Option<SiteId>) {
        let nesting = self.make_room(track);
        if nesting.dropped_depth > 0 {
            nesting.dropped_depth -= 1;
            return;
        }
        let Some(level) = nesting.find(site) else {
            let time = self.in_range(time, Some(track));
            return self.anomalies.on_track(AnomalyKind::UnmatchedEnd, track, time);
        };
        let time = self.in_order(track, time);
        let nesting = &mut self.tracks[track.0 as usize];
        if level + 1 < nesting.open_count() {
            self.anomalies.on_track(AnomalyKind::MisnestedEnd, track, time);
        }
        let note_bytes = nesting.buffered_note_bytes();
        nesting.end(level, time, site);
        self.buffered_note_bytes += nesting.buffered_note_bytes() - note_bytes;
    }

    #[inline]
    pub(crate) fn annotate_zone(&mut self, track: TrackId, site: Option<SiteId>, encode: impl FnOnce(&mut Vec<u8>)) {
        let nesting = &mut self.tracks[track.0 as usize];
        let fault = match nesting.find(site).filter(|_| nesting.dropped_depth == 0) {
            Some(level) => match nesting.annotate(level, encode) {
                true => return,
                false => AnomalyKind::TextTooLong,
            },
            None if nesting.dropped_depth > 0 => return,
            None => AnomalyKind::NoteWithoutZone,
        };
        self.anomalies.add(fault, "", 1, Some(track), Some(nesting.last_time).filter(|_| nesting.zones_begun() > 0));
    }

    /// Ends the track's open zones as unfinished.
    pub(crate) fn abandon_zones(&mut self, track: TrackId, time: Time) {
        let count = self.tracks[track.0 as usize].open_count() as u64;
        if count > 0 {
            let nesting = self.make_room(track);
            let time = time.max(nesting.last_time);
            nesting.abandon_all(time);
            self.anomalies.add(AnomalyKind::UnfinishedZone, "", count, Some(track), Some(time));
        }
    }

    /// Opens zones whose begins were lost. Each learns its site from its end.
    pub(crate) fn resume_zones(&mut self, track: TrackId, time: Time, claimed: usize) {
        let spare = (self.spare_partial_zones + PARTIAL_ZONES_A_LOSS).min(MOST_SAVED_PARTIAL_ZONES);
        let depth = if claimed.min(MAX_DEPTH) <= spare { claimed } else { spare };
        self.spare_partial_zones = spare - depth.min(MAX_DEPTH);
        if depth < claimed {
            self.anomalies.add(AnomalyKind::TooDeep, "after many losses", 1, Some(track), Some(time));
        }
        if depth > 0 {
            let time = time.max(self.tracks[track.0 as usize].last_time);
            let site = self.names.site(&mut self.writer, &Site { name: "(unknown)".into(), ..Site::default() });
            let kept = depth.min(MAX_DEPTH);
            (0..kept).for_each(|_| self.begin_slowly(track, time, site));
            let nesting = &mut self.tracks[track.0 as usize];
            nesting.mark_all_partial();
            nesting.dropped_depth = (depth - kept) as u64;
            self.anomalies.add(AnomalyKind::PartialZone, "", kept as u64, Some(track), Some(time));
        }
    }
}
