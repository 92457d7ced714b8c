//! The times of a set's frames, and the step from one frame to the next.

use axum::Json;
use kymo_analysis::ordered::{self, Direction};
use kymo_analysis::timeline;
use kymo_model::rows::FrameImage;
use kymo_model::{Frame, FrameSetId, Span};
use kymo_store::Selection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::time::{ExactTime, TimeSpan, span_or_all};
use super::work::{Stop, Work};
use super::zones::PER_MILLE;
use crate::session::{Session, revision};

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct FrameTimesRequest {
    set: u32,
    /// Null for the whole trace.
    span: Option<TimeSpan>,
    budget_ns: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct FrameTimes {
    count: u64,
    mean_ns: u64,
    /// At 50, 90, 99 and 99.9%.
    percentiles_ns: [u64; 4],
    late: u64,
    /// The worst first.
    slowest: Vec<FramePlace>,
}

#[derive(Serialize, TS)]
pub(super) struct FramePlace {
    number: u64,
    span: TimeSpan,
}

/// Asks for the first frame that ends after a time, or backwards for the last that starts before it.
#[derive(Deserialize, TS)]
pub(super) struct NearFrameRequest {
    set: u32,
    time: ExactTime,
    backwards: bool,
}

#[derive(Serialize, TS)]
pub(super) struct NearFrame {
    frame: FramePlace,
    /// The number of the last frame up to it that has an image, or else of the first that has.
    pictured: Option<u64>,
}

impl From<Frame> for FramePlace {
    fn from(frame: Frame) -> FramePlace {
        FramePlace { number: frame.number, span: Span::new(frame.start, frame.end).into() }
    }
}

impl From<&timeline::FrameTimes> for FrameTimes {
    fn from(timeline::FrameTimes { durations, late, slowest }: &timeline::FrameTimes) -> FrameTimes {
        let (count, mean_ns) = durations.sums().map_or((0, 0), |sums| (sums.count, sums.total_ns / sums.count));
        FrameTimes {
            count,
            mean_ns,
            percentiles_ns: PER_MILLE.map(|per_mille| durations.percentile_ns(per_mille)),
            late: *late,
            slowest: slowest.iter().copied().map(FramePlace::from).collect(),
        }
    }
}

pub(super) fn times(session: &Session, request: FrameTimesRequest, work: &Work) -> Result<FrameTimes, Stop> {
    let (trace, frames) = (session.trace(), (FrameSetId(request.set), span_or_all(request.span)));
    let progress = |share, times: &timeline::FrameTimes| work.report(share, || Some(FrameTimes::from(times)));
    let compute = || timeline::frame_times(&trace, frames, request.budget_ns, progress);
    Ok(FrameTimes::from(&*session.zones.frames.try_get((revision(&trace), frames, request.budget_ns), compute)?))
}

pub(super) fn near(session: &Session, request: NearFrameRequest) -> Json<Option<NearFrame>> {
    let (trace, time) = (session.trace(), request.time.0);
    let (span, direction) = match request.backwards {
        true => (Span::new(Span::ALL.start, time - 1), Direction::Backwards),
        false => (Span::new(time + 1, Span::ALL.end), Direction::Forwards),
    };
    let frame = ordered::rows::<Frame>(&trace, Selection::of(request.set, span), direction).next();
    Json(frame.map(|frame| {
        // Images are indexed by their frames' numbers.
        let image =
            |span, direction| ordered::rows::<FrameImage>(&trace, Selection::of(request.set, span), direction).next();
        let last = image(Span::new(0, frame.number as i64), Direction::Backwards);
        let pictured = last.or_else(|| image(Span::ALL, Direction::Forwards)).map(|it| it.number);
        NearFrame { frame: frame.into(), pictured }
    }))
}
