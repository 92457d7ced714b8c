//! Work that moves between threads: spans, flows and fibers.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kymo_ring::word::{Depth, Kind, SpanStep, Subject};

use crate::__private::ENABLE;
use crate::entry::NONE;
use crate::notes::{Target, note_methods};
use crate::raw::Site;
use crate::{Name, instants, is_recording, thread};

/// An id that is unlikely to be one that the program chose.
pub(crate) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 63 | 1);
    NEXT.fetch_add(1, Relaxed)
}

/// A processor may read its counter ahead of the load by which another thread handed over the work. This stops that.
#[inline]
pub(crate) fn keep_order() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe {
        std::arch::x86_64::_mm_lfence();
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction only waits for those before it.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}

pub(crate) fn now_in_order() -> u64 {
    keep_order();
    instants::now()
}

/// Appends a record whose time is later than that of anything which led to it on another thread.
#[inline(never)]
pub(crate) fn stamp_in_order<const N: usize>(kind: Kind, argument: u64, words: [u64; N]) {
    keep_order();
    thread::stamp(kind, argument, words);
}

/// Begins a [`Span`](crate::Span). It takes what [`zone!`](crate::zone) does, but its name must be a literal.
///
/// ```
/// let request = kymo::span!("request", path = "/index.html");
/// std::thread::spawn(move || kymo::note!(request, status = 200));
/// ```
#[macro_export]
macro_rules! span {
    ($name:literal $(, $($rest:tt)*)?) => {
        $crate::__open!(Span, $name, begin_span(), $($($rest)*)?)
    };
}

/// A stretch of time that belongs to no thread: it may overlap others, and end anywhere. It ends when this is dropped.
#[must_use = "the span ends when this is dropped"]
#[derive(Debug)]
pub struct Span {
    id: Option<u64>,
    site: u32,
}

impl Span {
    /// A span that records nothing.
    #[inline]
    pub const fn none() -> Span {
        Span { id: None, site: NONE }
    }

    /// The innermost open span that was [begun with this id](Site::begin_span_with_id) and then
    /// [left open](Span::leave_open).
    pub fn with_id(id: u64) -> Span {
        Span { id: is_recording().then_some(id), site: NONE }
    }

    pub(crate) fn begin(site: &Site, id: u64, step: SpanStep) -> Span {
        let span = Span { id: Some(id), site: site.id() };
        span.step(step);
        span
    }

    /// Whether this span is being recorded.
    #[inline]
    pub fn is_recording(&self) -> bool {
        ENABLE && self.id.is_some() && is_recording()
    }

    /// Lets go of the span without ending it.
    pub fn leave_open(self) {
        std::mem::forget(self);
    }

    #[inline]
    pub(crate) fn step(&self, step: SpanStep) {
        if let Some(id) = self.id.filter(|_| is_recording()) {
            stamp_in_order(Kind::Span, Subject { id: self.site, detail: step as u32 }.pack(), [id]);
        }
    }

    /// Ends the span in the way that `step` says.
    #[inline]
    pub(crate) fn end(&mut self, step: SpanStep) {
        self.step(step);
        self.id = None;
    }

    fn target(&self) -> Target {
        Target { site: self.site, span: self.id }
    }

    note_methods!();
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        self.end(SpanStep::End);
    }
}

/// A chain of arrows between zones. Each call links the calling thread's innermost open zone.
///
/// ```
/// kymo::zone!("queue job");
/// let flow = kymo::Flow::begin();
/// std::thread::spawn(move || {
///     kymo::zone!("run job");
///     flow.end();
/// });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Flow(Option<u64>);

impl Flow {
    /// Starts a new chain.
    #[inline]
    pub fn begin() -> Flow {
        if is_recording() { Flow::begin_with_id(next_id()) } else { Flow(None) }
    }

    /// Starts a chain with an id of the caller's choosing, which may be used again once it has ended.
    #[inline]
    pub fn begin_with_id(id: u64) -> Flow {
        Flow::with_id(id).link(0)
    }

    /// The chain that was begun with this id.
    #[inline]
    pub const fn with_id(id: u64) -> Flow {
        Flow(Some(id))
    }

    /// Continues the chain.
    #[inline]
    pub fn step(self) {
        self.link(1);
    }

    /// Ends the chain.
    #[inline]
    pub fn end(self) {
        self.link(2);
    }

    #[inline]
    fn link(self, step: u64) -> Flow {
        if let Some(id) = self.0.filter(|_| is_recording()) {
            stamp_in_order(Kind::Flow, step, [id]);
        }
        self
    }
}

/// Says that the calling thread now runs the fiber of this name, until it enters another or [leaves](leave_fiber).
///
/// Each name is a track, so name the fibers of a pool, not the jobs. A fiber's zones stay open while it is suspended,
/// and may end on another thread.
#[inline]
pub fn enter_fiber(name: &Name) {
    if is_recording() {
        switch_to(name.id());
    }
}

/// Says that the calling thread is back on its own stack. Call it before another thread can resume the fiber.
#[inline]
pub fn leave_fiber() {
    if is_recording() {
        switch_to(NONE);
    }
}

/// It is not inlined, or a caller that changes threads might keep the address of the old thread's writer.
#[inline(never)]
fn switch_to(fiber: u32) {
    // Any chunk that this record starts must state the depth from before it.
    stamp_in_order(Kind::Fiber, fiber.into(), []);
    let depth = Depth::unpack(thread::replace_depth(0));
    thread::replace_depth(Depth { fiber, ..depth }.pack());
}
