//! A thread's zones. Most come in batches, which the thread holds back until one is full or its outermost scope ends.
//! Scopes with fields come at once, between markers, so they wait here for the batch that surrounds them.

use std::collections::VecDeque;

use kymo_model::zone::MAX_DEPTH;
use kymo_model::{AnomalyKind, Note, Sink, Site, SiteId, Time, TrackId};

use super::metadata::Specs;
use super::record::{HeldField, borrow, held_bytes};
use super::session::{Timebase, Undefined};

/// A coroutine resumes with at most this many scopes.
const MOST_COROUTINE_DEPTH: u64 = 256;

/// The time of a marker, in cycles.
#[derive(Clone, Copy)]
pub(super) enum Stamp {
    Untimed,
    SincePrevious(u64),
    SinceStart(u64),
    Absolute(u64),
}

struct Marker {
    time: Time,
    /// None for a leave.
    entered: Option<(SiteId, Vec<HeldField>)>,
}

impl Marker {
    fn bytes(&self) -> usize {
        size_of::<Marker>() + self.entered.as_ref().map_or(0, |(_, fields)| held_bytes(fields))
    }
}

pub(super) struct Timeline {
    pub track: TrackId,
    /// The latest time that the thread has told.
    pub latest: Option<Time>,
    /// What a [`Stamp::SincePrevious`] counts from, in cycles since the start.
    pub marker_cycles: u64,
    pub waiting_bytes: usize,
    /// How many scopes of batches may be open.
    pub most_depth: usize,
    waiting: VecDeque<Marker>,
    /// The open scopes of markers, each with how many of batches were open around it.
    open_markers: Vec<(SiteId, usize)>,
    open: Vec<SiteId>,
    /// How many more are open, past the greatest depth.
    dropped: u64,
    batch_cycles: u64,
    /// How much of a batch was read before it had to wait for a definition.
    batch_read: usize,
}

enum Stop {
    Undefined,
    Malformed,
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Result<u64, Stop> {
    prost::encoding::decode_varint(bytes).map_err(|_| Stop::Malformed)
}

impl Timeline {
    pub fn new(track: TrackId) -> Timeline {
        Timeline {
            track,
            latest: None,
            marker_cycles: 0,
            waiting_bytes: 0,
            most_depth: MAX_DEPTH,
            waiting: VecDeque::new(),
            open_markers: Vec::new(),
            open: Vec::new(),
            dropped: 0,
            batch_cycles: 0,
            batch_read: 0,
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn time(&mut self, stamp: Stamp, timebase: Timebase) -> Option<Time> {
        self.marker_cycles = match stamp {
            Stamp::Untimed => return None,
            Stamp::SincePrevious(cycles) => self.marker_cycles.wrapping_add(cycles),
            Stamp::SinceStart(cycles) => cycles,
            Stamp::Absolute(cycles) => cycles.wrapping_sub(timebase.start_cycles),
        };
        self.latest = Some(timebase.time(self.marker_cycles.wrapping_add(timebase.start_cycles)));
        self.latest
    }

    pub fn mark(&mut self, time: Time, entered: Option<(SiteId, Vec<HeldField>)>) {
        let marker = Marker { time, entered };
        self.waiting_bytes += marker.bytes();
        self.waiting.push_back(marker);
    }

    /// Passes on the markers before `until`. Of those at that very time, only a leave of the innermost scope goes first.
    pub fn pass_markers(&mut self, until: Time, sink: &mut impl Sink) {
        while let Some(marker) = self.waiting.pop_front_if(|marker| {
            let is_innermost = self.open_markers.last().is_some_and(|&(_, depth)| depth >= self.open.len());
            marker.time < until || marker.time == until && marker.entered.is_none() && is_innermost
        }) {
            self.waiting_bytes -= marker.bytes();
            let place = Some((self.track, marker.time));
            match marker.entered {
                Some(_) if self.open_markers.len() >= MAX_DEPTH => sink.anomaly(AnomalyKind::TooDeep, "", 1, place),
                Some((site, fields)) => {
                    self.open_markers.push((site, self.open.len()));
                    sink.begin(self.track, marker.time, site);
                    self.annotate(&fields, sink);
                }
                None => match self.open_markers.pop() {
                    Some((site, _)) => sink.end_site(self.track, marker.time, site),
                    None => sink.anomaly(AnomalyKind::UnmatchedEnd, "", 1, place),
                },
            }
        }
    }

    fn annotate(&self, fields: &[HeldField], sink: &mut impl Sink) {
        fields.iter().map(borrow).for_each(|(key, value)| sink.annotate(self.track, Note::Field(key, value)));
    }

    #[inline(always)]
    fn begin(&mut self, time: Time, site: SiteId, sink: &mut impl Sink) {
        if self.open.len() < self.most_depth {
            self.open.push(site);
            sink.begin(self.track, time, site);
        } else {
            self.dropped += 1;
            sink.anomaly(AnomalyKind::TooDeep, "", 1, Some((self.track, time)));
        }
    }

    #[inline(always)]
    fn end(&mut self, time: Time, sink: &mut impl Sink) {
        if self.dropped > 0 {
            self.dropped -= 1;
        } else if let Some(site) = self.open.pop() {
            sink.end_site(self.track, time, site);
        } else {
            sink.anomaly(AnomalyKind::UnmatchedEnd, "", 1, Some((self.track, time)));
        }
    }

    /// Reads one begin or end. It can be read again if that fails.
    #[inline(always)]
    fn step(
        &mut self,
        version: u8,
        bytes: &mut &[u8],
        timebase: Timebase,
        specs: &mut Specs,
        sink: &mut impl Sink,
    ) -> Result<(), Stop> {
        let (word, shift) = (varint(bytes)?, version.min(2));
        // A batch starts with a whole time, and goes on with steps.
        let mut cycles = word >> shift;
        if cycles < self.batch_cycles {
            cycles = cycles.wrapping_add(self.batch_cycles);
        }
        if cycles < timebase.start_cycles {
            cycles = cycles.wrapping_add(timebase.start_cycles);
        }
        let time = timebase.time(cycles);
        if !self.waiting.is_empty() {
            self.pass_markers(time, sink);
        }
        match word & ((1 << shift) - 1) {
            0 => self.end(time, sink),
            1 => {
                let id = varint(bytes)?;
                let (site, fields) = match (version, id & 1) {
                    (3, 1) => specs.with_metadata(id >> 1, sink),
                    (3, _) => specs.site(id >> 1, sink).map(|site| (site, &[][..])),
                    _ => specs.site(id, sink).map(|site| (site, &[][..])),
                }
                .map_err(|Undefined| Stop::Undefined)?;
                self.begin(time, site, sink);
                self.annotate(fields, sink);
            }
            operation => self.switch_coroutine(operation == 3, time, bytes, sink)?,
        }
        self.batch_cycles = cycles;
        Ok(())
    }

    /// The scopes that a coroutine had open when it was suspended are not named again.
    #[cold]
    fn switch_coroutine(
        &mut self,
        resumes: bool,
        time: Time,
        bytes: &mut &[u8],
        sink: &mut impl Sink,
    ) -> Result<(), Stop> {
        if resumes {
            varint(bytes)?;
        }
        let depth = Some(varint(bytes)?).filter(|&depth| depth <= MOST_COROUTINE_DEPTH).ok_or(Stop::Malformed)?;
        let [coroutine, resumed] =
            ["(coroutine)", "(resumed scope)"].map(|name| sink.site(&Site { name: name.into(), ..Site::default() }));
        for level in 0..=depth {
            if resumes {
                self.begin(time, if level == 0 { coroutine } else { resumed }, sink)
            } else {
                self.end(time, sink)
            }
        }
        Ok(())
    }

    /// Reads a batch. After a wait for a definition, give the same one again.
    pub fn batch(
        &mut self,
        version: u8,
        batch: &[u8],
        timebase: Timebase,
        specs: &mut Specs,
        sink: &mut impl Sink,
    ) -> Result<(), Undefined> {
        let mut rest = batch.get(std::mem::take(&mut self.batch_read)..).unwrap_or_default();
        while let unread @ 1.. = rest.len() {
            match self.step(version, &mut rest, timebase, specs, sink) {
                Ok(()) => {}
                Err(Stop::Undefined) => {
                    self.batch_read = batch.len() - unread;
                    return Err(Undefined);
                }
                Err(Stop::Malformed) => {
                    sink.anomaly(AnomalyKind::MalformedData, "Unreal scope batches", 1, None);
                    break;
                }
            }
        }
        self.pass_markers(Time::MAX, sink);
        self.latest = self.latest.max((self.batch_cycles != 0).then(|| timebase.time(self.batch_cycles)));
        Ok(())
    }

    pub fn finish(&mut self, time: Time, sink: &mut impl Sink) {
        self.pass_markers(Time::MAX, sink);
        sink.end_track(self.track, time);
        *self = Timeline { marker_cycles: self.marker_cycles, ..Timeline::new(self.track) };
    }
}
