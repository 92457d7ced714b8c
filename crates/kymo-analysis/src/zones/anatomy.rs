//! What happened inside one zone.

use std::cmp::Reverse;

use kymo_model::{Span, Time, TrackId};
use kymo_store::zones::ZonePage;
use kymo_store::{Entry, Selection, Table, Trace};
use rustc_hash::FxHashMap;

use super::gather::visit_allocations;
use crate::ZoneDetails;
use crate::family::{self, Member};
use crate::timeline::arrows::{self, Anchor, Cause};

/// A zone's children of one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Children {
    /// How many there are.
    pub count: u64,
    /// The sum of their durations.
    pub total_ns: u64,
    /// The longest of them.
    pub longest: Member,
}

/// A zone's children by site, the greatest total first. It reads every zone inside it.
pub fn children<E>(
    trace: &Trace,
    of: &Member,
    mut report: impl FnMut(f64) -> Result<(), E>,
) -> Result<Vec<Children>, E> {
    let stretch = family::descendants(trace, of);
    let (selection, mut by_site) = (Selection::of(stretch.track, stretch.starts), FxHashMap::default());
    let leaves: Vec<Entry> = trace.walk(trace.roots(Table::ZONES), &selection, Entry::is_leaf).collect();
    for (index, leaf) in leaves.iter().enumerate() {
        report(index as f64 / leaves.len() as f64)?;
        trace.visit_pages(vec![leaf.clone()], &selection, |page: &ZonePage| {
            for run in page.selected_runs(&selection) {
                for (index, (&zone, parent)) in run.zones.iter().zip(run.parents()).enumerate() {
                    if parent == Some(of.id.ordinal) && !zone.is_continued() {
                        let child = Member { id: run.id(index), parent, zone };
                        let alike =
                            by_site.entry(zone.site).or_insert(Children { count: 0, total_ns: 0, longest: child });
                        (alike.count, alike.total_ns) =
                            (alike.count + 1, alike.total_ns.saturating_add(zone.duration()));
                        alike.longest = std::cmp::max_by_key(child, alike.longest, |it| it.zone.duration());
                    }
                }
            }
        });
    }
    let mut children: Vec<Children> = by_site.into_values().collect();
    children.sort_unstable_by_key(|alike| (Reverse(alike.total_ns), alike.longest.id));
    Ok(children)
}

/// Some allocations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    /// How many there are.
    pub count: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The greatest size.
    pub largest: u64,
}

/// Adds what a track allocated in `span` to `sum`.
pub fn allocated_in(trace: &Trace, track: TrackId, span: Span, sum: &mut Allocated) {
    visit_allocations(trace, span, |it| {
        if it.allocated.track == track {
            *sum = Allocated {
                count: sum.count + 1,
                bytes: sum.bytes.saturating_add(it.size),
                largest: sum.largest.max(it.size),
            };
        }
    });
}

/// A zone at the other end of a flow or of a submission to a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// That zone.
    pub other: Member,
    /// Whether the arrow starts there.
    pub is_incoming: bool,
    /// From the arrow's start to its end.
    pub delay_ns: Time,
}

/// The first `limit` of the zones that led to this one, and of those that it led to.
pub fn links(trace: &Trace, zone: &ZoneDetails, limit: usize) -> Vec<Link> {
    let link = |arrow: arrows::Arrow| {
        let is_incoming = matches!(arrow.to.0, Anchor::Zone(id, _) if id == zone.id);
        let (far_end, _) = if is_incoming { arrow.from } else { arrow.to };
        let Anchor::Zone(id, _) = far_end else { return None };
        Some(Link { other: family::find(trace, id)?, is_incoming, delay_ns: arrow.to.1.saturating_sub(arrow.from.1) })
    };
    let arrows =
        arrows::of_zone(trace, zone).into_iter().filter(|it| matches!(it.cause, Cause::Flow | Cause::Submission));
    arrows.filter_map(link).take(limit).collect()
}
