//! The times of a set's frames, and the step from one frame to the next.

use axum::Json;
use kymo_analysis::ordered::{self, Direction};
use kymo_analysis::timeline::frame_times;
use kymo_model::rows::FrameImage;
use kymo_model::{Frame, FrameSetId, Span};
use kymo_store::Selection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::time::{ExactTime, TimeSpan};
use super::work::{Stop, Work};
use crate::session::Session;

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
    /// The number of the last frame up to it that has an image.
    pictured: Option<u64>,
}

impl From<Frame> for FramePlace {
    fn from(frame: Frame) -> FramePlace {
        FramePlace { number: frame.number, span: Span::new(frame.start, frame.end).into() }
    }
}

pub(super) fn times(session: &Session, request: FrameTimesRequest, _: &Work) -> Result<FrameTimes, Stop> {
    let span = request.span.map_or(Span::ALL, Span::from);
    let times = frame_times(&session.trace(), FrameSetId(request.set), span, request.budget_ns);
    Ok(FrameTimes {
        count: times.count,
        mean_ns: times.mean_ns,
        percentiles_ns: times.percentiles_ns,
        late: times.late,
        slowest: times.slowest.into_iter().map(FramePlace::from).collect(),
    })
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
        let so_far = Selection::of(request.set, Span::new(0, frame.number as i64));
        let pictured = ordered::rows::<FrameImage>(&trace, so_far, Direction::Backwards).next().map(|it| it.number);
        NearFrame { frame: frame.into(), pictured }
    }))
}
