//! Ids for the texts that recur, found without allocating.

use std::borrow::Cow;

use kymo_model::catalog::{MAX_NAME_BYTES, MAX_SITES};
use kymo_model::{AnomalyKind, NameId, Sink, Site, SiteId, Value};
use rustc_hash::FxHashMap;

use super::{Notes, Slices};

/// The most distinct keys of fields. Fields with further ones become text.
pub const MOST_KEYS: usize = 1 << 16;

/// An id of a [category](Slices::category).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Category(pub(super) u16);

impl Category {
    /// That of an event that has none.
    pub const NONE: Category = Category(0);
}

type ByText<T> = FxHashMap<Box<[u8]>, T>;

#[derive(Default)]
pub(super) struct Names {
    sites: ByText<SiteId>,
    keys: ByText<NameId>,
    category_ids: ByText<Category>,
    categories: Vec<(NameId, Box<[u8]>)>,
}

impl Names {
    pub fn has_key(&self, key: &str) -> bool {
        self.keys.contains_key(key.as_bytes())
    }

    #[inline]
    pub fn category(&self, category: Category) -> Option<&(NameId, Box<[u8]>)> {
        self.categories.get(usize::from(category.0).wrapping_sub(1))
    }
}

impl Slices {
    /// The id of a site that has only a name.
    #[inline]
    pub fn site(&mut self, sink: &mut impl Sink, name: &[u8]) -> SiteId {
        self.names.sites.get(name).copied().unwrap_or_else(|| {
            let site = sink.site(&Site { name: String::from_utf8_lossy(name).into_owned(), ..Site::default() });
            if self.names.sites.len() < MAX_SITES / 16 {
                self.names.sites.insert(name.into(), site);
            }
            site
        })
    }

    /// The id of a category. An empty one is none, and so are those past 65,535, with an anomaly.
    #[inline]
    pub fn category(&mut self, sink: &mut impl Sink, text: &[u8]) -> Category {
        if text.is_empty() {
            return Category::NONE;
        }
        self.names.category_ids.get(text).copied().unwrap_or_else(|| {
            let Ok(id) = u16::try_from(self.names.categories.len() + 1) else {
                sink.anomaly(AnomalyKind::SkippedRecords, "categories past the first 65,535", 1, None);
                return Category::NONE;
            };
            self.names.categories.push((sink.name(&start_of(text)), text[..text.len().min(MAX_NAME_BYTES)].into()));
            self.names.category_ids.insert(text.into(), Category(id));
            Category(id)
        })
    }

    /// The id of a field's key, unless it is over 1,024 bytes long or there are [too many](MOST_KEYS).
    #[inline]
    pub fn key(&mut self, sink: &mut impl Sink, key: &[u8]) -> Option<NameId> {
        let keys = &mut self.names.keys;
        keys.get(key).copied().or_else(|| {
            let fits = keys.len() < MOST_KEYS && key.len() <= MAX_NAME_BYTES;
            fits.then(|| *keys.entry(key.into()).or_insert(sink.name(&String::from_utf8_lossy(key))))
        })
    }

    /// Adds a field to some notes, or a line of text, `key = value`, if the [key](Slices::key) gets no id.
    #[inline]
    pub fn field(&mut self, sink: &mut impl Sink, notes: &mut Notes, key: &[u8], value: Value<'_>) {
        match self.key(sink, key) {
            Some(key) => notes.field(key, value),
            None => notes.text(format!("{} = {value}", Value::Text(key)).as_bytes()),
        }
    }
}

/// As much as is kept of a name that many events may repeat.
pub fn start_of(name: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&name[..name.len().min(MAX_NAME_BYTES)])
}

/// The name of the plot of one key of a counter: `name[id] key`, without an empty id or the key `value`.
pub fn series_name(name: &[u8], id: &[u8], key: &[u8]) -> String {
    let id: &[&[u8]] = if id.is_empty() { &[] } else { &[b"[", id, b"]"] };
    let key: &[&[u8]] = if key.is_empty() || key == b"value" { &[] } else { &[b" ", key] };
    [name].iter().chain(id).chain(key).map(|part| start_of(part)).collect()
}

/// The name of the async lanes that the spans of a category share.
pub fn lanes_name(category: &[u8]) -> Cow<'_, str> {
    start_of(if category.is_empty() { b"async" } else { category })
}
