//! Numbers every name that recurs, so that a writer encodes each only once.

use kymo_model::{Catalog, FrameSetId, NameId, PlotId, SiteId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// Less than [`Words::count`].
    pub id: usize,
    pub text: &'a str,
}

macro_rules! fixed_words {
    ($($name:ident $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($name,)* Count }

        impl Word<'static> {
            $(pub const $name: Word<'static> = Word { id: Fixed::$name as usize, text: $text };)*
        }
    };
}

fixed_words! {
    EMPTY "",
    TEXT "text",
    ZONE_TEXT "zone_text",
    LABEL "label",
    ZONE_LABEL "zone_label",
    STATUS "zone_status",
    FRAME "frame",
    NUMBER "number",
    FLOW "flow",
    VALUE "value",
    MESSAGE "message",
    SEVERITY "severity",
    PROCESS "process",
    WAKER "waker",
    INCOMING_WEIGHT "incoming_weight",
    OUTGOING_WEIGHT "outgoing_weight",
}

#[derive(Clone, Copy)]
pub struct Words<'a> {
    catalog: &'a Catalog,
    /// Where the ids of sites, names, plots and frame sets start, and where the last end.
    starts: [usize; 5],
}

impl<'a> Words<'a> {
    pub fn new(catalog: &'a Catalog) -> Words<'a> {
        let Catalog { sites, names, plots, frame_sets, .. } = catalog;
        let mut total = 0;
        let starts = [Fixed::Count as usize, sites.len(), names.len(), plots.len(), frame_sets.len()].map(|count| {
            total += count;
            total
        });
        Words { catalog, starts }
    }

    pub fn count(self) -> usize {
        self.starts[4]
    }

    /// An id that a damaged file never defined has no name.
    #[inline]
    fn word<'b>(self, kind: usize, id: u32, text: &'b str) -> Word<'b> {
        let id = self.starts[kind] + id as usize;
        if id < self.starts[kind + 1] { Word { id, text } } else { Word::EMPTY }
    }

    #[inline]
    pub fn site(self, site: SiteId) -> Word<'a> {
        self.word(0, site.0, &self.catalog.sites[site].name)
    }

    #[inline]
    pub fn name(self, name: NameId) -> Word<'a> {
        self.word(1, name.0, &self.catalog.names[name])
    }

    /// `names` are the [`plot_names`](Words::plot_names).
    pub fn plot(self, plot: PlotId, names: &[String]) -> Word<'_> {
        self.word(2, plot.0, names.get(plot.0 as usize).map_or("", String::as_str))
    }

    pub fn frame_set(self, set: FrameSetId) -> Word<'a> {
        self.word(3, set.0, &self.catalog.frame_sets[set].name)
    }

    /// After a merge, two plots of one process can have one name, and a reader would take them for one.
    pub fn plot_names(self) -> Vec<String> {
        let mut uses = FxHashMap::default();
        let names = self.catalog.plots.iter().map(|(_, plot)| {
            match *uses.entry((plot.pid, &plot.name)).and_modify(|count| *count += 1).or_insert(1) {
                1 => plot.name.clone(),
                count => format!("{} [{count}]", plot.name),
            }
        });
        names.collect()
    }
}
