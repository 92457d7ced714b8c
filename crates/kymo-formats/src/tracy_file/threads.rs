//! The tracks of threads and fibers, which events give by id or by a place in a table.

use kymo_model::{Sink, Time, Track, TrackId, TrackKind};
use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::strings::Strings;
use crate::tracy::meaning::external_name;

#[derive(Default)]
pub(super) struct Threads {
    pub pid: u64,
    /// Made on first use, so that the client's own threads get none.
    tracks: FxHashMap<u64, TrackId>,
    /// The ids in the table of the program's threads.
    own: Vec<u64>,
    /// The ids in the table of every thread that was on a core.
    scheduled: Vec<u64>,
}

impl Threads {
    pub fn read_tables(&mut self, body: &mut Body) -> Step<()> {
        self.own = body.numbers("threads")?;
        self.scheduled = body.numbers("threads")?;
        Ok(())
    }

    #[inline]
    pub fn track(&mut self, tid: u64, sink: &mut impl Sink) -> TrackId {
        *self.tracks.entry(tid).or_insert_with(|| sink.thread(self.pid, tid))
    }

    #[inline]
    pub fn track_at(&mut self, place: u16, sink: &mut impl Sink) -> TrackId {
        self.track(self.own.get(usize::from(place)).copied().unwrap_or_default(), sink)
    }

    pub fn scheduled_at(&self, place: u16) -> u64 {
        self.scheduled.get(usize::from(place)).copied().unwrap_or_default()
    }

    /// Tracy makes up a thread id for each fiber.
    pub fn add_fiber(&mut self, tid: u64, sink: &mut impl Sink) {
        let fiber = Track { kind: TrackKind::Fiber, pid: self.pid, ..Track::default() };
        self.tracks.entry(tid).or_insert_with(|| sink.add_track(fiber));
    }

    /// Names the tracks, and ends them.
    pub fn finish(&self, end: Time, strings: &mut Strings, sink: &mut impl Sink) {
        let mut tracks: Vec<_> = self.tracks.iter().map(|(&tid, &track)| (track, tid)).collect();
        tracks.sort_unstable();
        for (track, tid) in tracks {
            let names = [strings.thread_names.get(&tid).copied(), strings.os_names.get(&tid).map(|[_, name]| *name)];
            let mut names = names.into_iter().flatten().filter_map(|name| external_name(strings.bytes(name)));
            // For a thread that has exited unnamed, the client makes a name of its id.
            if let Some(name) = names.find(|name| *name != tid.to_string()) {
                sink.name_track(track, &name);
            }
            sink.end_track(track, end);
        }
    }
}
