//! Threads. Events go by their stream's id, and scheduling and samples by the OS's.

use kymo_model::system::{CoreStay, OsThread, ThreadState};
use kymo_model::{Sink, Span, Time, Track, TrackId, TrackKind};
use rustc_hash::FxHashMap;

use super::record::Record;
use super::schema::Key;
use super::scopes::Timeline;

pub(super) struct Threads {
    pid: u64,
    /// The process's id on its machine, once scheduling events have told it.
    os_pid: Option<u64>,
    by_stream: FxHashMap<u16, Timeline>,
    by_system_id: FxHashMap<u64, TrackId>,
    /// The process of each thread that only scheduling mentions.
    others: FxHashMap<u64, u64>,
}

impl Threads {
    pub fn new(pid: u64) -> Threads {
        let (by_stream, by_system_id, others) = Default::default();
        Threads { pid, os_pid: None, by_stream, by_system_id, others }
    }

    /// A stream's thread, made on first use. Important events have none, and share a track.
    #[inline]
    pub fn of(&mut self, stream: u16, sink: &mut impl Sink) -> &mut Timeline {
        self.by_stream.entry(stream).or_insert_with(|| {
            let name = if stream < 2 { "process".into() } else { format!("thread {stream}") };
            Timeline::new(sink.add_track(Track { name, pid: self.pid, ..Track::default() }))
        })
    }

    pub fn describe(&mut self, stream: u16, record: Record<'_>, sink: &mut impl Sink) {
        let stream = record.get(Key::ThreadId).map_or(stream, |id| id as u16);
        let (tid, name) = (record.get(Key::SystemId).filter(|&tid| tid != 0), record.text(Key::Name));
        let track = self.of(stream, sink).track;
        sink.name_track(track, &name);
        if let Some(tid) = tid {
            sink.identify_track(track, TrackKind::Thread, self.pid, Some(tid));
            self.by_system_id.insert(tid, track);
            sink.describe_os_thread(tid, OsThread { pid: Some(self.pid), name: Some(name) });
        }
    }

    pub fn name_os_thread(&mut self, record: Record<'_>, sink: &mut impl Sink) {
        let (tid, pid) = (record.uint(Key::ThreadId), record.uint(Key::ProcessId));
        if self.by_system_id.contains_key(&tid) {
            self.os_pid = Some(pid);
            return;
        }
        let pid = if self.os_pid == Some(pid) { self.pid } else { pid };
        let name = Some(record.text(Key::Name)).filter(|name| !name.is_empty());
        self.others.insert(tid, pid);
        sink.describe_os_thread(tid, OsThread { pid: Some(pid), name });
    }

    pub fn sampled(&self, tid: u64, sink: &mut impl Sink) -> TrackId {
        let known = self.by_system_id.get(&tid).copied();
        known.unwrap_or_else(|| sink.thread(self.others.get(&tid).copied().unwrap_or(self.pid), tid))
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Timeline> {
        self.by_stream.values_mut()
    }
}

/// A context switch is a whole stay, with no word on why it ended.
pub(super) fn stay(record: Record<'_>, start: Time, end: Time) -> CoreStay {
    CoreStay {
        cpu: record.uint(Key::CoreNumber) as u32,
        tid: record.uint(Key::ThreadId),
        span: Span::new(start, end),
        end_state: ThreadState::Unknown,
        wait_reason: None,
        wakeup: None,
    }
}
