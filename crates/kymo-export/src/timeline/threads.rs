//! Both formats nest slices only on threads, so every track, lane and frame set becomes one.

use kymo_model::{Catalog, FrameSetId, TrackId, TrackKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Out, Writer};

/// Perfetto keeps 32 bits of an id.
const GREATEST_ID: u64 = i32::MAX as u64;
/// Made-up ids start above any that an OS gives out.
const FIRST_MADE_UP_ID: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub struct Thread {
    /// How many were named before it.
    pub index: usize,
    pub pid: u64,
    pub tid: u64,
}

/// What a thread stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Track(TrackId),
    Frames(FrameSetId),
    /// For a process's plots.
    Process(u64),
}

pub struct Threads<'a> {
    catalog: &'a Catalog,
    /// By source and lane.
    named: FxHashMap<(Source, usize), Thread>,
    pids: FxHashMap<u64, u64>,
    taken: FxHashSet<(u64, u64)>,
    real_ids: FxHashSet<u64>,
    next_made_up: u64,
    /// How many lanes each track has had, where that is more than itself.
    lane_counts: FxHashMap<TrackId, usize>,
    /// A thread of each process.
    members: FxHashMap<u64, Thread>,
}

impl<'a> Threads<'a> {
    pub fn new(catalog: &'a Catalog) -> Threads<'a> {
        let of_tracks = catalog.tracks.iter().flat_map(|(_, track)| track.tid.into_iter().chain([track.pid]));
        let others = catalog.os_threads.keys().chain(catalog.processes.keys()).copied();
        Threads {
            catalog,
            named: FxHashMap::default(),
            pids: FxHashMap::default(),
            taken: FxHashSet::default(),
            real_ids: of_tracks.chain(others).collect(),
            next_made_up: FIRST_MADE_UP_ID,
            lane_counts: FxHashMap::default(),
            members: FxHashMap::default(),
        }
    }

    fn make_up_id(&mut self) -> u64 {
        let id = (self.next_made_up..).find(|id| !self.real_ids.contains(id)).unwrap_or_default();
        self.next_made_up = id + 1;
        id
    }

    fn process(&mut self, pid: u64, writer: &mut impl Writer, out: &mut Out) -> u64 {
        self.pids.get(&pid).copied().unwrap_or_else(|| {
            let written = if pid <= GREATEST_ID { pid } else { self.make_up_id() };
            self.catalog.processes.get(&pid).inspect(|name| writer.process(written, name, out));
            *self.pids.entry(pid).or_insert(written)
        })
    }

    /// Its name, process, and thread id if it has one to itself.
    fn describe(&mut self, source: Source, lane: usize) -> (String, u64, Option<u64>) {
        match source {
            Source::Track(id) => {
                let track = &self.catalog.tracks[id];
                let is_extra = lane > 0 || track.lane_of.is_some();
                let count = self.lane_counts.entry(track.lane_of.unwrap_or(id)).or_insert(1);
                *count += usize::from(is_extra);
                let (name, kind) = (&track.name, track.kind.as_str());
                let name = match (track.kind, is_extra) {
                    (TrackKind::Thread, false) => name.clone(),
                    (TrackKind::Thread, true) => format!("{name} [lane {count}]"),
                    (_, false) => format!("{name} [{kind}]"),
                    (_, true) => format!("{name} [{kind} {count}]"),
                };
                (name, track.pid, track.tid.filter(|_| !is_extra && track.kind == TrackKind::Thread))
            }
            Source::Frames(set) => {
                let set = &self.catalog.frame_sets[set];
                (format!("{} [frames]", set.name), set.pid, None)
            }
            Source::Process(pid) => ("[plots]".into(), pid, None),
        }
    }

    /// Names the thread on its first use.
    #[inline]
    pub fn get(&mut self, source: Source, lane: usize, writer: &mut impl Writer, out: &mut Out) -> Thread {
        self.named.get(&(source, lane)).copied().unwrap_or_else(|| self.add(source, lane, writer, out))
    }

    #[cold]
    fn add(&mut self, source: Source, lane: usize, writer: &mut impl Writer, out: &mut Out) -> Thread {
        let (name, real_pid, tid) = self.describe(source, lane);
        let pid = self.process(real_pid, writer, out);
        // In JSON, Perfetto takes thread 0 for the process's main thread.
        let tid = tid.filter(|&tid| (1..=GREATEST_ID).contains(&tid) && self.taken.insert((pid, tid)));
        let thread = Thread { index: self.named.len(), pid, tid: tid.unwrap_or_else(|| self.make_up_id()) };
        writer.thread(thread, &name, out);
        self.named.insert((source, lane), thread);
        self.members.entry(real_pid).or_insert(thread);
        thread
    }

    /// Any thread of a process.
    pub fn member(&mut self, pid: u64, writer: &mut impl Writer, out: &mut Out) -> Thread {
        self.members.get(&pid).copied().unwrap_or_else(|| self.add(Source::Process(pid), 0, writer, out))
    }

    /// Names the threads that only the scheduler saw.
    pub fn add_os_threads(&mut self, writer: &mut impl Writer, out: &mut Out) {
        let named: FxHashSet<u64> = self.taken.iter().map(|&(_, tid)| tid).collect();
        for (&tid, known) in self.catalog.os_threads.iter().filter(|(tid, _)| !named.contains(tid)) {
            let pid = self.process(known.pid.unwrap_or(tid), writer, out);
            writer.thread(Thread { index: usize::MAX, pid, tid }, known.name.as_deref().unwrap_or_default(), out);
        }
    }
}
