//! One zone among its kind, and what is around it and inside it.

use kymo_analysis::family::{self, Member};
use kymo_analysis::timeline::slices;
use kymo_analysis::zones::{self, Allocated, Measure, Search};
use kymo_analysis::{Spot, explain, sched, zone_at};
use kymo_model::{Catalog, Span, TrackKind, ZoneStatus};
use kymo_store::{Selection, Table};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::api::inspect::{SiteInfo, brief, site_info, track_name};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::Session;

const MOST_RELATIVES: usize = 100;
const MOST_LINKS: usize = 20;

#[derive(Deserialize, TS)]
pub(super) struct DetailsRequest {
    track: u32,
    depth: u32,
    span: TimeSpan,
}

#[derive(Serialize, TS)]
struct Relative {
    id: String,
    name: String,
    colour: Option<u32>,
    track: u32,
    thread: String,
    depth: u16,
    span: TimeSpan,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ChildrenInfo {
    count: u64,
    total_ns: u64,
    longest: Relative,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct LinkInfo {
    other: Relative,
    is_incoming: bool,
    delay_ns: i64,
}

/// Its parts come without the rank, the children, the allocations and the time on a core.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct ZoneReport {
    zone: Relative,
    site: SiteInfo,
    is_gpu: bool,
    is_complete: bool,
    on_cpu_ns: Option<u64>,
    /// How many finished zones its site has, about how many of them took longer, and their median.
    alike: u64,
    longer: u64,
    median_ns: u64,
    is_hitch: bool,
    /// The nearest first.
    parents: Vec<Relative>,
    /// By site, the greatest first, and how many sites there are.
    children: Vec<ChildrenInfo>,
    child_sites: usize,
    links: Vec<LinkInfo>,
    allocations: u64,
    allocated_bytes: u64,
    largest_allocation: u64,
}

fn relative(catalog: &Catalog, Member { id, zone, .. }: &Member) -> Relative {
    let site = &catalog.sites[zone.site];
    Relative {
        id: id.to_string(),
        name: brief(&site.name),
        colour: site.colour.map(|colour| colour.0),
        track: id.track.0,
        thread: track_name(catalog, id.track),
        depth: zone.depth,
        span: zone.span().into(),
    }
}

pub(super) fn details(session: &Session, request: DetailsRequest, work: &Work) -> Result<ZoneReport, Stop> {
    const MISSING: &str = "The trace has no zone there.";
    let (trace, spot) = (&session.trace(), Spot { key: request.track, row: request.depth, span: request.span.into() });
    let (catalog, zone) = (trace.catalog(), zone_at(trace, spot).ok_or(MISSING)?);
    let member = family::find(trace, zone.id).ok_or(MISSING)?;
    let (span, track) = (member.zone.span(), zone.id.track);
    let link = |it: &zones::Link| LinkInfo {
        other: relative(catalog, &it.other),
        is_incoming: it.is_incoming,
        delay_ns: it.delay_ns,
    };
    let mut report = ZoneReport {
        zone: relative(catalog, &member),
        site: site_info(catalog, zone.site),
        is_gpu: catalog.tracks[track].kind == TrackKind::Gpu,
        is_complete: zone.status == ZoneStatus::Complete,
        on_cpu_ns: None,
        alike: 0,
        longer: 0,
        median_ns: 0,
        is_hitch: false,
        parents: family::ancestors(trace, &member)
            .iter()
            .take(MOST_RELATIVES)
            .map(|it| relative(catalog, it))
            .collect(),
        children: Vec::new(),
        child_sites: 0,
        links: zones::links(trace, &zone, MOST_LINKS).iter().map(link).collect(),
        allocations: 0,
        allocated_bytes: 0,
        largest_allocation: 0,
    };

    let search = Search::new(catalog, zone.site, Span::ALL, None, Measure::Duration);
    let alike = search.distribution(trace, |share, _| work.report(share / 3.0, || Some(&report)))?;
    (report.alike, report.median_ns) = (alike.sums().map_or(0, |sums| sums.count), alike.percentile_ns(500));
    report.longer = alike.longer_than(span.duration());
    report.is_hitch = explain::is_hitch(span.duration(), report.median_ns);

    let children = zones::children(trace, &member, |share| work.report((1.0 + share) / 3.0, || Some(&report)))?;
    let alike = |it: &zones::Children| ChildrenInfo {
        count: it.count,
        total_ns: it.total_ns,
        longest: relative(catalog, &it.longest),
    };
    (report.child_sites, report.children) = (children.len(), children.iter().take(MOST_RELATIVES).map(alike).collect());
    let mut allocated = Allocated::default();
    for (slice, share) in slices(trace, &[Table::ALLOCATIONS, Table::LONG_ALLOCATIONS], &Selection::during(span)) {
        zones::allocated_in(trace, track, slice, &mut allocated);
        work.report((2.0 + share) / 3.0, || Some(&report))?;
    }
    Ok(ZoneReport {
        on_cpu_ns: sched::on_cpu(trace, &[(track, span)])[0],
        allocations: allocated.count,
        allocated_bytes: allocated.bytes,
        largest_allocation: allocated.largest,
        ..report
    })
}
