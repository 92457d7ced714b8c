//! Track descriptors. A thread's becomes that thread's track, a counter's a plot, and any other a group of async lanes.

use kymo_model::system::OsThread;
use kymo_model::{AnomalyKind, PlotId, PlotStyle, PlotUnit, Series, Sink, Track, TrackId, TrackKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::wire::{Parsed, pick, repeated};
use crate::slices::start_of;

/// Programs describe a track for each async task. Once this much is newer, such a track's name and parent are forgotten.
const GENERATION_BYTES: usize = 32 << 20;
const MOST_ANCESTORS: usize = 64;
const BYTES_UNIT: u64 = 3;

/// Where a track's slices go.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// On this very track.
    Own(TrackId),
    /// On one of these lanes.
    Lanes(TrackId),
}

#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub plot: PlotId,
    pub multiplier: f64,
    pub is_incremental: bool,
}

#[derive(Default)]
struct Descriptor {
    parent: u64,
    name: Box<str>,
    pid: Option<u64>,
    tid: Option<u64>,
    /// Its `CounterDescriptor`.
    counter: Option<Box<[u8]>>,
    /// With its process. It is found at its first event, by when its parents are known.
    place: Option<(u64, Place)>,
}

#[derive(Default)]
pub(super) struct Tracks {
    /// Those of processes, threads and counters, and those that were used before they were described.
    lasting: FxHashMap<u64, Descriptor>,
    newer: FxHashMap<u64, Descriptor>,
    newer_bytes: usize,
    older: FxHashMap<u64, Descriptor>,
    /// Each with its process.
    counters: FxHashMap<u64, (u64, Counter)>,
    plots: FxHashSet<PlotId>,
    /// Those that have had events, but no descriptor yet.
    undescribed: FxHashSet<u64>,
    has_forgotten: bool,
}

/// Names a process, and gives its id.
pub(super) fn describe_process(process: &[u8], sink: &mut impl Sink) -> Parsed<u64> {
    let [pid, name] = pick(process, [1, 6])?;
    if let Some(name) = [name].into_iter().chain(repeated(process, 2)).find(|name| !name.bytes.is_empty()) {
        sink.name_process(pid.id(), &name.text());
    }
    Ok(pid.id())
}

fn thread_ids(thread: &[u8]) -> Parsed<(u64, u64)> {
    // Some writers cut a longer id down to a signed 32 bits.
    pick(thread, [1, 2]).map(|[pid, tid]| (pid.id(), if (tid.value as i64) < 0 { tid.id() } else { tid.value }))
}

/// Names a thread, and gives the ids of its process and itself.
pub(super) fn describe_thread(thread: &[u8], sink: &mut impl Sink) -> Parsed<(u64, u64)> {
    let ((pid, tid), [name]) = (thread_ids(thread)?, pick(thread, [5])?);
    if !name.bytes.is_empty() {
        let track = sink.thread(pid, tid);
        sink.name_track(track, &name.text());
    }
    sink.describe_os_thread(tid, OsThread { pid: Some(pid), name: None });
    Ok((pid, tid))
}

impl Tracks {
    fn get(&mut self, uuid: u64) -> Option<&mut Descriptor> {
        self.lasting.get_mut(&uuid).or_else(|| self.newer.get_mut(&uuid)).or_else(|| self.older.get_mut(&uuid))
    }

    fn add_passing(&mut self, uuid: u64, descriptor: Descriptor) {
        self.newer_bytes += size_of::<Descriptor>() + descriptor.name.len();
        self.newer.insert(uuid, descriptor);
        if self.newer_bytes > GENERATION_BYTES {
            self.has_forgotten = !self.older.is_empty();
            (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
        }
    }

    /// Reads a descriptor, and gives the `ThreadDescriptor` in it, if any.
    pub fn describe<'a>(&mut self, bytes: &'a [u8], sink: &mut impl Sink) -> Parsed<Option<&'a [u8]>> {
        let [uuid, parent, name, static_name, atrace_name, process, thread, counter] =
            pick(bytes, [1, 5, 2, 10, 13, 3, 4, 8])?;
        let (uuid, ids) = (uuid.value, thread.message().map(thread_ids).transpose()?);
        let pid = process.message().map(|process| describe_process(process, sink)).transpose()?;
        let name = [name, static_name, atrace_name].into_iter().find(|name| name.is_present()).unwrap_or_default();
        let mut descriptor = Descriptor {
            parent: parent.value,
            name: start_of(name.bytes).into(),
            pid: ids.map(|(pid, _)| pid).or(pid),
            tid: ids.map(|(_, tid)| tid),
            counter: counter.message().map(Box::from),
            place: None,
        };
        if let Some(earlier) = self.get(uuid).filter(|earlier| earlier.pid.is_none() || earlier.pid == descriptor.pid) {
            descriptor.place = earlier.place;
            if descriptor.name.is_empty() {
                descriptor.name = std::mem::take(&mut earlier.name);
            }
            if let (None, Some(&(pid, Counter { plot, .. }))) = (earlier.counter.take(), self.counters.get(&uuid)) {
                sink.rename(pid, Series::Plot(plot), &descriptor.name);
                let [multiplier, is_incremental] = pick(counter.bytes, [4, 5])?;
                if multiplier.value > 1 || is_incremental.value != 0 {
                    sink.anomaly(
                        AnomalyKind::MalformedData,
                        "counters that were scaled after their first value",
                        1,
                        None,
                    );
                }
            }
        }
        if self.undescribed.remove(&uuid)
            && let Some((_, Place::Own(track))) = descriptor.place
        {
            let pid = descriptor.pid.unwrap_or_else(|| self.owner(descriptor.parent).0);
            let kind = if descriptor.tid.is_some() { TrackKind::Thread } else { TrackKind::Async };
            sink.identify_track(track, kind, pid, descriptor.tid);
            sink.name_track(track, &descriptor.name);
            sink.name_track(track, &pick(thread.bytes, [5])?[0].text());
            descriptor.place = Some((pid, Place::Own(track)));
        }
        if descriptor.pid.is_some() || descriptor.counter.is_some() || self.lasting.contains_key(&uuid) {
            self.lasting.insert(uuid, descriptor);
        } else {
            self.add_passing(uuid, descriptor);
        }
        Ok(thread.message())
    }

    /// The process and the thread that a track is under.
    fn owner(&mut self, mut uuid: u64) -> (u64, Option<u64>) {
        for _ in 0..MOST_ANCESTORS {
            match self.get(uuid) {
                Some(&mut Descriptor { pid: Some(pid), tid, .. }) => return (pid, tid),
                Some(descriptor) => uuid = descriptor.parent,
                None => break,
            }
        }
        (0, None)
    }

    /// A track's process and place, if it has had an event.
    #[inline]
    pub fn known_place(&mut self, uuid: u64) -> Option<(u64, Place)> {
        self.get(uuid)?.place
    }

    /// The same, at its first event. Lanes that have no name take that event's.
    #[cold]
    pub fn new_place(&mut self, uuid: u64, event_name: &[u8], sink: &mut impl Sink) -> (u64, Place) {
        let ((pid, _), event_name) = (self.owner(uuid), String::from_utf8_lossy(event_name));
        let has_forgotten = self.has_forgotten;
        let Some(descriptor) = self.get(uuid) else {
            if uuid == 0 || has_forgotten {
                return (0, Place::Lanes(sink.async_lanes(0, "global")));
            }
            self.undescribed.insert(uuid);
            let place = (0, Place::Own(sink.add_track(Track { name: format!("track {uuid}"), ..Track::default() })));
            self.lasting.insert(uuid, Descriptor { place: Some(place), ..Descriptor::default() });
            return place;
        };
        let place = match descriptor.tid {
            Some(tid) => Place::Own(sink.thread(pid, tid)),
            None if descriptor.name.is_empty() => Place::Lanes(sink.async_lanes(pid, &event_name)),
            None => Place::Lanes(sink.async_lanes(pid, &descriptor.name)),
        };
        *descriptor.place.insert((pid, place))
    }

    #[inline]
    pub fn counter(&mut self, uuid: u64, sink: &mut impl Sink) -> Parsed<Counter> {
        self.counters.get(&uuid).map(|&(_, counter)| Ok(counter)).unwrap_or_else(|| self.new_counter(uuid, sink))
    }

    #[cold]
    fn new_counter(&mut self, uuid: u64, sink: &mut impl Sink) -> Parsed<Counter> {
        self.undescribed.extend((!self.lasting.contains_key(&uuid)).then_some(uuid));
        let ((pid, tid), descriptor) = (self.owner(uuid), self.lasting.entry(uuid).or_default());
        let [builtin, unit, multiplier, is_incremental] =
            pick(descriptor.counter.as_deref().unwrap_or_default(), [1, 3, 4, 5])?.map(|field| field.value);
        let name = match (&*descriptor.name, builtin) {
            ("", 1) => "thread_time".to_owned(),
            ("", 2) => "thread_instruction_count".to_owned(),
            ("", _) => format!("counter {uuid}"),
            (name, _) => name.to_owned(),
        };
        let name = tid.map(|tid| of_thread(&name, tid)).unwrap_or(name);
        let mut plot = sink.plot(pid, &name);
        if !self.plots.insert(plot) {
            plot = sink.plot(pid, &format!("{name} (track {uuid})"));
        }
        let unit = if unit == BYTES_UNIT { PlotUnit::Bytes } else { PlotUnit::Number };
        sink.style_plot(plot, PlotStyle { unit, stepped: true, ..PlotStyle::default() });
        let multiplier = if multiplier == 0 { 1.0 } else { multiplier as i64 as f64 };
        let counter = Counter { plot, multiplier, is_incremental: is_incremental != 0 };
        self.counters.insert(uuid, (pid, counter));
        Ok(counter)
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        sink.anomaly(AnomalyKind::UnresolvedName, "tracks with no descriptor", self.undescribed.len() as u64, None);
    }
}

/// The name of a thread's plot. Plots belong to processes.
pub(super) fn of_thread(name: &str, tid: u64) -> String {
    format!("{name} (thread {tid})")
}
