//! What the reader's thread tells the recording's, and how that reaches the sink.

use kymo_model::code::Image;
use kymo_model::system::{CpuPlace, HardwareSample, OsThread, Sample, Switch};
use kymo_model::{AnomalyKind, CodeId, Sink, Span, Time, TrackId};
use rustc_hash::FxHashMap;

use super::record::Ids;
use crate::perf::Counter;

/// All processes share the kernel's code, so it is mapped once, in a process that stands for them.
const KERNEL_PID: u64 = u64::MAX;

pub enum Report {
    Origin { unix_ns: i64 },
    Property(&'static str, String),
    Cpu(u32, CpuPlace),
    /// One of the program's threads began, or was first seen.
    Born(Ids, Time),
    Named(Ids, Option<String>),
    Switch(Switch),
    Wakeup { tid: u32, time: Time, waker: Option<u32> },
    Image(u32, Box<Image>),
    Stack { thread: Ids, time: Time, blocking: bool, calls: Vec<u64> },
    Counted { counter: &'static Counter, pid: u32, time: Time, address: u64 },
    Lost { cpu: u32, span: Span, count: u64 },
    Throttled,
}

#[derive(Default)]
pub struct Reporter {
    /// The birth and the track of the latest thread with each pair of ids.
    lives: FxHashMap<(u64, u64), (Time, TrackId)>,
    kernel: Option<Image>,
    calls: Vec<CodeId>,
}

impl Reporter {
    pub fn pass_on(&mut self, report: Report, sink: &mut impl Sink) {
        match report {
            Report::Origin { unix_ns } => sink.origin(unix_ns),
            Report::Property(key, value) => sink.property(key, &value),
            Report::Cpu(cpu, place) => sink.place_cpu(cpu, place),
            Report::Born(Ids { pid, tid }, time) => self.begin_life(pid.into(), tid.into(), time, sink),
            Report::Named(Ids { pid, tid }, name) => {
                sink.describe_os_thread(tid.into(), OsThread { pid: Some(pid.into()), name });
            }
            Report::Switch(switch) => sink.switch(switch),
            Report::Wakeup { tid, time, waker } => sink.wakeup_by(tid.into(), time, waker.map(u64::from)),
            Report::Image(pid, image) => sink.map_image(pid.into(), *image),
            Report::Stack { thread, time, blocking, calls } => self.sample(thread, time, blocking, &calls, sink),
            Report::Counted { counter, pid, time, address } => {
                let (counter, code) = (sink.name(counter.name), sink.native_code(pid.into(), address));
                sink.hardware_sample(HardwareSample { counter, time, code });
            }
            Report::Lost { cpu, span, count } => sink.core_lost(cpu, span, count),
            Report::Throttled => {
                sink.anomaly(AnomalyKind::LostKernelEvents, "samples beyond the kernel's highest rate", 1, None);
            }
        }
    }

    /// A track is ended only when its id is used again: at the thread's exit, its last zones may be yet to come.
    fn begin_life(&mut self, pid: u64, tid: u64, born: Time, sink: &mut impl Sink) {
        let mut track = sink.thread_since(pid, tid, born);
        if self.lives.get(&(pid, tid)).is_some_and(|&(_, earlier)| earlier == track) {
            sink.end_track(track, born - 1);
            track = sink.thread(pid, tid);
        }
        self.lives.insert((pid, tid), (born, track));
    }

    fn sample(&mut self, thread: Ids, time: Time, blocking: bool, calls: &[u64], sink: &mut impl Sink) {
        let (pid, tid) = (thread.pid.into(), thread.tid.into());
        let kernel = self.kernel.get_or_insert_with(|| {
            let image = kymo_symbols::kernel_image();
            sink.map_image(KERNEL_PID, image.clone());
            image
        });
        let owner = |address| if kernel.addresses.contains(address) { KERNEL_PID } else { pid };
        self.calls.clear();
        self.calls.extend(calls.iter().map(|address| sink.native_code(owner(address), *address)));
        // Asked each time, because a process that runs another instrumented program gets new tracks.
        let track = sink.thread_since(pid, tid, self.lives.get(&(pid, tid)).map_or(time, |&(born, _)| born));
        if let Some(stack) = sink.stack(&self.calls) {
            sink.sample(Sample { track, time, stack, blocking });
        }
    }
}

#[cfg(test)]
mod tests {
    use kymo_testkit::{record, site};

    use super::*;

    const THREAD: Ids = Ids { pid: 7, tid: 8 };

    fn sample(time: Time) -> Report {
        Report::Stack { thread: THREAD, time, blocking: false, calls: vec![0x1000] }
    }

    /// What a ring does for one life of the thread.
    fn zone(start: Time, sink: &mut impl Sink) -> TrackId {
        let (track, site) = (sink.thread(7, 8), site(sink, "work"));
        sink.begin(track, start, site);
        sink.end(track, start + 5);
        track
    }

    #[test]
    fn a_sample_finds_its_zones_track_whichever_source_is_ahead() {
        let (mut reporter, mut tracks) = (Reporter::default(), Vec::new());
        let loaded = record(|sink| {
            // The ring has seen all of the first life before the kernel's account of it comes.
            tracks.push(zone(11, sink));
            sink.end_track(tracks[0], 16);
            [Report::Born(THREAD, 10), sample(18)].into_iter().for_each(|it| reporter.pass_on(it, sink));
            [Report::Born(THREAD, 20), sample(21)].into_iter().for_each(|it| reporter.pass_on(it, sink));
            tracks.push(zone(22, sink));
            // The id is used again before the ring has ended the second.
            [Report::Born(THREAD, 30), sample(31)].into_iter().for_each(|it| reporter.pass_on(it, sink));
            sink.end_track(tracks[1], 27);
            tracks.push(zone(32, sink));
        });
        assert_eq!(loaded.catalog().tracks.len(), 3);
        assert_eq!(loaded.samples.iter().map(|sample| sample.track).collect::<Vec<_>>(), tracks);
    }
}
