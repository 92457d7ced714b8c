//! Sections, which come before their texts.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use kymo_model::Sink;

use super::Version;
use super::body::{Body, Step};
use super::spill::{Records, Scratch};
use super::strings::{Strings, Text};
use crate::tracy::meaning::SectionCategory;

pub(super) struct Sections {
    categories: BTreeMap<u16, Range<u64>>,
    category_names: BTreeMap<u16, Text>,
    /// Start, end and text.
    items: Records<15>,
}

impl Sections {
    pub fn new(scratch: &Rc<Scratch>) -> Sections {
        Sections { categories: BTreeMap::new(), category_names: BTreeMap::new(), items: Records::new(scratch) }
    }

    pub fn read(&mut self, body: &mut Body, version: Version) -> Step<()> {
        if version < Version::SECTION_CATEGORIES {
            return if version < Version::SECTIONS { Ok(()) } else { self.read_category(body, 0) };
        }
        for _ in 0..body.entries("categories of sections")? {
            let number = body.record::<2>()?.u16();
            self.read_category(body, number)?;
        }
        for _ in 0..body.entries("categories of sections")? {
            let mut entry = body.record::<5>()?;
            self.category_names.insert(entry.u16(), Text::short(&mut entry));
        }
        Ok(())
    }

    fn read_category(&mut self, body: &mut Body, number: u16) -> Step<()> {
        let first = self.items.len();
        let outcome = (0..body.events("sections")?).try_for_each(|_| body.record().map(|item| self.items.push(item)));
        self.categories.insert(number, first..self.items.len());
        outcome
    }

    pub fn pass_on(&mut self, pid: u64, strings: &mut Strings, sink: &mut impl Sink) {
        for (number, items) in std::mem::take(&mut self.categories) {
            let name = strings.string(self.category_names.get(&number).copied().unwrap_or_default());
            let category = SectionCategory::new(pid, number, &name, sink);
            for index in items {
                let mut item = self.items.get(index);
                let (start, end, text) = (item.i48(), item.i48(), Text::short(&mut item));
                // An open section has its id, negated, for an end.
                if let Some(lane) = category.enter(start, strings.bytes(text), sink).filter(|_| end >= 0) {
                    sink.end(lane, end);
                }
            }
        }
    }
}
