use kymo_ring::os;
use kymo_ring::word::Kind;

use crate::instants::now;
use crate::payload::{Fields, Payload};
use crate::raw::Site;
use crate::{ToValue, Zone, is_recording};

/// One garbage collection, as its collector reports it. It may move between threads, but each pause stays on one.
///
/// ```
/// let mut collection = kymo::Collection::begin();
/// collection.pause("flip", || { /* scan the roots */ });
/// collection.end("nursery full", 1 << 20, 4096).field("generation", 0);
/// ```
#[must_use = "a collection is recorded by its `end`"]
#[derive(Debug)]
pub struct Collection {
    /// On the OS's clock, because the recorder cannot convert ticks from long ago. None if it is not recorded.
    start_ns: Option<u64>,
    paused_ns: u64,
    pause: Option<Pause>,
}

#[derive(Debug)]
struct Pause {
    kind: &'static str,
    zone: u32,
    start_ns: u64,
}

impl Collection {
    /// A collection starts now.
    #[inline]
    pub fn begin() -> Collection {
        Collection { start_ns: is_recording().then(os::now), paused_ns: 0, pause: None }
    }

    /// Runs `work` as a pause: a stretch in which the collector holds up the program. It is also a zone named `kind`.
    #[inline]
    pub fn pause<T>(&mut self, kind: &'static str, work: impl FnOnce() -> T) -> T {
        self.begin_pause(kind);
        let result = work();
        self.end_pause();
        result
    }

    /// Begins a pause, and ends any earlier one.
    #[inline]
    pub fn begin_pause(&mut self, kind: &'static str) {
        self.end_pause();
        if self.start_ns.is_some() && is_recording() {
            let zone = Site::new("", "", "", 0, None).begin_named(kind).into_raw();
            self.pause = Some(Pause { kind, zone, start_ns: os::now() });
        }
    }

    /// Ends the pause, if there is one.
    #[inline]
    pub fn end_pause(&mut self) {
        if let Some(Pause { kind, zone, start_ns }) = self.pause.take().filter(|_| is_recording()) {
            let length = os::now().saturating_sub(start_ns);
            self.paused_ns += length;
            let mut payload = Payload::new(Kind::Pause, 0, now());
            payload.words(&[length]);
            payload.bytes(kind.as_bytes());
            drop((payload, Zone::from_raw(zone)));
        }
    }

    /// It is over: it ran for `reason`, examined `condemned_bytes`, and found `survived_bytes` of them in use.
    #[inline]
    pub fn end(mut self, reason: impl ToValue, condemned_bytes: u64, survived_bytes: u64) -> Fields {
        self.end_pause();
        Fields(self.start_ns.filter(|_| is_recording()).map(|start_ns| {
            let (ticks, length) = (now(), os::now().saturating_sub(start_ns));
            let mut payload = Payload::new(Kind::Collection, 0, ticks);
            payload.words(&[length, self.paused_ns, condemned_bytes, survived_bytes]);
            payload.value(reason.to_value());
            payload
        }))
    }
}

impl Drop for Collection {
    #[inline]
    fn drop(&mut self) {
        self.end_pause();
    }
}
