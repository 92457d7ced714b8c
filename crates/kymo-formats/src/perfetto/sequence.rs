//! What one writer's packets leave for its later ones: interned texts, defaults and running totals.

use std::cell::Cell;

use kymo_model::{AnomalyKind, Sink, Site, SiteId};
use rustc_hash::FxHashMap;

use super::clocks::OwnClock;
use super::output::Output;
use super::wire::{self, Field, Parsed, pick, repeated};
use crate::slices::Category;

/// Beyond its text, an entry of a table takes about this much.
const ENTRY_BYTES: usize = 64;
/// An event has at most this many counters beside it.
pub(super) const MOST_EXTRA_COUNTERS: usize = 64;

/// The kinds of interned data, by their field numbers. Each has its own ids.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Categories = 1,
    Names = 2,
    AnnotationNames = 3,
    Locations = 4,
    LogBodies = 20,
    Strings = 29,
}

const TABLES: [Table; 6] =
    [Table::Categories, Table::Names, Table::AnnotationNames, Table::Locations, Table::LogBodies, Table::Strings];

/// The part that a reset clears.
#[derive(Default)]
pub(super) struct Incremental {
    interned: FxHashMap<(u32, u64), Box<[u8]>>,
    /// By the ids of a name and a location.
    sites: FxHashMap<(u64, u64), SiteId>,
    categories: FxHashMap<u64, Category>,
    /// The totals of incremental counters, by their tracks.
    totals: FxHashMap<u64, f64>,
    interned_bytes: usize,
    pub clock: u32,
    pub track: Option<u64>,
    /// The tracks of the extra counters: those of integers, then those of floats.
    pub extra_counters: [Vec<u64>; 2],
}

#[derive(Default)]
pub(super) struct Sequence {
    pub state: Incremental,
    /// Whether no packet has been lost since the last reset.
    pub is_whole: bool,
    pub clocks: Vec<OwnClock>,
    /// Its writer's process and thread.
    pub thread: Option<(u64, u64)>,
    /// What the steps of old writers' events add to, in microseconds.
    pub wall_us: i64,
    pub thread_us: i64,
    /// How much interned text has been used since this was last taken.
    pub expanded_bytes: Cell<usize>,
}

/// A site from a name and a `SourceLocation`.
pub(super) fn site_at(name: &[u8], location: &[u8]) -> Parsed<Site> {
    let [file, function, line] = pick(location, [2, 3, 4])?;
    let name = String::from_utf8_lossy(if name.is_empty() { function.bytes } else { name }).into_owned();
    Ok(Site { name, function: function.text(), file: file.text(), line: line.value as u32, colour: None })
}

impl Incremental {
    /// About how much memory it takes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.interned_bytes + ENTRY_BYTES * (self.sites.len() + self.categories.len() + self.totals.len())
    }

    pub fn set_defaults(&mut self, defaults: &[u8]) -> Parsed {
        let [clock, event] = pick(defaults, [58, 11])?;
        let [track] = pick(event.bytes, [11])?;
        let uuids = |number| repeated(event.bytes, number).flat_map(Field::varints).take(MOST_EXTRA_COUNTERS).collect();
        (self.clock, self.track, self.extra_counters) = (clock.value as u32, track.get(), [uuids(31), uuids(45)]);
        Ok(())
    }

    pub fn intern(&mut self, mut data: &[u8]) -> Parsed {
        while let Some(entry) = wire::next(&mut data)? {
            if !TABLES.iter().any(|&table| table as u32 == entry.number) {
                continue;
            }
            let [id, text] = pick(entry.bytes, [1, 2])?;
            let kept = if entry.number == Table::Locations as u32 { entry.bytes } else { text.bytes };
            self.interned_bytes += ENTRY_BYTES + kept.len();
            if let Some(old) = self.interned.insert((entry.number, id.value), kept.into()) {
                self.interned_bytes -= ENTRY_BYTES + old.len();
                if *old != *kept {
                    (self.sites, self.categories) = Default::default();
                }
            }
        }
        Ok(())
    }

    /// Adds to an incremental counter, and gives its total.
    pub fn add(&mut self, track: u64, step: f64) -> f64 {
        let total = self.totals.entry(track).or_default();
        *total += step;
        *total
    }
}

impl Sequence {
    /// What an id stands for. Id 0 is empty, and so is one that was never defined.
    #[inline]
    pub fn interned(&self, table: Table, id: u64, sink: &mut impl Sink) -> &[u8] {
        let found = self.state.interned.get(&(table as u32, id)).map(|bytes| &bytes[..]);
        if found.is_none() && id != 0 {
            sink.anomaly(AnomalyKind::UnresolvedName, "interned texts", 1, None);
        }
        self.expanded_bytes.update(|bytes| bytes + found.map_or(0, <[u8]>::len));
        found.unwrap_or_default()
    }

    /// A text that is interned if it has an `id`, and otherwise in place.
    #[inline]
    pub fn either<'a>(&'a self, table: Table, id: u64, inline: &'a [u8], sink: &mut impl Sink) -> &'a [u8] {
        if id == 0 { inline } else { self.interned(table, id, sink) }
    }

    /// The site of a name and a location, each of which has an id or is in place.
    #[inline]
    pub fn site(&mut self, name: (u64, &[u8]), at: (u64, &[u8]), out: &mut Output<'_, impl Sink>) -> Parsed<SiteId> {
        let ids = (name.0 != 0 && at.1.is_empty()).then_some((name.0, at.0));
        if let Some(&site) = ids.and_then(|ids| self.state.sites.get(&ids)) {
            return Ok(site);
        }
        let name = self.either(Table::Names, name.0, name.1, out.sink);
        let site = match self.either(Table::Locations, at.0, at.1, out.sink) {
            [] => out.slices.site(out.sink, name),
            location => out.sink.site(&site_at(name, location)?),
        };
        if !name.is_empty() {
            self.state.sites.extend(ids.map(|ids| (ids, site)));
        }
        Ok(site)
    }

    #[inline]
    pub fn category(&mut self, id: u64, out: &mut Output<'_, impl Sink>) -> Category {
        self.state.categories.get(&id).copied().unwrap_or_else(|| {
            let text = self.interned(Table::Categories, id, out.sink);
            let category = out.slices.category(out.sink, text);
            self.state.categories.extend((category != Category::NONE).then_some((id, category)));
            category
        })
    }
}
