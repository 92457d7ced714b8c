use crate::code::{Blob, Code, Image, SourceLine};
use crate::event::{Collection, Event, Field, FlowStep, Key, Pause};
use crate::rows::{Crash, FrameImage, Parameter, ParameterKey};
use crate::system::{Access, CoreStay, CpuPlace, HardwareSample, Lock, MemoryCall, OsThread, Sample, Switch};
use crate::{
    AnomalyKind, CodeId, FrameSetId, LockId, Message, NameId, Note, PlotId, PlotStyle, PoolId, Site, SiteId, Span,
    StackId, Time, Track, TrackId, TrackKind, ZoneId,
};

/// Something that is found by its name within a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    /// A plot.
    Plot(PlotId),
    /// A set of frames.
    FrameSet(FrameSetId),
    /// A pool of memory.
    Pool(PoolId),
}

/// What every decoder writes to.
///
/// A decoder reports what its source says, mistakes included: the sink owns nesting, identity and order, and turns
/// each mistake into an anomaly. No call can fail. Zones must come in order within one track; nothing else need be in
/// any order. An id is valid only if this sink gave it out.
pub trait Sink: EventSink + SystemSink {
    /// States a fact about the whole trace, such as its `source`. The last value of a key wins.
    fn property(&mut self, key: &str, value: &str);
    /// States when time 0 was, in nanoseconds since the Unix epoch. The first call wins.
    fn origin(&mut self, unix_ns: i64);
    /// Names a process.
    fn name_process(&mut self, pid: u64, name: &str);

    /// The track of a live thread, made on first use.
    fn thread(&mut self, pid: u64, tid: u64) -> TrackId;
    /// The same, for a source that may lag behind the one that ends tracks: a track that ended after the thread was
    /// `born` is still that thread's.
    fn thread_since(&mut self, pid: u64, tid: u64, born: Time) -> TrackId;
    /// Adds a track that is not found by its thread id, such as a fiber's.
    fn add_track(&mut self, track: Track) -> TrackId;
    /// Names or renames a track.
    fn name_track(&mut self, track: TrackId, name: &str);
    /// States late what an [added](Sink::add_track) track stands for. A thread that has no track yet gets this one.
    fn identify_track(&mut self, track: TrackId, kind: TrackKind, pid: u64, tid: Option<u64>);
    /// Ends a track: its open zones become unfinished, and the next use of its thread id makes a new track.
    fn end_track(&mut self, track: TrackId, time: Time);

    /// The id of a site. Equal sites share one.
    fn site(&mut self, site: &Site) -> SiteId;
    /// A new id for a site whose description will come later, through [`Sink::define_site`].
    fn reserve_site(&mut self) -> SiteId;
    /// Describes a reserved site.
    fn define_site(&mut self, id: SiteId, site: Site);
    /// The id of a field's key. Equal keys share one.
    fn name(&mut self, name: &str) -> NameId;

    /// Opens a zone inside the track's innermost open one.
    fn begin(&mut self, track: TrackId, time: Time, site: SiteId);
    /// Closes the track's innermost open zone.
    fn end(&mut self, track: TrackId, time: Time);
    /// Closes the track's innermost open zone of `site`, even if others are open inside it.
    /// This also names a zone whose begin was [lost](Sink::lost).
    fn end_site(&mut self, track: TrackId, time: Time, site: SiteId);
    /// Adds a note to the track's innermost open zone.
    fn annotate(&mut self, track: TrackId, note: Note<'_>);
    /// Adds a note to the track's innermost open zone of `site`, even if others are open inside it.
    fn annotate_site(&mut self, track: TrackId, site: SiteId, note: Note<'_>);

    /// Adds a whole zone to a track that takes no begins and ends, such as a GPU queue. These may come in any order and
    /// overlap: those given between two flushes are nested by their times, and the rest go on extra lanes.
    fn interval(&mut self, track: TrackId, span: Span, site: SiteId, notes: &[Note<'_>]);
    /// The track itself or one of its extra lanes, with nothing on it from `time` on. This is for a zone that need not
    /// nest with its neighbours: [begin](Sink::begin), annotate and end it there. None if there are too many lanes.
    fn free_lane(&mut self, track: TrackId, time: Time) -> Option<TrackId>;

    /// States that the track's events in `span` were lost, and that `depth` zones were open after it.
    /// Zones open before it become unfinished, and those open after it partial.
    fn lost(&mut self, track: TrackId, span: Span, depth: usize);
    /// States that the track spent `span` waiting for the recorder.
    fn waited(&mut self, track: TrackId, span: Span);

    /// The id of a process's frame set. The unnamed one is [`FrameSet::DEFAULT`](crate::FrameSet::DEFAULT).
    fn frame_set(&mut self, pid: u64, name: &str) -> FrameSetId;
    /// Ends the set's current frame, if there is one, and begins the next.
    fn frame_mark(&mut self, set: FrameSetId, time: Time);
    /// States which track marked a frame of the set, if the source knows. Frames are explained by that track's zones.
    fn frame_marked_on(&mut self, set: FrameSetId, track: TrackId);
    /// Begins a frame of a discontinuous set.
    fn frame_begin(&mut self, set: FrameSetId, time: Time);
    /// Ends a frame of a discontinuous set.
    fn frame_end(&mut self, set: FrameSetId, time: Time);
    /// Adds a picture of a frame, which need not have ended yet.
    fn frame_image(&mut self, image: FrameImage);

    /// The id of a process's plot.
    fn plot(&mut self, pid: u64, name: &str) -> PlotId;
    /// Sets how a plot is drawn.
    fn style_plot(&mut self, plot: PlotId, style: PlotStyle);
    /// Adds a value to a plot.
    fn plot_point(&mut self, plot: PlotId, time: Time, value: f64);

    /// Renames a series that had to be made before its name was known. One that has the name already stays apart.
    fn rename(&mut self, pid: u64, series: Series, name: &str);

    /// Adds a message.
    fn message(&mut self, message: Message);
    /// States a parameter, or its new value.
    fn parameter(&mut self, key: ParameterKey, parameter: Parameter);
    /// States that a program crashed.
    fn crash(&mut self, crash: Crash);

    /// Counts `count` occurrences of an anomaly that only the decoder can see.
    /// Each distinct `subject` is counted apart, so subjects must be few.
    fn anomaly(&mut self, kind: AnomalyKind, subject: &str, count: u64, place: Option<(TrackId, Time)>);
}

/// The part of a [`Sink`] that takes typed events, spans with ids, flows and collections.
///
/// The calls for one [`Key`] must come in the order in which they happened.
pub trait EventSink {
    /// Adds an instant.
    fn event(&mut self, event: Event, fields: &[Field<'_>]);
    /// Names an address of a process, from `time` on. Fields that point to it show the name.
    fn label_address(&mut self, pid: u64, address: u64, time: Time, name: NameId);

    /// The first of the async lanes that a process's spans of one group share, made on first use.
    fn async_lanes(&mut self, pid: u64, group: &str) -> TrackId;
    /// Opens a zone inside the key's innermost open one, or else on a free one of the [`lanes`](Self::async_lanes).
    /// Gives the lane, to annotate it there; none if there are too many.
    fn span_begin(&mut self, key: Key, lanes: TrackId, time: Time, site: SiteId) -> Option<TrackId>;
    /// The lane that the key's open zones are on, if it has any.
    fn span_lane(&self, key: Key) -> Option<TrackId>;
    /// Closes the key's innermost open zone, or its innermost of `site`. With the last one, the lane is free again.
    fn span_end(&mut self, key: Key, time: Time, site: Option<SiteId>);

    /// The track's innermost open zone.
    fn open_zone(&self, track: TrackId) -> Option<ZoneId>;
    /// Puts a zone, which may have ended, in the key's chain of flows.
    fn flow(&mut self, key: Key, step: FlowStep, zone: ZoneId, time: Time);

    /// Adds a garbage collection.
    fn collection(&mut self, collection: Collection, fields: &[Field<'_>]);
    /// Adds a collector's pause. The source also makes it a zone, so that it shows on the timeline.
    fn pause(&mut self, pause: Pause);
}

/// The part of a [`Sink`] that takes stacks, locks, memory and scheduling.
///
/// The events of one lock, one pool, one core or one woken thread must come in the order in which they happened.
pub trait SystemSink {
    /// The id of an address in a process, and whether it is new, and so still to be [described](Self::describe_code).
    fn code(&mut self, pid: u64, address: u64) -> (CodeId, bool);
    /// Says what an address resolves to.
    fn describe_code(&mut self, id: CodeId, code: Code);
    /// States that a process has mapped an image, in place of whatever was at those addresses.
    fn map_image(&mut self, pid: u64, image: Image);
    /// The id of an instruction, which kymo resolves itself from the [image](Self::map_image) that holds it.
    /// For a call, give an address inside it: the return address less one.
    fn native_code(&mut self, pid: u64, address: u64) -> CodeId;
    /// The id of a line of a script. Equal lines share one.
    fn script_code(&mut self, line: &SourceLine) -> CodeId;
    /// The id of a stack, innermost call first. Equal stacks share one, and an empty one has none.
    fn stack(&mut self, calls: &[CodeId]) -> Option<StackId>;
    /// A new id for a stack whose calls will come later, as in a `.tracy` file. It is never another stack's caller.
    fn reserve_stack(&mut self) -> StackId;
    /// Describes a reserved stack: it becomes the call at `innermost`, made from the [stack](Self::stack) `caller`.
    fn define_stack(&mut self, id: StackId, innermost: CodeId, caller: Option<StackId>);
    /// Embeds a source file or machine code.
    fn blob(&mut self, blob: Blob);
    /// Adds a sample.
    fn sample(&mut self, sample: Sample);
    /// Adds a hardware sample.
    fn hardware_sample(&mut self, sample: HardwareSample);

    /// Adds a lock.
    fn add_lock(&mut self, lock: Lock) -> LockId;
    /// Describes a lock anew, as when it gets a name.
    fn describe_lock(&mut self, id: LockId, lock: Lock);
    /// A track asks for a lock.
    fn lock_wait(&mut self, lock: LockId, track: TrackId, time: Time, access: Access);
    /// A track gets a lock, with or without a wait before.
    fn lock_obtain(&mut self, lock: LockId, track: TrackId, time: Time, access: Access);
    /// A track releases a lock; with no track, whichever holds it exclusively. This may be stamped just after the next
    /// holder's obtain.
    fn lock_release(&mut self, lock: LockId, track: Option<TrackId>, time: Time, access: Access);
    /// Marks the place at which a track holds a lock, or waits for it.
    fn lock_mark(&mut self, lock: LockId, track: TrackId, site: SiteId);

    /// The id of a process's pool. The unnamed one is [`Pool::DEFAULT`](crate::system::Pool::DEFAULT).
    /// Each pool gets a plot of its live bytes.
    fn pool(&mut self, pid: u64, name: &str) -> PoolId;
    /// Memory is allocated.
    fn allocate(&mut self, pool: PoolId, address: u64, size: u64, call: MemoryCall);
    /// Memory is freed. Freeing address 0, if it is not live, is no mistake.
    fn free(&mut self, pool: PoolId, address: u64, call: MemoryCall);
    /// Whether an address is allocated in a pool.
    fn is_live(&self, pool: PoolId, address: u64) -> bool;
    /// Everything in a pool is freed at once.
    fn discard(&mut self, pool: PoolId, call: MemoryCall);

    /// States where a logical CPU sits.
    fn place_cpu(&mut self, cpu: u32, place: CpuPlace);
    /// Adds to what is known of an OS thread. A part that is none stays as it was. With both parts, it also names the
    /// thread's track, and the process whose first thread it is, unless those are given names of their own.
    fn describe_os_thread(&mut self, tid: u64, thread: OsThread);
    /// A core changes threads.
    fn switch(&mut self, switch: Switch);
    /// A thread becomes runnable, woken by whichever thread is on `from_cpu`.
    fn wakeup(&mut self, tid: u64, time: Time, from_cpu: Option<u32>);
    /// The same, from a source that knows the waker's id. It gives none for an interrupt.
    fn wakeup_by(&mut self, tid: u64, time: Time, waker: Option<u64>);
    /// States that `count` of a core's scheduling events and samples were lost in `span`.
    fn core_lost(&mut self, cpu: u32, span: Span, count: u64);
    /// Adds a whole stay, from a source that has already paired its switches.
    fn stay(&mut self, stay: CoreStay);
}
