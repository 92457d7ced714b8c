//! One page of the statistics table.

use std::cmp::Ordering;

use kymo_analysis::{Device, StatsCount, StatsQuery, StatsReport, StatsRow};
use kymo_model::Catalog;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{part, span_or_all};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::{Session, revision};

#[derive(Deserialize, TS)]
pub(super) struct StatsRequest {
    /// Null for the whole trace.
    span: Option<TimeSpan>,
    filter: String,
    /// Part of the names of the tracks that count.
    thread: String,
    gpu: bool,
    sort: StatsColumn,
    descending: bool,
    offset: usize,
    limit: usize,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum StatsColumn {
    Name,
    Location,
    Share,
    Count,
    Total,
    #[serde(rename = "self")]
    SelfTime,
    Mean,
    Min,
    P50,
    P90,
    P99,
    Max,
    Std,
}

impl StatsColumn {
    fn compare(self, a: &StatsRow, b: &StatsRow) -> Ordering {
        match self {
            StatsColumn::Name => lowercase(&a.name).cmp(lowercase(&b.name)),
            StatsColumn::Location => (&a.file, a.line).cmp(&(&b.file, b.line)),
            StatsColumn::Share => a.outer_ns.cmp(&b.outer_ns),
            StatsColumn::Count => a.count.cmp(&b.count),
            StatsColumn::Total => a.total_ns.cmp(&b.total_ns),
            StatsColumn::SelfTime => a.self_ns.cmp(&b.self_ns),
            StatsColumn::Mean => a.mean_ns.cmp(&b.mean_ns),
            StatsColumn::Min => a.min_ns.cmp(&b.min_ns),
            StatsColumn::P50 => a.p50_ns.cmp(&b.p50_ns),
            StatsColumn::P90 => a.p90_ns.cmp(&b.p90_ns),
            StatsColumn::P99 => a.p99_ns.cmp(&b.p99_ns),
            StatsColumn::Max => a.max_ns.cmp(&b.max_ns),
            StatsColumn::Std => a.std_ns.cmp(&b.std_ns),
        }
    }
}

fn lowercase(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct StatsPage {
    rows: Vec<SiteStats>,
    /// How many come before them.
    offset: usize,
    /// How many rows there are, on all pages.
    sites: usize,
    /// How many zones were left out because one of their ends is missing.
    incomplete: u64,
    /// The length of the part of the span that lies within the trace.
    range_ns: u64,
    /// Whether any site of the trace has a file.
    has_locations: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct SiteStats {
    site: u32,
    name: String,
    colour: Option<u32>,
    file: String,
    line: u32,
    count: u64,
    total_ns: u64,
    outer_ns: u64,
    self_ns: u64,
    mean_ns: u64,
    min_ns: u64,
    p50_ns: u64,
    p90_ns: u64,
    p99_ns: u64,
    max_ns: u64,
    std_ns: u64,
}

fn page(catalog: &Catalog, request: &StatsRequest, report: &StatsReport) -> StatsPage {
    let mut rows: Vec<_> = report.rows.iter().collect();
    rows.sort_by(|a, b| if request.descending { request.sort.compare(b, a) } else { request.sort.compare(a, b) });
    let page = rows.iter().skip(request.offset).take(request.limit).map(|row| SiteStats {
        site: row.site.0,
        name: row.name.clone(),
        colour: catalog.sites[row.site].colour.map(|colour| colour.0),
        file: row.file.clone(),
        line: row.line,
        count: row.count,
        total_ns: row.total_ns,
        outer_ns: row.outer_ns,
        self_ns: row.self_ns,
        mean_ns: row.mean_ns,
        min_ns: row.min_ns,
        p50_ns: row.p50_ns,
        p90_ns: row.p90_ns,
        p99_ns: row.p99_ns,
        max_ns: row.max_ns,
        std_ns: row.std_ns,
    });
    let has_locations = catalog.sites.iter().any(|(_, site)| !site.file.is_empty());
    let range_ns = report.span.duration();
    StatsPage {
        rows: page.collect(),
        offset: request.offset,
        sites: rows.len(),
        incomplete: report.incomplete,
        range_ns,
        has_locations,
    }
}

pub(super) fn stats(session: &Session, request: StatsRequest, work: &Work) -> Result<StatsPage, Stop> {
    let trace = session.trace();
    let query = StatsQuery {
        span: span_or_all(request.span),
        filter: part(&request.filter).map(String::from),
        thread: part(&request.thread).map(String::from),
        ..StatsQuery::default()
    };
    let device = if request.gpu { Device::Gpu } else { Device::Cpu };
    let question = (revision(&trace), query.span, [request.filter.clone(), request.thread.clone()], device);
    let report = session.zones.stats.try_get(question, || {
        let mut count = StatsCount::on(&trace, &query, Some(device));
        while !count.go_on_for(StatsCount::MOMENT) {
            work.report(count.share(), || Some(page(trace.catalog(), &request, &count.report())))?;
        }
        Ok::<_, Stop>(count.report())
    })?;
    Ok(page(trace.catalog(), &request, &report))
}
