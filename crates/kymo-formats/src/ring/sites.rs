use kymo_model::{AnomalyKind, Colour, Sink, Site, SiteId};
use kymo_ring::site::{Description, TABLE_WORDS, Table};

/// Turns a ring's sites into the sink's.
pub(super) struct Sites {
    /// For each id in the table, the sink's plus 1, or 0. Pages that stay zero are never touched.
    known: Vec<u32>,
    /// Reused, so that a run-time name costs no allocation.
    scratch: Site,
}

impl Sites {
    pub fn new() -> Sites {
        Sites { known: vec![0; TABLE_WORDS], scratch: Site::default() }
    }

    /// A static site that has been seen before.
    #[inline]
    pub fn known(&self, id: u32) -> Option<SiteId> {
        self.known.get(id as usize)?.checked_sub(1).map(SiteId)
    }

    /// A static site, read from the table on first use.
    pub fn look_up(&mut self, id: u32, table: Table<'_>, sink: &mut impl Sink) -> SiteId {
        self.known(id).unwrap_or_else(|| {
            let site = table.get(id, &mut Vec::new()).map(|entry| self.intern(Description::of(&entry), sink));
            let site = site.unwrap_or_else(|| {
                sink.anomaly(AnomalyKind::MalformedData, "a site in a ring", 1, None);
                unknown(sink)
            });
            if let Some(slot) = self.known.get_mut(id as usize) {
                *slot = site.0.wrapping_add(1);
            }
            site
        })
    }

    pub fn intern(&mut self, description: Description<'_>, sink: &mut impl Sink) -> SiteId {
        let Description { line, colour, function, file, name } = description;
        let site = &mut self.scratch;
        (site.line, site.colour) = (line, colour.map(Colour));
        for (text, bytes) in [(&mut site.name, name), (&mut site.function, function), (&mut site.file, file)] {
            text.clear();
            text.push_str(&String::from_utf8_lossy(bytes));
        }
        sink.site(site)
    }
}

/// Stands in for a site whose description was lost or damaged.
pub(super) fn unknown(sink: &mut impl Sink) -> SiteId {
    sink.site(&Site { name: "(unknown)".to_owned(), ..Site::default() })
}
