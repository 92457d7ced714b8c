use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kymo_ring::site::{Entry, EntryKind, TEXT_BYTES};
use kymo_ring::word::{Kind, Subject};

use crate::entry::EntryId;
use crate::is_recording;
use crate::raw::Site;
use crate::span::{next_id, stamp_in_order};

/// A ring that has wrapped loses the GPU zones of at most this long, before it meets a calibration.
const REPEAT_CALIBRATION: Duration = Duration::from_millis(20);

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
    calibration: Mutex<Calibration>,
}

#[derive(Debug)]
struct Calibration {
    ticks: u64,
    taken: Instant,
    number: u64,
    sent: Option<Instant>,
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
        let calibration = Mutex::new(Calibration { ticks, taken: Instant::now(), number: 0, sent: None });
        let name = name[..name.floor_char_boundary(TEXT_BYTES)].into();
        GpuQueue { name, ns_per_tick, serial: next_id(), id: EntryId::new(), calibration }
    }

    /// The counter read `ticks` at `moment`. Say so now and then, and drift or a reset of the counter is followed.
    pub fn calibrate(&self, ticks: u64, moment: Instant) {
        let mut calibration = self.calibration();
        *calibration = Calibration { ticks, taken: moment, number: calibration.number + 1, sent: None };
        if is_recording() {
            self.send(&mut calibration);
        }
    }

    /// Begins a zone. Zones nest within one `list`: any number that tells apart the command lists being recorded.
    #[inline]
    pub fn begin(&self, site: &Site, list: u32, query: u32) {
        if is_recording() {
            self.send(&mut self.calibration());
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

    fn calibration(&self) -> MutexGuard<'_, Calibration> {
        self.calibration.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, calibration: &mut Calibration) {
        if calibration.sent.is_some_and(|sent| sent.elapsed() < REPEAT_CALIBRATION) {
            return;
        }
        // The age is taken before the stamp, so a delay between the two makes the GPU's zones late. One that is
        // noticed is put right by sending it again.
        for _ in 0..3 {
            let (id, now) = (self.id(), *calibration.sent.insert(Instant::now()));
            let age = now.duration_since(calibration.taken).as_nanos() as u64;
            stamp_in_order(Kind::GpuClock, id.into(), [calibration.ticks, age, calibration.number]);
            if now.elapsed() < Duration::from_micros(10) {
                return;
            }
        }
    }
}
