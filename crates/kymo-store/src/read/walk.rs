use super::Trace;
use crate::index::{Entry, Selection};
use crate::page::Page;

/// A depth-first walk down the index, oldest first, which holds only the path that it is on.
#[derive(Clone, Debug)]
pub struct Walk {
    pending: Vec<Entry>,
    selection: Selection,
}

impl Walk {
    /// A walk over the parts of `entries` that the selection touches.
    pub fn new(mut entries: Vec<Entry>, selection: &Selection) -> Walk {
        entries.reverse();
        Walk { pending: entries, selection: selection.clone() }
    }

    /// The next page, or the next node that `serves`, in which case nothing under it is visited.
    pub fn next(&mut self, trace: &Trace, mut serves: impl FnMut(&Entry) -> bool) -> Option<Entry> {
        loop {
            let entry = self.pending.pop()?;
            if !self.selection.touches(&entry) {
                continue;
            }
            if entry.is_page() || serves(&entry) {
                return Some(entry);
            }
            self.pending.extend(trace.children(&entry).into_iter().rev());
        }
    }
}

impl Trace {
    /// A [`Walk`] as an iterator.
    pub fn walk<F: FnMut(&Entry) -> bool>(
        &self,
        entries: Vec<Entry>,
        selection: &Selection,
        mut serves: F,
    ) -> impl Iterator<Item = Entry> + use<'_, F> {
        let mut walk = Walk::new(entries, selection);
        std::iter::from_fn(move || walk.next(self, &mut serves))
    }

    /// Visits each page under `entries` that the selection touches. A page may hold other rows too.
    pub fn visit_pages<P: Page>(&self, entries: Vec<Entry>, selection: &Selection, mut visit: impl FnMut(&P)) {
        let mut page = P::default();
        for entry in self.walk(entries, selection, |_| false) {
            self.read_page(&entry, &mut page);
            visit(&page);
        }
    }
}
