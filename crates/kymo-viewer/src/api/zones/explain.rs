//! Why frames and zones were slow.

use kymo_analysis::explain::{self, Answer, Cause, Explanation, Question, Refusal, Sentence, Subject, Word};
use kymo_model::{Catalog, FrameSetId, SiteId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::span_or_all;
use crate::api::inspect::brief;
use crate::api::stack::{StackLine, stack_lines};
use crate::api::time::{ExactTime, TimeSpan};
use crate::api::work::{Stop, Work};
use crate::session::Session;

const MOST_HITCHES: usize = 50;

#[derive(Deserialize, TS)]
pub(super) struct ExplainRequest {
    subject: ExplainSubject,
    /// Null for the whole trace.
    span: Option<TimeSpan>,
}

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum ExplainSubject {
    /// With no number, the set's hitches.
    Frames { set: u32, number: Option<u64> },
    /// The hitches among the zones that have this site's name.
    Site { site: u32 },
    /// One zone, by its id in decimal.
    Zone { id: String },
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Explained {
    /// Why nothing can be explained.
    refusal: Option<String>,
    instances: u64,
    typical_ns: u64,
    /// How many took half as long again, where all were counted.
    hitches: Option<u64>,
    /// Whether there may be more hitches than were explained.
    is_cut: bool,
    /// By their first cause. The group that lost the most time comes first.
    groups: Vec<Vec<ExplanationInfo>>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ExplanationInfo {
    /// A frame's number or a zone's id, in decimal.
    id: String,
    span: TimeSpan,
    track: Option<u32>,
    is_hitch: bool,
    headline: Vec<WordInfo>,
    causes: Vec<CauseInfo>,
    notes: Vec<Vec<WordInfo>>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct CauseInfo {
    #[ts(type = r#""slower" | "more_calls" | "lock" | "preempted" | "blocked" | "gc" | "gpu" | "other""#)]
    kind: &'static str,
    name: String,
    excess_ns: i64,
    /// The zones that were open, outermost first.
    path: Vec<String>,
    sentence: Vec<WordInfo>,
    place: Option<TimeSpan>,
    stack: Vec<StackLine>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum WordInfo {
    Text(String),
    Name(String),
    Duration(u64),
    Time(ExactTime),
}

fn words(sentence: &Sentence) -> Vec<WordInfo> {
    let word = |word: &Word| match word {
        Word::Text(text) => WordInfo::Text(text.clone()),
        Word::Name(name) => WordInfo::Name(brief(name)),
        &Word::Duration(ns) => WordInfo::Duration(ns),
        &Word::Time(time) => WordInfo::Time(ExactTime(time)),
    };
    sentence.0.iter().map(word).collect()
}

fn explanation_info(catalog: &Catalog, it: &Explanation, typical_ns: u64) -> ExplanationInfo {
    let cause = |cause: &Cause| CauseInfo {
        kind: cause.kind.as_str(),
        name: brief(&cause.name),
        excess_ns: cause.excess_ns,
        path: cause.path.iter().map(|name| brief(name)).collect(),
        sentence: words(&cause.sentence),
        place: cause.place.map(TimeSpan::from),
        stack: stack_lines(catalog, cause.stack),
    };
    ExplanationInfo {
        id: it.number.to_string(),
        span: it.span.into(),
        track: it.track.map(|track| track.0),
        is_hitch: explain::is_hitch(it.span.duration(), typical_ns),
        headline: words(&it.headline),
        causes: it.causes.iter().map(cause).collect(),
        notes: it.notes.iter().map(words).collect(),
    }
}

fn explained(catalog: &Catalog, answer: &Answer, is_cut: bool) -> Explained {
    let info = |it| explanation_info(catalog, it, answer.typical_ns);
    Explained {
        refusal: None,
        instances: answer.instances,
        typical_ns: answer.typical_ns,
        hitches: answer.hitches,
        is_cut,
        groups: answer.groups().into_iter().map(|group| group.into_iter().map(info).collect()).collect(),
    }
}

pub(super) fn explain(session: &Session, request: ExplainRequest, work: &Work) -> Result<Explained, Stop> {
    let trace = session.trace();
    let subject = match request.subject {
        ExplainSubject::Frames { set, number } => Subject::Frames { set: Some(FrameSetId(set)), number },
        ExplainSubject::Site { site } => Subject::Zones(trace.catalog().sites[SiteId(site)].name.clone()),
        ExplainSubject::Zone { id } => Subject::Zone(id.parse().map_err(|_| "That is no zone's id.")?),
    };
    let question = Question { subject, span: span_or_all(request.span), track: None, limit: MOST_HITCHES };
    let refused = |why: String| Ok(Explained { refusal: Some(why), ..Explained::default() });
    let goes_on = |share: f64, so_far: Option<&Answer>| {
        work.report(share, || so_far.map(|so_far| explained(trace.catalog(), so_far, share < 1.0))).is_ok()
    };
    let answer = match explain::explain_while(&trace, &question, goes_on) {
        Ok(answer) => answer,
        Err(Refusal::TooFew(_) | Refusal::NoFrames | Refusal::NoSuchZone(_)) if request.span.is_some() => {
            return refused("too few start in the selection to call any typical. Select more, or nothing".into());
        }
        Err(refusal) => return refused(refusal.to_string()),
    };
    work.check()?;
    Ok(explained(trace.catalog(), &answer, answer.explanations.len() == MOST_HITCHES))
}
