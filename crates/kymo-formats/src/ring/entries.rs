//! Turns the entries of a ring's table into the sink's ids, each on its first use.

use kymo_model::{AnomalyKind, Colour, NameId, PoolId, Sink, Site, SiteId, Track, TrackId, TrackKind};
use kymo_ring::site::{Description, EntryKind, TABLE_WORDS, Table};
use rustc_hash::FxHashMap;

const UNKNOWN: &str = "(unknown)";

pub(super) struct Entries {
    pid: u64,
    /// For each id in the table, the sink's id of the site plus 1, or 0. Pages that stay zero are never touched.
    sites: Vec<u32>,
    keys: FxHashMap<u32, NameId>,
    pools: FxHashMap<u32, PoolId>,
    last_pool: Option<(u32, PoolId)>,
    fibers: FxHashMap<u32, TrackId>,
    /// Reused, so that a run-time name costs no allocation.
    scratch: Site,
}

impl Entries {
    pub fn new(pid: u64) -> Entries {
        let (keys, pools, fibers, scratch) = Default::default();
        Entries { pid, sites: vec![0; TABLE_WORDS], keys, pools, last_pool: None, fibers, scratch }
    }

    /// A static site that has been seen before.
    #[inline]
    pub fn known_site(&self, id: u32) -> Option<SiteId> {
        self.sites.get(id as usize)?.checked_sub(1).map(SiteId)
    }

    #[inline(always)]
    pub fn site(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> SiteId {
        match self.known_site(id) {
            Some(site) => site,
            None => self.read_site(id, table, sink),
        }
    }

    #[cold]
    fn read_site(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> SiteId {
        let site = match table.get(id, &mut Vec::new()).filter(|entry| entry.kind == EntryKind::Site) {
            Some(entry) => {
                // A lock that has no name goes by its place.
                let description = Description::of(&entry);
                let file = description.file.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
                let place = [file, format!(":{}", description.line).as_bytes()].concat();
                let name = if description.name.is_empty() { &place } else { description.name };
                self.intern_site(Description { name, ..description }, sink)
            }
            None => {
                report_missing(id, "a site in a ring", sink);
                unknown_site(sink)
            }
        };
        if let Some(slot) = self.sites.get_mut(id as usize) {
            *slot = site.0.wrapping_add(1);
        }
        site
    }

    pub fn intern_site(&mut self, description: Description<'_>, sink: &mut impl Sink) -> SiteId {
        let Description { line, colour, function, file, name } = description;
        let site = &mut self.scratch;
        (site.line, site.colour) = (line, colour.map(Colour));
        for (text, bytes) in [(&mut site.name, name), (&mut site.function, function), (&mut site.file, file)] {
            text.clear();
            text.push_str(&String::from_utf8_lossy(bytes));
        }
        sink.site(site)
    }

    /// An event's site and category.
    pub fn event(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> (SiteId, Option<NameId>) {
        let category = table.numbers(id).map(|(_, [.., category])| category).filter(|&category| category != 0);
        (self.site(id, table, sink), category.map(|category| self.key(category, table, sink)))
    }

    /// The name of a field or a category.
    #[inline]
    pub fn key(&mut self, id: u64, table: Table<'_>, sink: &mut impl Sink) -> NameId {
        let id = id.min(TABLE_WORDS as u64) as u32;
        *self.keys.entry(id).or_insert_with(|| {
            let name = name(id, table, sink);
            sink.name(&name)
        })
    }

    #[inline(always)]
    pub fn pool(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> PoolId {
        match self.last_pool {
            Some((last, pool)) if last == id => pool,
            _ => self.other_pool(id, table, sink),
        }
    }

    #[inline(never)]
    fn other_pool(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> PoolId {
        let pool = *self.pools.entry(id).or_insert_with(|| {
            let name = name(id, table, sink);
            sink.pool(self.pid, &name)
        });
        self.last_pool.insert((id, pool)).1
    }

    pub fn fiber(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> TrackId {
        *self.fibers.entry(id).or_insert_with(|| {
            let name = name(id, table, sink);
            sink.add_track(Track { name, kind: TrackKind::Fiber, pid: self.pid, ..Track::default() })
        })
    }

    pub fn fibers(&self) -> impl Iterator<Item = TrackId> {
        self.fibers.values().copied()
    }
}

/// The first text of an entry.
#[cold]
pub(super) fn name(id: u32, table: Table<'_>, sink: &mut impl Sink) -> String {
    let name = table.get(id, &mut Vec::new()).map(|entry| String::from_utf8_lossy(entry.texts[0]).into_owned());
    name.unwrap_or_else(|| {
        report_missing(id, "a name in a ring", sink);
        UNKNOWN.to_owned()
    })
}

fn report_missing(id: u32, what: &str, sink: &mut impl Sink) {
    sink.anomaly(if id == 0 { AnomalyKind::TableFull } else { AnomalyKind::MalformedData }, what, 1, None);
}

/// Stands in for a site whose description was lost or damaged.
pub(super) fn unknown_site(sink: &mut impl Sink) -> SiteId {
    sink.site(&Site { name: UNKNOWN.to_owned(), ..Site::default() })
}
