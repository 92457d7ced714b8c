//! Which track each thread has, and what tracks and processes are called.

use kymo_model::catalog::clipped;
use kymo_model::{Time, Track, TrackId, TrackKind};
use kymo_store::{Definition, Writer};
use rustc_hash::{FxHashMap, FxHashSet};

/// The latest thread to have some id.
#[derive(Default)]
struct Thread {
    track: Option<TrackId>,
    ended: Option<Time>,
    /// What the OS calls it, which may be cut short.
    os_name: Option<String>,
}

#[derive(Default)]
pub struct Identities {
    tracks: Vec<Track>,
    threads: FxHashMap<(u64, u64), Thread>,
    /// Those that their program named, which the OS's names do not replace.
    named_tracks: FxHashSet<TrackId>,
    named_processes: FxHashSet<u64>,
}

impl Identities {
    pub fn track_count(&self) -> usize {
        self.tracks.len()
    }

    pub fn track(&self, id: TrackId) -> &Track {
        &self.tracks[id.0 as usize]
    }

    pub fn add_track(&mut self, writer: &mut Writer, track: Track) -> TrackId {
        let (id, track) = (TrackId(self.tracks.len() as u32), Track { name: clipped(&track.name).to_owned(), ..track });
        writer.define(Definition::Track(id, track.clone()));
        self.tracks.push(track);
        id
    }

    /// The thread's track, unless that ended before `born`.
    pub fn thread(&mut self, writer: &mut Writer, pid: u64, tid: u64, born: Time) -> TrackId {
        let thread = self.threads.entry((pid, tid)).or_default();
        if let Some(track) = thread.track.filter(|_| thread.ended.is_none_or(|ended| ended >= born)) {
            return track;
        }
        let name = thread.os_name.take().filter(|_| thread.track.is_none()).unwrap_or_else(|| format!("thread {tid}"));
        (thread.track, thread.ended) = (Some(TrackId(self.tracks.len() as u32)), None);
        self.add_track(writer, Track { name, kind: TrackKind::Thread, pid, tid: Some(tid), lane_of: None })
    }

    fn rename(&mut self, writer: &mut Writer, id: TrackId, name: &str) {
        let (track, name) = (&mut self.tracks[id.0 as usize], clipped(name));
        if track.name != name {
            name.clone_into(&mut track.name);
            writer.define(Definition::Track(id, track.clone()));
        }
    }

    pub fn name_track(&mut self, writer: &mut Writer, id: TrackId, name: &str) {
        if !name.is_empty() {
            self.named_tracks.insert(id);
            self.rename(writer, id, name);
        }
    }

    pub fn identify(&mut self, writer: &mut Writer, id: TrackId, kind: TrackKind, pid: u64, tid: Option<u64>) {
        let track = &mut self.tracks[id.0 as usize];
        if (track.kind, track.pid, track.tid) != (kind, pid, tid) {
            (track.kind, track.pid, track.tid) = (kind, pid, tid);
            writer.define(Definition::Track(id, track.clone()));
        }
        if let Some(tid) = tid.filter(|_| kind == TrackKind::Thread) {
            self.threads.entry((pid, tid)).or_default().track.get_or_insert(id);
        }
    }

    pub fn name_process(&mut self, writer: &mut Writer, pid: u64, name: &str) {
        self.named_processes.insert(pid);
        writer.define(Definition::Process(pid, name.to_owned()));
    }

    pub fn take_os_name(&mut self, writer: &mut Writer, pid: u64, tid: u64, name: &str) {
        let thread = self.threads.entry((pid, tid)).or_default();
        match thread.track {
            None => thread.os_name = Some(name.to_owned()),
            Some(track) if !self.named_tracks.contains(&track) => self.rename(writer, track, name),
            Some(_) => {}
        }
        if tid == pid && !self.named_processes.contains(&pid) {
            writer.define(Definition::Process(pid, name.to_owned()));
        }
    }

    /// Frees the track's thread id for another thread.
    pub fn end_track(&mut self, id: TrackId, time: Time) {
        let track = &self.tracks[id.0 as usize];
        let thread = track.tid.and_then(|tid| self.threads.get_mut(&(track.pid, tid)));
        thread.filter(|thread| thread.track == Some(id)).into_iter().for_each(|thread| thread.ended = Some(time));
    }
}
