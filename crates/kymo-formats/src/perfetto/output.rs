//! Where decoded packets go.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::path::Path;

use kymo_model::event::Key;
use kymo_model::{AnomalyKind, Sink};
use rustc_hash::FxBuildHasher;

use crate::Fault;
use crate::slices::{Notes, Slices};

/// Fields from this number on are extensions, which are counted together.
const FIRST_EXTENSION: u32 = 1000;

pub(super) struct Output<'s, S> {
    pub sink: &'s mut S,
    pub slices: Slices,
    /// Those of the event at hand.
    pub notes: Notes,
    skipped: BTreeMap<(&'static str, Option<u32>), u64>,
}

/// The key of an id that counts within some space, such as a category.
pub(super) fn key_in(space: impl Hash, id: u64) -> Key {
    Key { space: FxBuildHasher.hash_one(space), id }
}

impl<'s, S: Sink> Output<'s, S> {
    pub fn new(scratch: &Path, sink: &'s mut S) -> Self {
        Output { sink, slices: Slices::new(scratch), notes: Notes::default(), skipped: BTreeMap::new() }
    }

    /// Counts something that is left out.
    pub fn skip(&mut self, what: &'static str) {
        *self.skipped.entry((what, None)).or_default() += 1;
    }

    /// The same, by the number of the field that tells its kind.
    pub fn skip_kind(&mut self, what: &'static str, number: u32) {
        *self.skipped.entry((what, Some(number.min(FIRST_EXTENSION)))).or_default() += 1;
    }

    pub fn finish(self) -> Result<(), Fault> {
        let outcome = self.slices.finish(self.sink);
        for ((what, number), count) in self.skipped {
            let subject = match number {
                None => what.to_owned(),
                Some(FIRST_EXTENSION) => format!("{what} of extensions"),
                Some(number) => format!("{what} of kind {number}"),
            };
            self.sink.anomaly(AnomalyKind::SkippedRecords, &subject, count, None);
        }
        outcome
    }
}
