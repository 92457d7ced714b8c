//! The histogram and the instances of one site.

use kymo_analysis::zones::{self, Bucket, Distribution, Grouping, Listing, ListingQuery, Measure, Search};
use kymo_model::{Catalog, SiteId, Span};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{PER_MILLE, part, span_or_all};
use crate::api::inspect::{SiteInfo, brief, site_info, track_name};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::Session;

const MOST_INSTANCES: usize = 1000;
const MOST_GROUPS: usize = 1000;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct FindScope {
    site: u32,
    /// Null for the whole trace.
    span: Option<TimeSpan>,
    /// Part of the names of the tracks that count.
    thread: String,
    measure: FindMeasure,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum FindMeasure {
    Duration,
    #[serde(rename = "self")]
    SelfTime,
    OnCpu,
}

impl FindScope {
    fn search(&self, catalog: &Catalog) -> Search {
        let measure = match self.measure {
            FindMeasure::Duration => Measure::Duration,
            FindMeasure::SelfTime => Measure::SelfTime,
            FindMeasure::OnCpu => Measure::OnCpu,
        };
        Search::new(catalog, SiteId(self.site), span_or_all(self.span), part(&self.thread), measure)
    }
}

/// The least and the greatest time in a bucket, and how many it holds.
#[derive(Serialize, TS)]
pub(super) struct BucketInfo(u64, u64, u64);

pub(super) fn bucket_infos(buckets: Vec<Bucket>) -> Vec<BucketInfo> {
    buckets.into_iter().map(|it| BucketInfo(it.low_ns, it.high_ns, it.count)).collect()
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct TimesInfo {
    site: SiteInfo,
    colour: Option<u32>,
    count: u64,
    total_ns: u64,
    min_ns: u64,
    max_ns: u64,
    std_ns: u64,
    /// The median, p90, p99 and p99.9.
    percentiles_ns: [u64; 4],
    buckets: Vec<BucketInfo>,
}

#[derive(Deserialize, TS)]
pub(super) struct InstancesRequest {
    scope: FindScope,
    /// The least and the greatest time of those to list.
    between: Option<(u64, u64)>,
    grouping: Option<GroupBy>,
    /// The value of the one group to list.
    group: Option<String>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum GroupBy {
    Thread,
    Parent,
    Text,
    Stack,
    Field(String),
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Instances {
    /// The longest first.
    instances: Vec<InstanceInfo>,
    /// Whether there may be more.
    is_cut: bool,
    groups: Vec<GroupInfo>,
    /// How many zones are in none of them.
    ungrouped: u64,
    fields: Vec<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct InstanceInfo {
    id: String,
    track: u32,
    thread: String,
    depth: u16,
    span: TimeSpan,
    /// The time that is measured.
    ns: u64,
    notes: String,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct GroupInfo {
    /// Empty for the zones that have none.
    value: String,
    count: u64,
    total_ns: u64,
    max_ns: u64,
}

pub(super) fn histogram(session: &Session, scope: FindScope, work: &Work) -> Result<TimesInfo, Stop> {
    let (trace, site) = (session.trace(), SiteId(scope.site));
    let present = |times: &Distribution| {
        let sums = times.sums().map(|sums| [sums.count, sums.total_ns, sums.min_ns, sums.max_ns]);
        let [count, total_ns, min_ns, max_ns] = sums.unwrap_or_default();
        TimesInfo {
            site: site_info(trace.catalog(), site),
            colour: trace.catalog().sites[site].colour.map(|colour| colour.0),
            count,
            total_ns,
            min_ns,
            max_ns,
            std_ns: times.std_ns(),
            percentiles_ns: PER_MILLE.map(|per_mille| times.percentile_ns(per_mille)),
            buckets: bucket_infos(times.buckets()),
        }
    };
    let report = |share, times: &Distribution| work.report(share, || Some(present(times)));
    Ok(present(&scope.search(trace.catalog()).distribution(&trace, report)?))
}

fn instances_info(catalog: &Catalog, listing: &Listing) -> Instances {
    let (instances, mut groups) = (listing.instances(), listing.groups());
    let left_out: u64 = groups.drain(groups.len().min(MOST_GROUPS)..).map(|(_, group)| group.count).sum();
    let instance = |it: &&zones::Instance| InstanceInfo {
        id: it.id.to_string(),
        track: it.id.track.0,
        thread: track_name(catalog, it.id.track),
        depth: it.depth,
        span: Span::new(it.start, it.end).into(),
        ns: it.ns,
        notes: it.notes.clone(),
    };
    let group = |(value, it): (&str, zones::Group)| GroupInfo {
        value: value.into(),
        count: it.count,
        total_ns: it.total_ns,
        max_ns: it.max_ns,
    };
    Instances {
        is_cut: instances.len() == MOST_INSTANCES,
        instances: instances.iter().map(instance).collect(),
        groups: groups.into_iter().map(group).collect(),
        ungrouped: listing.ungrouped + left_out,
        fields: listing.fields.iter().take(MOST_GROUPS).map(|&key| brief(&catalog.names[key])).collect(),
    }
}

pub(super) fn instances(session: &Session, request: InstancesRequest, work: &Work) -> Result<Instances, Stop> {
    let (trace, (least, most)) = (session.trace(), request.between.unwrap_or((0, u64::MAX)));
    let grouping = request.grouping.map(|by| match by {
        GroupBy::Thread => Grouping::Thread,
        GroupBy::Parent => Grouping::Parent,
        GroupBy::Text => Grouping::Text,
        GroupBy::Stack => Grouping::Stack,
        GroupBy::Field(name) => Grouping::Field(name),
    });
    let query = ListingQuery { between: least..=most, grouping, group: request.group, limit: MOST_INSTANCES };
    let report = |share, listing: &Listing| work.report(share, || Some(instances_info(trace.catalog(), listing)));
    Ok(instances_info(trace.catalog(), &zones::list(&trace, &request.scope.search(trace.catalog()), &query, report)?))
}
