use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use kymo_ring::site::{Entry, EntryKind, TEXT_BYTES};
use kymo_ring::word::{Kind, Subject};

use crate::entry::EntryId;
use crate::is_recording;
use crate::process::{self, Process};
use crate::raw::Site;
use crate::span::{next_id, stamp_in_order};

/// A ring that has wrapped loses the GPU zones of at most this long, before it meets a calibration.
const REPEAT_CALIBRATION_NS: i64 = 20_000_000;

/// One queue of a GPU, for any graphics API. It may be shared between threads.
///
/// For each begin and end of a zone, have the GPU write a timestamp to a *query*: any number that is not waiting for
/// its time already. Pass on the times whenever they are ready, in any order.
///
/// ```
/// let queue = kymo::GpuQueue::new("graphics", 1.0, 5_000);
/// queue.begin(kymo::site!("shadows"), 0, 10);
/// queue.end(0, 11);
/// // A few frames later:
/// queue.time(10, 6_000);
/// queue.time(11, 6_500);
/// ```
#[derive(Debug)]
pub struct GpuQueue {
    name: Box<str>,
    ns_per_tick: f64,
    serial: u64,
    id: EntryId,
    /// The other times are nanoseconds from here.
    made: Instant,
    calibration: Calibration,
}

#[derive(Debug, Default)]
struct Calibration {
    /// The pid of the process in which a thread is changing or sending it. A lock would stay shut in a child forked at
    /// that moment.
    holder: AtomicU32,
    ticks: AtomicU64,
    taken_ns: AtomicI64,
    number: AtomicU64,
    /// When it was last sent, and the address of the recording that got it: a forked child has its own.
    sent_ns: AtomicI64,
    sent_to: AtomicUsize,
}

impl Calibration {
    fn exclusively(&self, work: impl FnOnce()) {
        let pid = process::pid();
        while self.holder.swap(pid, Acquire) == pid {
            std::thread::sleep(Duration::from_micros(10));
        }
        work();
        self.holder.store(0, Release);
    }
}

/// The `&'static` [`Site`](crate::raw::Site) of this place, with a constant name.
#[macro_export]
macro_rules! site {
    ($name:expr $(, colour: $colour:expr)? $(,)?) => {
        $crate::__site!($name, {
            let _colour = ::core::option::Option::None::<u32>;
            $(let _colour = ::core::option::Option::Some($colour);)?
            _colour
        })
    };
}

impl GpuQueue {
    /// A queue whose counter reads `ticks` now. The counter may wrap at any width from 32 bits up.
    pub fn new(name: &str, ns_per_tick: f64, ticks: u64) -> GpuQueue {
        let calibration = Calibration { ticks: ticks.into(), ..Calibration::default() };
        let made = Instant::now();
        let name = name[..name.floor_char_boundary(TEXT_BYTES)].into();
        GpuQueue { name, ns_per_tick, serial: next_id(), id: EntryId::new(), made, calibration }
    }

    /// The counter read `ticks` at `moment`. Say so now and then, and drift or a reset of the counter is followed.
    pub fn calibrate(&self, ticks: u64, moment: Instant) {
        let (calibration, process) = (&self.calibration, process::current());
        calibration.exclusively(|| {
            calibration.ticks.store(ticks, Relaxed);
            calibration.taken_ns.store(self.ns_at(moment), Relaxed);
            calibration.number.fetch_add(1, Relaxed);
            process.inspect(|process| self.send(process));
        });
    }

    /// Begins a zone. Zones nest within one `list`: any number that tells apart the command lists being recorded.
    #[inline]
    pub fn begin(&self, site: &Site, list: u32, query: u32) {
        if let Some(process) = process::current() {
            if self.is_due(process) {
                self.calibration.exclusively(|| self.send(process));
            }
            let subject = Subject { id: self.id(), detail: site.id() };
            stamp_in_order(Kind::GpuBegin, subject.pack(), [query.into(), list.into()]);
        }
    }

    /// Ends the innermost open zone of a list.
    #[inline]
    pub fn end(&self, list: u32, query: u32) {
        if is_recording() {
            stamp_in_order(Kind::GpuEnd, self.id().into(), [query.into(), list.into()]);
        }
    }

    /// Gives what the GPU wrote for a query.
    #[inline]
    pub fn time(&self, query: u32, ticks: u64) {
        if is_recording() {
            stamp_in_order(Kind::GpuTime, self.id().into(), [query.into(), ticks]);
        }
    }

    fn id(&self) -> u32 {
        let numbers = [self.ns_per_tick.to_bits(), self.serial, 0];
        self.id.get(|| Entry::named(EntryKind::Gpu, self.name.as_bytes(), numbers))
    }

    fn ns_at(&self, moment: Instant) -> i64 {
        moment.duration_since(self.made).as_nanos() as i64 - self.made.duration_since(moment).as_nanos() as i64
    }

    fn is_due(&self, process: &Process) -> bool {
        self.calibration.sent_to.load(Acquire) != ptr::from_ref(process).addr()
            || self.made.elapsed().as_nanos() as i64 - self.calibration.sent_ns.load(Relaxed) >= REPEAT_CALIBRATION_NS
    }

    fn send(&self, process: &Process) {
        let Calibration { ticks, taken_ns, number, sent_ns, sent_to, .. } = &self.calibration;
        // The age is taken before the stamp, so a delay between the two makes the GPU's zones late. One that is
        // noticed is put right by sending it again.
        for _ in 0..3 {
            let (id, now) = (self.id(), Instant::now());
            let age = (self.ns_at(now) - taken_ns.load(Relaxed)).max(0) as u64;
            stamp_in_order(Kind::GpuClock, id.into(), [ticks.load(Relaxed), age, number.load(Relaxed)]);
            sent_ns.store(self.ns_at(now), Relaxed);
            if now.elapsed() < Duration::from_micros(10) {
                break;
            }
        }
        sent_to.store(ptr::from_ref(process).addr(), Release);
    }
}
