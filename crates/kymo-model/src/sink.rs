use crate::{
    AnomalyKind, FrameSetId, Message, NameId, Note, PlotId, PlotStyle, Site, SiteId, Span, Time, Track, TrackId,
};

/// What every decoder writes to.
///
/// A decoder reports what its source says, mistakes included: the sink owns nesting, identity and order, and turns
/// each mistake into an anomaly. No call can fail. Zones must come in order within one track; nothing else need be in
/// any order. An id is valid only if this sink gave it out.
pub trait Sink {
    /// States a fact about the whole trace, such as its `source`. The last value of a key wins.
    fn property(&mut self, key: &str, value: &str);
    /// States when time 0 was, in nanoseconds since the Unix epoch. The first call wins.
    fn origin(&mut self, unix_ns: i64);
    /// Names a process.
    fn name_process(&mut self, pid: u64, name: &str);

    /// The track of a live thread, made on first use.
    fn thread(&mut self, pid: u64, tid: u64) -> TrackId;
    /// Adds a track that is not found by its thread id, such as a fiber's.
    fn add_track(&mut self, track: Track) -> TrackId;
    /// Names or renames a track.
    fn name_track(&mut self, track: TrackId, name: &str);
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

    /// States that the track's events in `span` were lost, and that `depth` zones were open after it.
    /// Zones open before it become unfinished, and those open after it partial.
    fn lost(&mut self, track: TrackId, span: Span, depth: usize);
    /// States that the track spent `span` waiting for the recorder.
    fn waited(&mut self, track: TrackId, span: Span);

    /// The id of a process's frame set. The unnamed one is [`FrameSet::DEFAULT`](crate::FrameSet::DEFAULT).
    fn frame_set(&mut self, pid: u64, name: &str) -> FrameSetId;
    /// Ends the set's current frame, if there is one, and begins the next.
    fn frame_mark(&mut self, set: FrameSetId, time: Time);
    /// Begins a frame of a discontinuous set.
    fn frame_begin(&mut self, set: FrameSetId, time: Time);
    /// Ends a frame of a discontinuous set.
    fn frame_end(&mut self, set: FrameSetId, time: Time);

    /// The id of a process's plot.
    fn plot(&mut self, pid: u64, name: &str) -> PlotId;
    /// Sets how a plot is drawn.
    fn style_plot(&mut self, plot: PlotId, style: PlotStyle);
    /// Adds a value to a plot.
    fn plot_point(&mut self, plot: PlotId, time: Time, value: f64);

    /// Adds a message.
    fn message(&mut self, message: Message);

    /// Counts `count` occurrences of an anomaly that only the decoder can see.
    /// Each distinct `subject` is counted apart, so subjects must be few.
    fn anomaly(&mut self, kind: AnomalyKind, subject: &str, count: u64, place: Option<(TrackId, Time)>);
}
