//! Parameters and categories. They are found by walking the table, so that a wrap of the ring loses none.

use kymo_model::Sink;
use kymo_model::rows::{Parameter, ParameterKey, ParameterKind};
use kymo_ring::site::{ControlKind, EntryKind, Table};
use rustc_hash::FxHashMap;

use super::entries;

const ENTRY_BITS: u32 = 20;

pub(super) struct Controls {
    pid: u64,
    /// The first entry that has not been looked at.
    next: u32,
    by_entry: FxHashMap<u32, (ParameterKey, Parameter)>,
}

impl Controls {
    pub fn new(pid: u64) -> Controls {
        Controls { pid, next: Table::FIRST, by_entry: FxHashMap::default() }
    }

    /// `ring` tells this ring's keys from those of another in the same process.
    pub fn look_for_new(&mut self, ring: u64, table: Table<'_>, sink: &mut impl Sink) {
        while let Some(after) = table.after(self.next) {
            if let Some((EntryKind::Control, [value, ..])) = table.numbers(self.next)
                && !self.by_entry.contains_key(&self.next)
            {
                self.changed(ring, self.next, value, table, sink);
            }
            self.next = after;
        }
    }

    /// The program has given a setting a value. Gives none if there is no such setting.
    pub fn changed(&mut self, ring: u64, entry: u32, value: u64, table: Table<'_>, sink: &mut impl Sink) -> Option<()> {
        let (_, [_, kind, _]) = table.numbers(entry).filter(|(kind, _)| *kind == EntryKind::Control)?;
        let name = entries::name(entry, table, sink);
        let (name, kind) = match ControlKind::ALL.get(kind as usize)? {
            ControlKind::Integer => (name, ParameterKind::Integer),
            ControlKind::Switch => (name, ParameterKind::Switch),
            ControlKind::Trigger => (name, ParameterKind::Trigger),
            ControlKind::Category => (format!("category: {name}"), ParameterKind::Switch),
        };
        let key = ParameterKey { pid: self.pid, index: entry | (ring as u32) << ENTRY_BITS };
        let known = (key, Parameter { name, kind, value: value as i32 });
        if self.by_entry.insert(entry, known.clone()).as_ref() != Some(&known) {
            sink.parameter(key, known.1);
        }
        Some(())
    }

    /// The viewer has given a setting a value. Gives its entry, and what to store there.
    pub fn set(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) -> Option<(u32, u64)> {
        let entry = key.index % (1 << ENTRY_BITS);
        let (_, parameter) = self.by_entry.get_mut(&entry).filter(|(known, _)| *known == key)?;
        parameter.value = match parameter.kind {
            ParameterKind::Integer => value,
            ParameterKind::Switch => (value != 0).into(),
            ParameterKind::Trigger => parameter.value.wrapping_add(1),
        };
        sink.parameter(key, parameter.clone());
        Some((entry, parameter.value as u64))
    }
}
