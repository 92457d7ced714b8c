//! The trace, or a range of it, against the whole of its baseline.

use std::sync::{Arc, Weak};

use kymo_analysis::diff::{self, Diff, DiffError, Interval, Kind, Level, Row, Scope, Verdict};
use kymo_analysis::zones::{self, FlameView, Side, Source, Tree};
use kymo_model::Span;
use kymo_store::Trace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::find::{BucketInfo, bucket_infos};
use super::span_or_all;
use super::trees::{FlameGraph, TreeSource, flame_graph, stretches};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::{Session, revision};

const MOST_ROWS: usize = 2000;

/// Tells one pair of traces, each as it was at some moment, and one range, from another.
#[derive(Clone)]
pub(super) struct Pair(Weak<Session>, [String; 2], Span);

impl PartialEq for Pair {
    fn eq(&self, other: &Pair) -> bool {
        self.0.ptr_eq(&other.0) && self.1 == other.1 && self.2 == other.2
    }
}

struct Compared {
    pair: Pair,
    new: Arc<Trace>,
    base: Arc<Trace>,
    diff: Arc<Diff>,
}

impl Compared {
    fn of(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<Compared, Stop> {
        let baseline = session.baseline().ok_or("There is no trace to compare with.")?;
        let (new, base, span) = (session.trace(), baseline.trace(), span_or_all(span));
        let pair = Pair(Arc::downgrade(&baseline), [revision(&new), revision(&base)], span);
        // Half a comparison would mislead.
        let goes_on = |share: f64| work.report(share, || None::<()>).is_ok();
        let scope = Scope { spans: [Span::ALL, span], goes_on: &goes_on, ..Scope::default() };
        let compute = || diff::diff_within(std::slice::from_ref(&base), std::slice::from_ref(&new), scope);
        let diff = session.zones.diff.try_get(pair.clone(), compute).map_err(|error| match error {
            DiffError::NothingInRange(_) => "No zone or frame starts in the selection. Select more, or nothing.".into(),
            error => format!("{error}."),
        })?;
        Ok(Compared { pair, new, base, diff })
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison {
    /// Changes come first, by their effect.
    rows: Vec<ChangeInfo>,
    subjects: usize,
    /// Whether a zone's figures are per frame, and not per call.
    is_per_frame: bool,
    is_unlike: bool,
    has_losses: bool,
}

/// What a row is about.
#[derive(PartialEq, Serialize, Deserialize, TS)]
pub(super) struct Subject {
    #[ts(type = r#""common" | "zone" | "frames" | "memory""#)]
    kind: String,
    name: String,
    file: String,
    line: u32,
}

impl From<&Row> for Subject {
    fn from(row: &Row) -> Subject {
        Subject { kind: row.kind.as_str().into(), name: row.name.clone(), file: row.file.clone(), line: row.line }
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ChangeInfo {
    subject: Subject,
    #[ts(type = r#""worse" | "better" | "new" | "vanished" | "absorbed" | "same" | "tooFew""#)]
    verdict: &'static str,
    #[ts(type = r#""typical" | "mean" | "peak""#)]
    measure: &'static str,
    base: Option<LevelInfo>,
    new: Option<LevelInfo>,
    /// In percent: the estimate, and the least and the greatest that the runs allow.
    change: Option<[f64; 3]>,
    effect: f64,
}

#[derive(Serialize, TS)]
struct LevelInfo {
    value: f64,
    calls: f64,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct ComparedFlameRequest {
    source: TreeSource,
    bottom_up: bool,
    focus: Vec<u64>,
    span: Option<TimeSpan>,
}

#[derive(Deserialize, TS)]
pub(super) struct OverlayRequest {
    subject: Subject,
    span: Option<TimeSpan>,
}

fn change_info(row: &Row) -> ChangeInfo {
    let level = |it: Level| LevelInfo { value: it.value, calls: it.calls };
    // JSON has no infinity.
    let percents = |it: Interval| [it.percent(), it.bounds()[0], it.bounds()[1]].map(|percent| percent.min(f64::MAX));
    ChangeInfo {
        subject: row.into(),
        verdict: match row.verdict {
            Verdict::Worse => "worse",
            Verdict::Better => "better",
            Verdict::New => "new",
            Verdict::Vanished => "vanished",
            Verdict::Absorbed => "absorbed",
            Verdict::Same => "same",
            Verdict::TooFew => "tooFew",
        },
        measure: row.measure.as_str(),
        base: row.base.map(level),
        new: row.new.map(level),
        change: row.change.map(percents),
        effect: row.effect,
    }
}

pub(super) fn rows(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<Comparison, Stop> {
    let diff = Compared::of(session, span, work)?.diff;
    Ok(Comparison {
        rows: diff.rows.iter().take(MOST_ROWS).map(change_info).collect(),
        subjects: diff.rows.len(),
        is_per_frame: diff.frame_set.is_some(),
        is_unlike: diff.is_unlike,
        has_losses: diff.has_losses,
    })
}

/// The baseline's durations, and then the trace's.
pub(super) fn histograms(
    session: &Session,
    request: OverlayRequest,
    work: &Work,
) -> Result<[Vec<BucketInfo>; 2], Stop> {
    let diff = Compared::of(session, request.span, work)?.diff;
    let row = diff.rows.iter().find(|&row| Subject::from(row) == request.subject);
    Ok(row.map(|row| diff.histograms(row)).unwrap_or_default().map(|counts| bucket_infos(zones::buckets(counts))))
}

/// Its amounts are per frame if the comparison's are. Otherwise the baseline's are scaled to the length of any range.
pub(super) fn flame(session: &Session, request: ComparedFlameRequest, work: &Work) -> Result<FlameGraph, Stop> {
    let (compared, source) = (Compared::of(session, request.span, work)?, Source::from(request.source));
    let (diff, span) = (&compared.diff, span_or_all(request.span));
    let tree = session.zones.compared_tree.try_get((compared.pair.clone(), request.source), || {
        let mut tree = Tree::for_comparison();
        for (done, trace, side, span) in
            [(0.0, &compared.new, Side::New, span), (0.5, &compared.base, Side::Base, Span::ALL)]
        {
            let (tracks, spans) = (source.tracks(trace.catalog(), None), stretches(trace, source, span));
            let report = |share: f64, _: &Tree| work.report(done + share / 2.0, || None::<()>);
            tree.gather((trace, side), source, &tracks, &spans, report)?;
        }
        Ok::<_, Stop>(tree)
    })?;
    let frames = diff.rows.iter().find(|row| row.kind == Kind::Frames && Some(&row.name) == diff.frame_set.as_ref());
    let per_frame = |level: Option<Level>| level.map_or(1.0, |frames| 1.0 / frames.calls.max(1.0));
    let [range_ns, base_ns] =
        [span.intersection(compared.new.span()), compared.base.span()].map(|it| it.duration().max(1) as f64);
    let by_length = request.span.map_or(1.0, |_| range_ns / base_ns);
    let scales = frames.map_or([1.0, by_length], |row| [row.new, row.base].map(per_frame));
    let view = FlameView { bottom_up: request.bottom_up, focus: request.focus, scales };
    Ok(flame_graph(compared.new.catalog(), &tree, &view))
}
