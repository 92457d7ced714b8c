//! What Chrome JSON, FXT and Perfetto share: events that come in any order.
//!
//! A decoder gets ids as it reads: tracks, plots and stacks from the sink, and sites, categories and keys from
//! [`Slices`], which remembers them. It gives everything that has a time to [`Slices`], in the order of the file and in
//! nanoseconds on the file's own clock, and at last calls [`Slices::finish`], which drives the sink in order of time.
//!
//! ```
//! # use kymo_formats::slices::{Notes, Slice, Slices};
//! # fn decode(scratch: &std::path::Path, sink: &mut impl kymo_model::Sink) -> Result<(), kymo_formats::Fault> {
//! let (mut slices, mut notes) = (Slices::new(scratch), Notes::default());
//! let (site, category) = (slices.site(sink, b"load"), slices.category(sink, b"io"));
//! slices.field(sink, &mut notes, b"bytes", kymo_model::Value::Uint(4096));
//! slices.complete(sink.thread(1, 2), 100, Some(250), Slice { site, category, notes: &notes });
//! slices.finish(sink)
//! # }
//! ```
//!
//! - **Order.** Of the events of one nanosecond, complete ones go first, the longest ahead. All other ties keep the
//!   order of the file.
//! - **Nesting.** Complete events nest by their times, and one that overlaps another goes on an extra lane. On a track
//!   that has begins and ends as well, each pair becomes a complete event.
//! - **Clock.** A trace that starts after [`LARGE_TIME`] is moved to start at 0. What was taken off becomes its origin
//!   if it is a date, and otherwise the property [`CLOCK_OFFSET_PROPERTY`].
//! - **Memory.** A second thread sorts events into runs, which spill to the scratch folder, and merges those.

mod driver;
mod entry;
mod lanes;
mod names;
mod notes;
mod pairs;
pub(crate) mod phase;
mod runs;
mod sorter;

use std::path::Path;

use kymo_model::event::{FlowStep, Key, Scope};
use kymo_model::system::{Sample, Switch};
use kymo_model::{PlotId, Severity, Sink, SiteId, Time, TrackId};

use self::driver::Driver;
use self::entry::{Entry, Kind, NEVER, NO_SITE, pack_ids};
use self::names::Names;
pub use self::names::{Category, MOST_KEYS};
pub(crate) use self::names::{lanes_name, series_name, start_of};
pub use self::notes::Notes;
use self::sorter::Sorter;
use crate::Fault;

/// The field that holds a zone's category.
pub const CATEGORY_FIELD: &str = "category";
/// The property that says how much to add to a trace's times to get its file's, unless that is its origin.
pub const CLOCK_OFFSET_PROPERTY: &str = "clock_offset_ns";
/// About 11 days. A trace that starts before this keeps its file's times.
pub const LARGE_TIME: Time = 1_000_000_000_000_000;

/// What a zone or an instant is.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    /// Its name, and its place in the source.
    pub site: SiteId,
    /// Its category.
    pub category: Category,
    /// Its fields and flows. An instant's flows go to the zone around it, and with none it becomes a zone itself.
    pub notes: &'a Notes,
}

/// Which zone of its track a step of a flow belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The innermost one around it.
    Enclosing,
    /// The first that begins at that time or later.
    Next,
}

/// Takes events in any order, and gives them to a sink in order.
pub struct Slices {
    sorter: Sorter,
    names: Names,
    clock_origin: Option<i64>,
}

impl Slices {
    /// Temporary files go in `scratch`, and only a large input needs any.
    pub fn new(scratch: &Path) -> Slices {
        Slices { sorter: Sorter::new(scratch), names: Names::default(), clock_origin: None }
    }

    /// States when the file's clock read 0, in nanoseconds since the Unix epoch.
    pub fn set_clock_origin(&mut self, unix_ns: i64) {
        self.clock_origin = Some(unix_ns);
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, track: TrackId, time: Time, value: u64, head: &[u8], slice: Slice<'_>) {
        let entry = Entry { site: slice.site.0, category: slice.category, ..Entry::new(kind, track.0, time, value) };
        self.sorter.push(entry, head, slice.notes.bytes());
    }

    /// Adds a whole zone. With no end, it is unfinished.
    #[inline(always)]
    pub fn complete(&mut self, track: TrackId, start: Time, end: Option<Time>, slice: Slice<'_>) {
        self.push(Kind::Complete, track, start, end.map_or(NEVER, |end| end.min(NEVER - 1)) as u64, &[], slice);
    }

    /// Opens a zone.
    #[inline]
    pub fn begin(&mut self, track: TrackId, time: Time, slice: Slice<'_>) {
        self.push(Kind::Begin, track, time, 0, &[], slice);
    }

    /// Closes the track's innermost open zone, or its innermost of `site`, and adds `notes` to that.
    #[inline]
    pub fn end(&mut self, track: TrackId, time: Time, site: Option<SiteId>, notes: &Notes) {
        let site = site.map_or(NO_SITE, |site| site.0);
        self.sorter.push(Entry { site, ..Entry::new(Kind::End, track.0, time, 0) }, &[], notes.bytes());
    }

    /// Adds an instant.
    pub fn instant(&mut self, track: TrackId, time: Time, scope: Scope, slice: Slice<'_>) {
        self.push(Kind::Instant, track, time, scope as u64, &[], slice);
    }

    /// Opens a zone inside the key's innermost open one, or else on one of the
    /// [`lanes`](kymo_model::EventSink::async_lanes).
    pub fn span_begin(&mut self, key: Key, lanes: TrackId, time: Time, slice: Slice<'_>) {
        self.push(Kind::SpanBegin, lanes, time, key.id, &key.space.to_le_bytes(), slice);
    }

    /// Adds an instant or a step to the lane of the key's open zones, or to `track` if it has none.
    pub fn span_instant(&mut self, key: Key, track: TrackId, time: Time, slice: Slice<'_>) {
        self.push(Kind::SpanInstant, track, time, key.id, &key.space.to_le_bytes(), slice);
    }

    /// Closes the key's innermost open zone, or its innermost of `site`, and adds `notes` to that.
    pub fn span_end(&mut self, key: Key, time: Time, site: Option<SiteId>, notes: &Notes) {
        let entry = Entry { site: site.map_or(NO_SITE, |site| site.0), ..Entry::new(Kind::SpanEnd, 0, time, key.id) };
        self.sorter.push(entry, &key.space.to_le_bytes(), notes.bytes());
    }

    /// Adds a step of a flow that is an event of its own. One that is part of a slice goes in its [`Notes`].
    pub fn flow(&mut self, track: TrackId, time: Time, key: Key, step: FlowStep, binding: Binding) {
        let kind = if binding == Binding::Next { Kind::FlowToNext } else { Kind::Flow };
        self.sorter.push(Entry::new(kind, track.0, time, 0), &notes::flow_bytes(key, step), &[]);
    }

    /// Adds a value to a plot.
    pub fn counter(&mut self, plot: PlotId, time: Time, value: f64) {
        self.sorter.push(Entry::new(Kind::Counter, plot.0, time, value.to_bits()), &[], &[]);
    }

    /// Adds a message.
    pub fn message(&mut self, track: TrackId, time: Time, severity: Severity, text: &[u8]) {
        self.sorter.push(Entry::new(Kind::Message, track.0, time, severity as u64), &[], text);
    }

    /// Adds a sample.
    pub fn sample(&mut self, Sample { track, time, stack, blocking }: Sample) {
        self.sorter.push(Entry { site: stack.0, ..Entry::new(Kind::Sample, track.0, time, blocking.into()) }, &[], &[]);
    }

    /// A core changes threads.
    pub fn switch(&mut self, Switch { cpu, time, from, state, wait_reason, to }: Switch) {
        let site = wait_reason.map_or(NO_SITE, |reason| reason.0);
        self.sorter.push(Entry { site, ..Entry::new(Kind::Switch, cpu, time, state as u64) }, &pack_ids(from, to), &[]);
    }

    /// A thread becomes runnable, woken by whichever thread is on `from_cpu`.
    pub fn wakeup(&mut self, tid: u64, time: Time, from_cpu: Option<u32>) {
        self.sorter.push(Entry::new(Kind::Wakeup, 0, time, tid), &pack_ids(None, from_cpu.map(u64::from)), &[]);
    }

    /// The same, from a source that knows the waker's id. It gives none for an interrupt.
    pub fn wakeup_by(&mut self, tid: u64, time: Time, waker: Option<u64>) {
        self.sorter.push(Entry::new(Kind::Wakeup, 0, time, tid), &pack_ids(waker, None), &[]);
    }

    /// Gives the sink everything, in order. It fails only if the scratch folder does.
    pub fn finish(self, sink: &mut impl Sink) -> Result<(), Fault> {
        let mut driver = Driver::new(sink, &self.names, self.clock_origin);
        self.sorter.finish(|batch| driver.drive(batch)).map_err(Fault::Output)?;
        driver.finish();
        Ok(())
    }
}
