//! What the ids in scope batches stand for: a spec, which is a site, or metadata, which adds values to a spec.

use std::iter::from_fn;

use kymo_model::{AnomalyKind, NameId, Sink, Site, SiteId, Value};
use minicbor::data::Type;
use rustc_hash::FxHashMap;

use super::record::{Held, HeldField, Record, held_bytes};
use super::schema::Key;
use super::session::Undefined;
use crate::reuse::Reuse;

/// Nothing says when metadata is last used. Once this much is newer, it is forgotten.
const GENERATION_BYTES: usize = 8 << 20;
const MOST_VALUES: usize = 256;

#[derive(Default)]
pub(super) struct Specs {
    /// Whether to wait for a definition, rather than make one up.
    pub is_patient: bool,
    sites: FxHashMap<u64, SiteId>,
    placeholders: FxHashMap<u64, SiteId>,
    field_names: FxHashMap<u64, Vec<NameId>>,
    newer: FxHashMap<u64, (SiteId, Vec<HeldField>)>,
    newer_bytes: usize,
    older: FxHashMap<u64, (SiteId, Vec<HeldField>)>,
    /// Log formats and the texts of definitions count here too.
    pub reuse: Reuse,
}

/// The scalars in CBOR, up to the first thing that is neither one nor the start of an array.
fn scalars(bytes: &[u8]) -> impl Iterator<Item = Held> {
    let mut decoder = minicbor::Decoder::new(bytes);
    let next = move || {
        while decoder.probe().array().is_ok() {
            decoder.array().ok()?;
        }
        let number = match decoder.datatype().ok()? {
            Type::String => return decoder.str().ok().map(|text| Held::Text(text.into())),
            Type::Bool => decoder.bool().map(Value::Bool),
            Type::U8 | Type::U16 | Type::U32 | Type::U64 => decoder.u64().map(Value::Uint),
            Type::F32 | Type::F64 => decoder.f64().map(Value::Float),
            _ => decoder.i64().map(Value::Int),
        };
        number.ok().map(Held::Number)
    };
    from_fn(next).take(MOST_VALUES)
}

impl Specs {
    pub fn define(&mut self, record: Record<'_>, sink: &mut impl Sink) {
        let (id, line) = (record.uint(Key::Id), record.uint(Key::Line) as u32);
        let site = Site { name: record.text(Key::Name), file: record.text(Key::File), line, ..Site::default() };
        match self.placeholders.remove(&id) {
            Some(placeholder) => sink.define_site(placeholder, site),
            None => drop(self.sites.insert(id, sink.site(&site))),
        }
    }

    pub fn define_fields(&mut self, record: Record<'_>, sink: &mut impl Sink) {
        let id = record.uint(Key::Id);
        if !self.sites.contains_key(&id) || self.placeholders.contains_key(&id) {
            self.define(record, sink);
        }
        let names = record.data(Key::FieldNames);
        let names = scalars(&names).map_while(|name| if let Held::Text(name) = name { Some(name) } else { None });
        self.field_names.insert(id, names.map(|name| sink.name(&name)).collect());
    }

    pub fn define_metadata(&mut self, record: Record<'_>, sink: &mut impl Sink) -> Result<(), Undefined> {
        let spec = record.uint(Key::SpecId);
        let site = self.site(spec, sink)?;
        let names = self.field_names.get(&spec).map_or(&[][..], Vec::as_slice);
        let mut name = |index: usize| names.get(index).copied().unwrap_or_else(|| sink.name(&format!("value{index}")));
        let fields: Vec<_> =
            scalars(&record.data(Key::Metadata)).enumerate().map(|(index, value)| (name(index), value)).collect();
        self.newer_bytes += size_of::<(u64, SiteId, Vec<HeldField>)>() + held_bytes(&fields);
        self.reuse.define(held_bytes(&fields));
        self.newer.insert(record.uint(Key::Id), (site, fields));
        if self.newer_bytes > GENERATION_BYTES {
            (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn site(&mut self, id: u64, sink: &mut impl Sink) -> Result<SiteId, Undefined> {
        self.sites.get(&id).copied().map_or_else(|| self.placeholder(id, sink), Ok)
    }

    #[cold]
    fn placeholder(&mut self, id: u64, sink: &mut impl Sink) -> Result<SiteId, Undefined> {
        if self.is_patient {
            return Err(Undefined);
        }
        let site = sink.reserve_site();
        sink.define_site(site, Site { name: format!("scope {id}"), ..Site::default() });
        self.placeholders.insert(id, site);
        self.sites.insert(id, site);
        Ok(site)
    }

    pub fn with_metadata(&self, id: u64, sink: &mut impl Sink) -> Result<(SiteId, &[HeldField]), Undefined> {
        match self.newer.get(&id).or_else(|| self.older.get(&id)) {
            Some((site, fields)) => {
                let bytes = held_bytes(fields);
                Ok((*site, if self.reuse.grant(bytes) == bytes { fields } else { &[] }))
            }
            None if self.is_patient => Err(Undefined),
            None => {
                sink.anomaly(AnomalyKind::UnresolvedName, "scopes", 1, None);
                Ok((sink.site(&Site { name: "(unknown scope)".into(), ..Site::default() }), &[]))
            }
        }
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        self.reuse.report(sink);
        if !self.placeholders.is_empty() {
            sink.anomaly(AnomalyKind::UnresolvedName, "scopes", self.placeholders.len() as u64, None);
        }
    }
}
