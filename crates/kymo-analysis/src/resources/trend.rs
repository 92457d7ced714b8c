//! A plot in a span, small enough for a table's cell.

use kymo_model::{PlotId, PlotPoint, Span, Time};
use kymo_store::{Selection, Trace};

use crate::ordered::{self, Direction};
use crate::timeline::{self, Detail, Viewport};

const COLUMNS: u32 = 96;
/// After a burst, a rest of at least 1/this of the span is worth a look-up of the value that held in it.
const RESTS: u64 = 16;

/// A plot whose values hold until the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trend {
    /// In order: the value at the start if there is one yet, the greatest in each short stretch, and that at the end.
    pub points: Vec<(Time, f64)>,
}

impl Trend {
    /// The greatest value.
    pub fn peak(&self) -> Option<f64> {
        self.points.iter().map(|&(_, value)| value).max_by(f64::total_cmp)
    }
}

/// Adds the greatest values in `span`. A cell that sticks out of it may have its own outside, and is looked into.
fn add_peaks(trace: &Trace, plot: PlotId, span: Span, peaks: &mut Vec<(Span, f64)>) {
    let viewport = Viewport { span, columns: COLUMNS, detail: Detail::Full };
    let lanes = timeline::rows::<PlotPoint>(trace, &viewport, &[plot]).lanes;
    let cells = lanes.iter().filter(|lane| lane.row == 0).flat_map(|lane| &lane.cells);
    for cell in cells.filter(|cell| span.overlaps(cell.span())) {
        let part = cell.span().intersection(span);
        if part == cell.span() || part == span {
            peaks.push((part, cell.value(0)));
        } else {
            add_peaks(trace, plot, part, peaks);
        }
    }
}

/// How a plot went in `span`, from its summaries.
pub fn trend(trace: &Trace, plot: PlotId, span: Span) -> Trend {
    let held_at = |time: Time| {
        let before = Selection::of(plot, Span::new(Span::ALL.start, time));
        let mut points = ordered::rows::<PlotPoint>(trace, before, Direction::Backwards).peekable();
        let latest = points.peek()?.time;
        // Points of one time come in the order in which they were stored.
        Some((time, points.take_while(|point| point.time == latest).last()?.value))
    };
    let (mut peaks, mut points) = (Vec::new(), Vec::from_iter(held_at(span.start)));
    add_peaks(trace, plot, span, &mut peaks);
    let nexts = peaks.iter().skip(1).map(|(next, _)| next.start).chain([span.end]);
    for (&(part, peak), next) in peaks.iter().zip(nexts) {
        points.push((part.start, peak));
        if part.duration() > 0 && Span::new(part.end, next).duration() > span.duration() / RESTS {
            points.extend(held_at(part.end));
        }
    }
    points.extend(held_at(span.end));
    Trend { points }
}
