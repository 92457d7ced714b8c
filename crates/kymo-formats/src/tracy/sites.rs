//! Source locations: static ones, known by their address until the client describes them, and inline ones.

use std::collections::VecDeque;

use kymo_model::{AnomalyKind, Sink, Site, SiteId};
use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{lossy, placeholder, site};
use super::queries::Queries;

const RECENT_SLOTS: usize = 4096;
/// The sink knows every inline site too, so forgetting them only costs time.
const MAX_INLINE_BYTES: usize = 4 << 20;

/// A static location whose texts are still addresses.
struct Description {
    id: SiteId,
    /// Name, function and file.
    texts: [u64; 3],
    line: u32,
    rgb: u32,
}

pub(super) struct Sites {
    /// A direct-mapped cache in front of `by_address`.
    recent: Box<[(u64, SiteId); RECENT_SLOTS]>,
    by_address: FxHashMap<u64, SiteId>,
    /// The locations that were asked about. Answers come in this order, and do not say which they describe.
    asked: VecDeque<(u64, SiteId)>,
    /// In the order in which their texts will come.
    awaiting_texts: VecDeque<Description>,
    /// By content: the address of an inline location is reused at once.
    inline: FxHashMap<Box<[u8]>, SiteId>,
    inline_bytes: usize,
    /// The files of new sites, until they are taken.
    pub files: Vec<String>,
}

/// A location takes 32 bytes, so neighbours in the program get neighbouring slots.
#[inline]
fn slot(address: u64) -> usize {
    (address / 32) as usize % RECENT_SLOTS
}

impl Sites {
    pub fn new() -> Sites {
        // An empty slot holds an address that belongs in another.
        let mut recent = Box::new([(0, SiteId(0)); RECENT_SLOTS]);
        recent[slot(0)].0 = u64::MAX;
        Sites {
            recent,
            by_address: FxHashMap::default(),
            asked: VecDeque::new(),
            awaiting_texts: VecDeque::new(),
            inline: FxHashMap::default(),
            inline_bytes: 0,
            files: Vec::new(),
        }
    }

    /// The site of the static location at `address`.
    #[inline]
    pub fn at(&mut self, address: u64, queries: &mut Queries, sink: &mut impl Sink) -> SiteId {
        match self.recent[slot(address)] {
            (cached, site) if cached == address => site,
            _ => self.look_up(address, queries, sink),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, address: u64, queries: &mut Queries, sink: &mut impl Sink) -> SiteId {
        let site = *self.by_address.entry(address).or_insert_with(|| {
            let site = sink.reserve_site();
            match address {
                0 => define_unknown(site, address, sink),
                _ => {
                    queries.ask_location(address);
                    self.asked.push_back((address, site));
                }
            }
            site
        });
        self.recent[slot(address)] = (address, site);
        site
    }

    /// The site of an inline location: colour, line, then function, file and name with zeros between them.
    pub fn inline(&mut self, location: &[u8], sink: &mut impl Sink) -> SiteId {
        if let Some(&site) = self.inline.get(location) {
            return site;
        }
        let mut fields = Fields(location);
        let (rgb, line) = (fields.u32(), fields.u32());
        let mut texts = fields.0.splitn(3, |&byte| byte == 0);
        let [function, file, name] = std::array::from_fn(|_| lossy(texts.next().unwrap_or_default()));
        self.files.push(file.clone());
        let site = sink.site(&site([name, function, file], line, rgb));

        self.inline_bytes += location.len();
        if self.inline_bytes > MAX_INLINE_BYTES {
            self.inline.clear();
            self.inline_bytes = location.len();
        }
        self.inline.insert(location.into(), site);
        site
    }

    /// Takes the answer about the oldest location.
    pub fn describe(&mut self, mut fields: Fields<'_>, queries: &mut Queries, sink: &mut impl Sink) {
        let Some((_, id)) = self.asked.pop_front() else {
            return sink.anomaly(AnomalyKind::MalformedData, "a source location that was not asked for", 1, None);
        };
        queries.name_answered();
        let texts = [fields.u64(), fields.u64(), fields.u64()];
        texts.into_iter().for_each(|address| queries.ask_text(address));
        self.awaiting_texts.push_back(Description { id, texts, line: fields.u32(), rgb: fields.rgb() });
        self.define_known(queries, sink);
    }

    /// Defines the sites whose texts have all come.
    pub fn define_known(&mut self, queries: &Queries, sink: &mut impl Sink) {
        while let Some(description) = self.awaiting_texts.pop_front_if(|oldest| oldest.is_known(queries)) {
            self.files.push(queries.name_or_placeholder(description.texts[2]));
            description.define(queries, sink);
        }
    }

    /// Defines the rest, with placeholders for what never came.
    pub fn finish(self, queries: &Queries, sink: &mut impl Sink) {
        for description in self.awaiting_texts {
            description.define(queries, sink);
        }
        for (address, site) in self.asked {
            define_unknown(site, address, sink);
        }
    }
}

impl Description {
    fn is_known(&self, queries: &Queries) -> bool {
        self.texts.iter().all(|&address| queries.text(address).is_some())
    }

    fn define(self, queries: &Queries, sink: &mut impl Sink) {
        if !self.is_known(queries) {
            count_unresolved(sink);
        }
        let texts = self.texts.map(|address| queries.name_or_placeholder(address));
        sink.define_site(self.id, site(texts, self.line, self.rgb));
    }
}

fn define_unknown(site: SiteId, address: u64, sink: &mut impl Sink) {
    count_unresolved(sink);
    sink.define_site(site, Site { name: placeholder(address), ..Site::default() });
}

fn count_unresolved(sink: &mut impl Sink) {
    sink.anomaly(AnomalyKind::UnresolvedName, "sites", 1, None);
}
