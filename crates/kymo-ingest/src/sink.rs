use kymo_model::rows::{Crash, FrameImage, Parameter, ParameterKey};
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{
    AnomalyKind, FrameSetId, Gap, GapKind, Message, NameId, Note, PlotId, PlotPoint, PlotStyle, Series, Sink, Site,
    SiteId, Span, Time, Track, TrackId, TrackKind,
};
use kymo_store::Definition;
use kymo_store::zones::encode_note;

use crate::Ingest;
use crate::frames::Mark;
use crate::memory::Heap;
use crate::names::OVERFLOW_SITE;
use crate::nesting::Nesting;

impl Ingest {
    fn with_nesting(&mut self, track: TrackId) -> TrackId {
        if self.tracks.len() < self.identities.track_count() {
            self.tracks.push(Nesting::new(track));
        }
        track
    }

    fn counting_overflow(&mut self, site: SiteId) -> SiteId {
        if site == OVERFLOW_SITE {
            self.anomalies.add(AnomalyKind::TooManySites, "", 1, None, None);
        }
        site
    }

    fn add_mark(&mut self, set: FrameSetId, time: Time, mark: Mark) {
        let time = self.in_range(time, None);
        self.frames.add(set, time, mark, &mut self.writer, &mut self.anomalies);
    }

    fn add_gap(&mut self, track: TrackId, span: Span, kind: GapKind, anomaly: AnomalyKind) -> Span {
        let span = self.span_in_range(span, Some(track));
        self.writer.push(Gap { track, start: span.start, end: span.end, kind });
        self.anomalies.on_track(anomaly, track, span.start);
        span
    }
}

impl Sink for Ingest {
    fn property(&mut self, key: &str, value: &str) {
        self.writer.define(Definition::Property(key.to_owned(), value.to_owned()));
    }

    fn origin(&mut self, unix_ns: i64) {
        if !std::mem::replace(&mut self.has_origin, true) {
            self.writer.define(Definition::Origin(unix_ns));
        }
    }

    fn name_process(&mut self, pid: u64, name: &str) {
        self.identities.name_process(&mut self.writer, pid, name);
    }

    fn thread(&mut self, pid: u64, tid: u64) -> TrackId {
        self.thread_since(pid, tid, Time::MAX)
    }

    fn thread_since(&mut self, pid: u64, tid: u64, born: Time) -> TrackId {
        let track = self.identities.thread(&mut self.writer, pid, tid, born);
        self.with_nesting(track)
    }

    fn add_track(&mut self, track: Track) -> TrackId {
        let track = self.identities.add_track(&mut self.writer, track);
        self.with_nesting(track)
    }

    fn name_track(&mut self, track: TrackId, name: &str) {
        self.lanes.family(track).for_each(|lane| self.identities.name_track(&mut self.writer, lane, name));
    }

    fn identify_track(&mut self, track: TrackId, kind: TrackKind, pid: u64, tid: Option<u64>) {
        self.lanes.family(track).for_each(|lane| self.identities.identify(&mut self.writer, lane, kind, pid, tid));
    }

    fn end_track(&mut self, track: TrackId, time: Time) {
        let time = self.in_range(time, Some(track));
        for lane in self.lanes.without_intervals(track) {
            self.abandon_zones(lane, time);
        }
        self.identities.end_track(track, time);
    }

    fn site(&mut self, site: &Site) -> SiteId {
        let site = self.names.site(&mut self.writer, site);
        self.counting_overflow(site)
    }

    fn reserve_site(&mut self) -> SiteId {
        let site = self.names.reserve_site(&mut self.writer);
        self.counting_overflow(site)
    }

    fn define_site(&mut self, id: SiteId, site: Site) {
        self.names.define_site(&mut self.writer, id, site);
    }

    fn name(&mut self, name: &str) -> NameId {
        self.names.key(&mut self.writer, name)
    }

    #[inline(always)]
    fn begin(&mut self, track: TrackId, time: Time, site: SiteId) {
        let nesting = &mut self.tracks[track.0 as usize];
        if nesting.is_in_order(time) && nesting.has_room() && !nesting.is_too_deep() {
            nesting.begin(time, site);
        } else {
            self.begin_slowly(track, time, site);
        }
    }

    #[inline(always)]
    fn end(&mut self, track: TrackId, time: Time) {
        if !self.tracks[track.0 as usize].try_end(time, None) {
            self.end_slowly(track, time, None);
        }
    }

    #[inline(always)]
    fn end_site(&mut self, track: TrackId, time: Time, site: SiteId) {
        if !self.tracks[track.0 as usize].try_end(time, Some(site)) {
            self.end_slowly(track, time, Some(site));
        }
    }

    #[inline]
    fn annotate(&mut self, track: TrackId, note: Note<'_>) {
        self.annotate_zone(track, None, |out| encode_note(out, note));
    }

    #[inline]
    fn annotate_site(&mut self, track: TrackId, site: SiteId, note: Note<'_>) {
        self.annotate_zone(track, Some(site), |out| encode_note(out, note));
    }

    fn interval(&mut self, track: TrackId, span: Span, site: SiteId, notes: &[Note<'_>]) {
        self.add_interval(track, span, site, notes);
    }

    fn free_lane(&mut self, track: TrackId, time: Time) -> Option<TrackId> {
        self.find_lane(track, time.clamp(Span::ALL.start + 1, Span::ALL.end - 1), None)
    }

    fn lost(&mut self, track: TrackId, span: Span, depth: usize) {
        let span = self.add_gap(track, span, GapKind::Lost, AnomalyKind::LostEvents);
        self.abandon_zones(track, span.start);
        self.resume_zones(track, span.end, depth);
    }

    fn waited(&mut self, track: TrackId, span: Span) {
        self.add_gap(track, span, GapKind::Waited, AnomalyKind::WaitedForRecorder);
    }

    fn frame_set(&mut self, pid: u64, name: &str) -> FrameSetId {
        self.names.frame_set(&mut self.writer, pid, name)
    }

    fn frame_mark(&mut self, set: FrameSetId, time: Time) {
        self.add_mark(set, time, Mark::Boundary);
    }

    fn frame_marked_on(&mut self, set: FrameSetId, track: TrackId) {
        self.names.frame_marked_on(&mut self.writer, set, track);
    }

    fn frame_begin(&mut self, set: FrameSetId, time: Time) {
        self.add_mark(set, time, Mark::Begin);
    }

    fn frame_end(&mut self, set: FrameSetId, time: Time) {
        self.add_mark(set, time, Mark::End);
    }

    fn frame_image(&mut self, image: FrameImage) {
        if self.is_short_enough(&image.dxt1, "frame images") {
            self.push(image);
        }
    }

    fn plot(&mut self, pid: u64, name: &str) -> PlotId {
        self.names.plot(&mut self.writer, pid, name)
    }

    fn style_plot(&mut self, plot: PlotId, style: PlotStyle) {
        self.names.style_plot(&mut self.writer, plot, style);
    }

    fn plot_point(&mut self, plot: PlotId, time: Time, value: f64) {
        let time = self.in_range(time, None);
        if value.is_finite() {
            self.push(PlotPoint { plot, time, value });
        } else {
            self.anomalies.add(AnomalyKind::NonFinitePlotValue, self.names.plot_name(plot), 1, None, Some(time));
        }
    }

    fn rename(&mut self, pid: u64, series: Series, name: &str) {
        self.names.rename(&mut self.writer, pid, series, name.to_owned());
        if let Series::Pool(pool) = series {
            self.rename(pid, Series::Plot(self.heaps[pool.0 as usize].plot()), &Heap::plot_name(name));
        }
    }

    fn message(&mut self, mut message: Message) {
        message.time = self.in_range(message.time, Some(message.track));
        if message.text.len() > MAX_TEXT_BYTES {
            message.text.truncate(MAX_TEXT_BYTES);
            self.anomalies.on_track(AnomalyKind::TextTooLong, message.track, message.time);
        }
        self.push(message);
    }

    fn parameter(&mut self, key: ParameterKey, parameter: Parameter) {
        self.writer.define(Definition::Parameter(key, parameter));
    }

    fn crash(&mut self, crash: Crash) {
        let time = self.in_range(crash.time, Some(crash.track));
        self.writer.define(Definition::Crash(Crash { time, ..crash }));
    }

    fn anomaly(&mut self, kind: AnomalyKind, subject: &str, count: u64, place: Option<(TrackId, Time)>) {
        let (track, time) = place.unzip();
        self.anomalies.add(kind, subject, count, track, time);
    }
}
