//! The longest zones of one site, and all of them in groups.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::RangeInclusive;

use kymo_model::{Catalog, NameId, SiteId, StackId, Time, ZoneId};
use kymo_store::zones::{Run, ZonePage};
use kymo_store::{Entry, Table, Trace};
use rustc_hash::FxHashMap;

use super::search::{Measure, Search};
use crate::family::{self, Member};
use crate::resources::memory::telling_lines;

/// Zones with yet other values are only counted.
const MOST_GROUPS: usize = 10_000;
/// How many zones around runs are remembered.
const MOST_OUTER: usize = 200_000;
/// Texts that agree for this many characters make one group.
const MOST_CHARS: usize = 500;
/// How many functions of a stack name its group.
const NAMED_CALLS: usize = 3;

/// What the zones of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Their track's name.
    Thread,
    /// The name of the zone around them.
    Parent,
    /// Their text, or else their own name.
    Text,
    /// Their stack, told by its first few functions and its id.
    Stack,
    /// The value of the field with this name.
    Field(String),
}

/// Which of a search's zones to list.
#[derive(Clone, Debug)]
pub struct ListingQuery {
    /// Only those whose time lies here.
    pub between: RangeInclusive<u64>,
    /// How to group them. Without, only the pages that can hold the longest are read.
    pub grouping: Option<Grouping>,
    /// Only the instances of the group with this value.
    pub group: Option<String>,
    /// The most instances to keep.
    pub limit: usize,
}

/// One zone. A longer one is greater.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    /// The time that the search measures.
    pub ns: u64,
    /// Which zone.
    pub id: ZoneId,
    /// When it began.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// How many zones are open around it.
    pub depth: u16,
    /// Its own name, its text and its fields.
    pub notes: String,
}

/// The zones that have one value. That of the zones which have none is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// How many there are.
    pub count: u64,
    /// The sum of their times.
    pub total_ns: u64,
    /// The greatest of those.
    pub max_ns: u64,
}

/// The answer to a [`ListingQuery`].
#[derive(Clone, Debug, Default)]
pub struct Listing {
    longest: BinaryHeap<Reverse<Instance>>,
    groups: FxHashMap<String, Group>,
    /// How many zones are in no group, because there were too many values.
    pub ungrouped: u64,
    /// The fields that the longest have.
    pub fields: BTreeSet<NameId>,
}

impl Listing {
    /// The longest first.
    pub fn instances(&self) -> Vec<&Instance> {
        let mut instances: Vec<&Instance> = self.longest.iter().map(|it| &it.0).collect();
        instances.sort_unstable_by_key(|it| (Reverse(it.ns), it.start, it.id));
        instances
    }

    /// Each with its value, the greatest total first.
    pub fn groups(&self) -> Vec<(&str, Group)> {
        let mut groups: Vec<_> = self.groups.iter().map(|(value, group)| (value.as_str(), *group)).collect();
        groups.sort_unstable_by_key(|&(value, group)| (Reverse(group.total_ns), value));
        groups
    }

    fn admits(&self, ns: u64, limit: usize) -> bool {
        self.longest.len() < limit || self.longest.peek().is_some_and(|shortest| ns > shortest.0.ns)
    }

    fn count(&mut self, value: &str, ns: u64) {
        let has_room = self.groups.len() < MOST_GROUPS;
        let group = match self.groups.get_mut(value) {
            Some(group) => group,
            None if has_room => self.groups.entry(value.to_owned()).or_default(),
            None => return self.ungrouped += 1,
        };
        *group =
            Group { count: group.count + 1, total_ns: group.total_ns.saturating_add(ns), max_ns: group.max_ns.max(ns) };
    }
}

fn beginning(text: &str) -> &str {
    if text.len() <= MOST_CHARS {
        text
    } else {
        text.char_indices().nth(MOST_CHARS).map_or(text, |(end, _)| &text[..end])
    }
}

/// Such as `#12 load:40 ← main:7`. The id comes first, where no cut can take it off.
fn stack_title(catalog: &Catalog, stack: StackId) -> String {
    let calls = telling_lines(catalog, stack).take(NAMED_CALLS).map(|call| format!(" {}:{}", call.function, call.line));
    format!("#{}{}", stack.0, calls.collect::<Vec<_>>().join(" ←"))
}

struct Lister<'a> {
    trace: &'a Trace,
    search: &'a Search,
    query: &'a ListingQuery,
    field: Option<NameId>,
    /// The sites of the zones that lie around whole runs.
    outer: FxHashMap<ZoneId, Option<SiteId>>,
    stack_titles: FxHashMap<StackId, String>,
    listing: Listing,
}

impl Lister<'_> {
    fn site_around(&mut self, run: &Run<'_>) -> Option<SiteId> {
        let id = ZoneId { track: run.track(), ordinal: run.head.parent? };
        if !self.outer.contains_key(&id) {
            if self.outer.len() > MOST_OUTER {
                self.outer.clear();
            }
            // The next runs mostly lie in another of the same ancestors.
            let first = Member { id: run.id(0), parent: run.head.parent, zone: run.zones[0] };
            self.outer.extend(family::ancestors(self.trace, &first).iter().map(|it| (it.id, Some(it.zone.site))));
        }
        *self.outer.entry(id).or_default()
    }

    fn add(&mut self, page: &ZonePage, run: &Run<'_>, times: &[Option<u64>]) {
        let (trace, catalog, mut open) = (self.trace, self.trace.catalog(), Vec::new());
        for (index, (zone, ns)) in run.zones.iter().zip(times).enumerate() {
            open.truncate(usize::from(zone.depth.saturating_sub(run.zones[0].depth)));
            let parent = open.last().copied();
            open.push(zone.site);
            let Some(ns) = ns.filter(|ns| self.query.between.contains(ns)) else { continue };
            let notes = || page.notes(run.offset + index);
            if let Some(grouping) = &self.query.grouping {
                let value: Option<Cow<'_, str>> = match grouping {
                    Grouping::Thread => Some((&catalog.tracks[run.track()].name).into()),
                    Grouping::Parent => {
                        parent.or_else(|| self.site_around(run)).map(|site| (&catalog.sites[site].name).into())
                    }
                    Grouping::Text => notes().text().map(Cow::from).or(notes().label().map(String::from_utf8_lossy)),
                    Grouping::Stack => notes().stack().map(|stack| {
                        self.stack_titles.entry(stack).or_insert_with(|| stack_title(catalog, stack)).as_str().into()
                    }),
                    Grouping::Field(_) => {
                        let value = self.field.and_then(|key| notes().field(key));
                        value.map(|value| catalog.field_text(run.track(), zone.start, value).into())
                    }
                };
                let value = beginning(value.as_deref().unwrap_or_default());
                self.listing.count(value, ns);
                if self.query.group.as_ref().is_some_and(|group| group != value) {
                    continue;
                }
            }
            if self.listing.admits(ns, self.query.limit) {
                let fields = crate::fields_as_text(trace, run.track(), zone.start, notes());
                let label = notes().label().map(|label| String::from_utf8_lossy(label).into_owned());
                let fields = fields.into_iter().map(|(key, value)| format!("{key}={value}"));
                let words: Vec<String> = label.into_iter().chain(notes().text()).chain(fields).collect();
                self.listing.fields.extend(notes().fields().into_iter().map(|(key, _)| key));
                self.listing.longest.push(Reverse(Instance {
                    ns,
                    id: run.id(index),
                    start: zone.start,
                    end: zone.end,
                    depth: zone.depth,
                    notes: beginning(&words.join(" · ")).to_owned(),
                }));
                if self.listing.longest.len() > self.query.limit {
                    self.listing.longest.pop();
                }
            }
        }
    }

    /// The longest time that a wanted zone under `entry` can have, unless there can be none.
    fn bound(&self, entry: &Entry) -> Option<u64> {
        let (least, most) = (*self.query.between.start(), *self.query.between.end());
        self.search.selection.touches(entry).then_some(())?;
        let Some(stored) = self.search.stored(self.trace, entry) else { return Some(most) };
        let sums = stored.sums().filter(|sums| sums.max_ns >= least)?;
        if self.search.measure != Measure::Duration {
            return Some(sums.max_ns.min(most));
        }
        let highest = stored.buckets().into_iter().rfind(|bucket| bucket.low_ns <= most)?;
        (highest.high_ns >= least).then_some(highest.high_ns.min(most))
    }
}

/// Lists a search's zones. It reads the parts of the trace that have the longest first.
pub fn list<E>(
    trace: &Trace,
    search: &Search,
    query: &ListingQuery,
    mut report: impl FnMut(f64, &Listing) -> Result<(), E>,
) -> Result<Listing, E> {
    let is_field = |name: &String| matches!(&query.grouping, Some(Grouping::Field(field)) if field == name);
    let field = trace.catalog().names.iter().find(|(_, name)| is_field(name)).map(|(key, _)| key);
    let (outer, stack_titles, listing) = Default::default();
    let mut lister = Lister { trace, search, query, field, outer, stack_titles, listing };
    let (mut entries, mut queue, mut found) = (Vec::new(), BinaryHeap::new(), trace.roots(Table::ZONES));
    let (mut waiting_rows, mut read_rows) = (0.0, 0.0);
    loop {
        for entry in found.drain(..) {
            let Some(bound) = lister.bound(&entry) else { continue };
            waiting_rows += entry.rows() as f64;
            queue.push((bound, Reverse(entries.len())));
            entries.push(entry);
        }
        let is_of_use = |&(bound, _): &(u64, _)| query.grouping.is_some() || lister.listing.admits(bound, query.limit);
        let Some((_, Reverse(index))) = queue.pop().filter(is_of_use) else { return Ok(lister.listing) };
        let entry = &entries[index];
        waiting_rows -= entry.rows() as f64;
        if entry.is_page() || entry.is_leaf() {
            search.visit_runs(trace, entry.clone(), |page, run, times| lister.add(page, run, times));
            read_rows += entry.rows() as f64;
            report(read_rows / f64::max(read_rows + waiting_rows, 1.0), &lister.listing)?;
        } else {
            found = trace.children(entry);
        }
    }
}
