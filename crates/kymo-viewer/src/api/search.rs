//! Where a text occurs, and the step from one hit or zone to the next.

use std::sync::Mutex;

use kymo_analysis::timeline::search::{Hit, HitKind, Search};
use kymo_model::{Span, Time, TrackId, ZoneId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::time::{ExactTime, TimeSpan};
use super::work::{Stop, Work};
use crate::session::{Session, lock};

const MOST_LISTED: usize = 2000;
const COLUMNS: usize = 2048;

#[derive(Deserialize, TS)]
pub(super) struct SearchRequest {
    text: String,
    /// Null for the whole trace.
    span: Option<TimeSpan>,
}

#[derive(Serialize, TS)]
pub(super) struct SearchReply {
    count: u64,
    /// In order. Empty if there are too many to list.
    hits: Vec<HitInfo>,
    /// What was searched, and for each of its equal columns "1" if a hit starts there, or else "0".
    span: TimeSpan,
    columns: String,
}

#[derive(Serialize, Deserialize, TS)]
pub(super) struct HitInfo {
    kind: FoundKind,
    track: u32,
    depth: u32,
    span: TimeSpan,
    /// A zone's id.
    id: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum FoundKind {
    Zone,
    Event,
    Message,
}

#[derive(Deserialize, TS)]
pub(super) struct StepRequest {
    among: Among,
    from: StepOrigin,
    backwards: bool,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum Among {
    Text(String),
    Lane { track: u32, depth: u32 },
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum StepOrigin {
    /// A hit at this very time counts.
    Time(ExactTime),
    Hit(HitInfo),
}

impl From<&Hit> for HitInfo {
    fn from(&Hit { start, kind, track, ordinal, depth, end }: &Hit) -> HitInfo {
        let (kind, id) = match kind {
            HitKind::Zone => (FoundKind::Zone, Some(ZoneId { track, ordinal }.to_string())),
            HitKind::Event => (FoundKind::Event, None),
            HitKind::Message => (FoundKind::Message, None),
        };
        HitInfo { kind, track: track.0, depth, span: Span::new(start, end).into(), id }
    }
}

impl HitInfo {
    /// Its place in the order of hits. The end is left out, since a live zone's grows.
    fn rank(&self) -> Rank {
        let kind = match self.kind {
            FoundKind::Zone => HitKind::Zone,
            FoundKind::Event => HitKind::Event,
            FoundKind::Message => HitKind::Message,
        };
        let ordinal = self.id.as_ref().and_then(|id| id.parse::<ZoneId>().ok()).map_or(0, |id| id.ordinal);
        (Span::from(self.span).start, kind, TrackId(self.track), ordinal)
    }
}

type Rank = (i64, HitKind, TrackId, u64);

struct Found {
    span: Span,
    count: u64,
    hits: Vec<Hit>,
    columns: Vec<bool>,
}

impl Found {
    fn add(&mut self, hits: &[Hit]) {
        self.count += hits.len() as u64;
        let scale = COLUMNS as f64 / (self.span.duration() + 1) as f64;
        for hit in hits {
            self.columns[((hit.start.abs_diff(self.span.start) as f64 * scale) as usize).min(COLUMNS - 1)] = true;
        }
        if self.count <= MOST_LISTED as u64 { self.hits.extend(hits) } else { self.hits.clear() }
    }

    fn reply(&mut self) -> SearchReply {
        self.hits.sort_unstable();
        SearchReply {
            count: self.count,
            hits: self.hits.iter().map(HitInfo::from).collect(),
            span: self.span.into(),
            columns: self.columns.iter().map(|&hit| if hit { '1' } else { '0' }).collect(),
        }
    }
}

pub(super) fn search(session: &Session, request: SearchRequest, work: &Work) -> Result<SearchReply, Stop> {
    let trace = session.trace();
    let (search, span) = (Search::text(trace.catalog(), &request.text), request.span.map_or(trace.span(), Span::from));
    let found = Mutex::new(Found { span, count: 0, hits: Vec::new(), columns: vec![false; COLUMNS] });
    for (slice, share) in search.slices(&trace, span) {
        search.scan(&trace, slice, &|hits| lock(&found).add(hits));
        work.report(share, || Some(lock(&found).reply()))?;
    }
    Ok(lock(&found).reply())
}

/// Ever longer spans away from a time, so that a near hit costs no walk of the whole index.
fn outwards(time: Time, whole: Span, backwards: bool) -> impl Iterator<Item = Span> {
    let mut passed = 0;
    let reaches = [12, 8, 4].map(|halvings| whole.duration() >> halvings).into_iter().chain([u64::MAX]);
    reaches.filter_map(move |reach| {
        let near = std::mem::replace(&mut passed, reach.saturating_add(1));
        let span = match backwards {
            true => Span::new(time.saturating_sub_unsigned(reach), time.saturating_sub_unsigned(near)),
            false => Span::new(time.saturating_add_unsigned(near), time.saturating_add_unsigned(reach)),
        };
        Some(span.intersection(Span::ALL)).filter(|span| !span.is_empty())
    })
}

pub(super) fn step(session: &Session, request: StepRequest, work: &Work) -> Result<Option<HitInfo>, Stop> {
    let (trace, backwards) = (session.trace(), request.backwards);
    let search = match request.among {
        Among::Text(text) => Search::text(trace.catalog(), &text),
        Among::Lane { track, depth } => Search::lane(TrackId(track), depth),
    };
    let (time, origin) = match request.from {
        StepOrigin::Time(time) => (time.0, None),
        StepOrigin::Hit(hit) => (hit.rank().0, Some(hit.rank())),
    };
    let is_beyond = |hit: &&Hit| {
        let rank = (hit.start, hit.kind, hit.track, hit.ordinal);
        origin.is_none_or(|origin| if backwards { rank < origin } else { rank > origin })
    };
    let slices = outwards(time, trace.span(), backwards).flat_map(|span| {
        let mut slices = search.slices(&trace, span);
        if backwards {
            slices.reverse();
        }
        slices
    });
    for (slice, _) in slices {
        let nearest = Mutex::new(None);
        search.scan(&trace, slice, &|hits| {
            let mut nearest = lock(&nearest);
            let candidates = hits.iter().filter(is_beyond).copied().chain(*nearest);
            *nearest = if backwards { candidates.max() } else { candidates.min() };
        });
        if let Some(hit) = &*lock(&nearest) {
            return Ok(Some(hit.into()));
        }
        work.check()?;
    }
    Ok(None)
}
