//! Why a frame or a zone was slow.
//!
//! Each instance's time on its thread is divided among call paths and kinds of wait (`profile`, `waits`). The slow
//! one's shares are set against the medians of typical ones (`population`), which ranks the causes (`causes`). A wait
//! is then followed to the work that it waited for (`trail`).

mod causes;
mod frame_track;
mod population;
mod profile;
mod sentence;
mod trail;
pub(crate) mod waits;

use kymo_model::{FrameSetId, Span, StackId, TrackId, ZoneId};
use kymo_store::Trace;

use self::population::{Instance, Population};
use self::profile::Profile;
use self::sentence::say;
pub use self::sentence::{Sentence, Word};
use crate::paths::Paths;

/// Fewer instances than this make none typical.
const LEAST_INSTANCES: u64 = 5;
/// Typical instances are read until they have this many zones, if there are three of them by then.
const TYPICAL_ZONES: u64 = 1_000_000;
/// The share of the work that finding the slowest instances counts as.
const FINDING: f64 = 0.5;

/// What to explain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The slowest frames of a set, or the one with this number. With no set: the unnamed one, or else the largest.
    Frames {
        /// Which set.
        set: Option<FrameSetId>,
        /// Which frame.
        number: Option<u64>,
    },
    /// The slowest zones of this name.
    Zones(String),
    /// One zone, among those of its name.
    Zone(ZoneId),
}

/// A request for explanations.
#[derive(Clone, Debug)]
pub struct Question {
    /// What to explain.
    pub subject: Subject,
    /// Only instances that start in this span are explained, or taken as typical.
    pub span: Span,
    /// The track whose zones a frame is explained by, instead of the one that marks it.
    pub track: Option<TrackId>,
    /// The most to explain.
    pub limit: usize,
}

/// Why nothing can be explained.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Refusal {
    #[error("there are no frames here. Mark them in the program, or explain a zone instead")]
    NoFrames,
    #[error("there is no frame {0} here")]
    NoSuchFrame(u64),
    #[error("there is no finished zone named {0} here")]
    NoSuchZone(String),
    #[error("it takes {LEAST_INSTANCES} instances to call any typical, and there are only {0}. Record for longer")]
    TooFew(u64),
    #[error("the search was stopped")]
    Stopped,
}

/// What kind of thing took the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A call path ran slower.
    Slower,
    /// A call path ran more often.
    MoreCalls,
    /// The thread waited for a lock.
    Lock,
    /// The thread waited for a core.
    Preempted,
    /// The thread waited for something else.
    Blocked,
    /// A garbage collector paused the process.
    Gc,
    /// The thread waited for the GPU.
    Gpu,
    /// The remainder, or the profiler's own doing.
    Other,
}

impl Kind {
    /// The word for it in reports.
    pub fn as_str(self) -> &'static str {
        ["slower", "more_calls", "lock", "preempted", "blocked", "gc", "gpu", "other"][self as usize]
    }
}

/// Where some of the excess went.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// What kind of thing it is.
    pub kind: Kind,
    /// The zone, the lock, the thread that took the core, or the GPU's zone.
    pub name: String,
    /// How much longer it took than usual. Only the remainder can be negative.
    pub excess_ns: i64,
    /// The zones that were open, outermost first.
    pub path: Vec<String>,
    /// What happened.
    pub sentence: Sentence,
    /// Its longest stretch.
    pub place: Option<Span>,
    /// Where the thread blocked, or ran most.
    pub stack: Option<StackId>,
}

/// Why one instance took as long as it did.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// A frame's number, or a zone's [id](ZoneId::number).
    pub number: i64,
    /// When it ran.
    pub span: Span,
    /// The track whose time is accounted for, if there is one.
    pub track: Option<TrackId>,
    /// What it is, how long it took, and how long is usual.
    pub headline: Sentence,
    /// The greatest first and the remainder last. They add up to its duration less the typical one.
    pub causes: Vec<Cause>,
    /// What the trace lacks there.
    pub notes: Vec<Sentence>,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// How many instances there are.
    pub instances: u64,
    /// Their median duration.
    pub typical_ns: u64,
    /// How many took half as long again, where all were counted.
    pub hitches: Option<u64>,
    /// The slowest first: the hitches or, with none, the slowest instance.
    pub explanations: Vec<Explanation>,
}

impl Answer {
    /// The explanations by their first cause. The group that lost the most time comes first.
    pub fn groups(&self) -> Vec<Vec<&Explanation>> {
        let first_cause = |it: &Explanation| it.causes.first().map(|cause| (cause.kind, cause.name.clone()));
        let mut groups: Vec<Vec<&Explanation>> = Vec::new();
        for explanation in &self.explanations {
            match groups.iter_mut().find(|group| first_cause(group[0]) == first_cause(explanation)) {
                Some(group) => group.push(explanation),
                None => groups.push(vec![explanation]),
            }
        }
        let excess = |it: &&Explanation| it.span.duration().saturating_sub(self.typical_ns);
        groups.sort_by_key(|group| std::cmp::Reverse(group.iter().map(excess).fold(0, u64::saturating_add)));
        groups
    }
}

/// Whether a duration is a hitch among those with this median.
pub fn is_hitch(duration: u64, typical_ns: u64) -> bool {
    duration > typical_ns.saturating_add(typical_ns / 2)
}

fn headline(population: &Population, instance: &Instance) -> Sentence {
    let what = match &population.name {
        population::Name::Frame(None) => say![format!("Frame {}", instance.number)],
        population::Name::Frame(Some(set)) => say![format!("Frame {} of ", instance.number), Word::name(set)],
        population::Name::Zone(name) => say![Word::name(name), " at ", Word::Time(instance.span.start)],
    };
    say![what, " took ", instance.span.duration(), ", against a usual ", population.typical_ns, "."]
}

/// Explains the instances that a question asks for.
pub fn explain(trace: &Trace, question: &Question) -> Result<Answer, Refusal> {
    explain_while(trace, question, |_, _| true)
}

/// The same, but `goes_on` is often given the share that is done, and the answer so far once there is one. If it says to
/// stop, that is the answer.
pub fn explain_while(
    trace: &Trace,
    question: &Question,
    mut goes_on: impl FnMut(f64, Option<&Answer>) -> bool,
) -> Result<Answer, Refusal> {
    let mut finding = |share: f64| goes_on(FINDING * share, None).then_some(()).ok_or(Refusal::Stopped);
    let population = Population::find(trace, question, &mut finding)?;
    if population.count < LEAST_INSTANCES {
        return Err(Refusal::TooFew(population.count));
    }
    let Population { count: instances, typical_ns, hitches, .. } = population;
    let mut answer = Answer { instances, typical_ns, hitches, explanations: Vec::new() };
    let (mut paths, mut typical, mut zones) = (Paths::default(), Vec::new(), 0);
    for instance in &population.typical {
        zones += typical.push_mut(Profile::of(trace, &mut paths, instance)).calls.iter().sum::<u64>();
        if !goes_on(FINDING, None) {
            return Err(Refusal::Stopped);
        } else if zones > TYPICAL_ZONES && typical.len() >= 3 {
            break;
        }
    }
    for instance in &population.slowest {
        let slow = Profile::of(trace, &mut paths, instance);
        let comparison = causes::Comparison { trace, paths: &paths, instance, slow: &slow, typical: &typical };
        answer.explanations.push(Explanation {
            number: instance.number,
            span: instance.span,
            track: instance.track,
            headline: headline(&population, instance),
            causes: comparison.causes(typical_ns),
            notes: waits::notes(trace, instance),
        });
        let explained = answer.explanations.len() as f64 / population.slowest.len() as f64;
        if !goes_on(FINDING + (1.0 - FINDING) * explained, Some(&answer)) {
            break;
        }
    }
    Ok(answer)
}
