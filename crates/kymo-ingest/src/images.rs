//! Which image holds each native address, and the code that still waits for its symbols.

use std::collections::BTreeMap;
use std::sync::Arc;

use kymo_model::CodeId;
use kymo_model::code::{Code, Image, Unresolved};
use rustc_hash::FxHashMap;

/// An address that no image holds shares its id with every process's.
type Place = (Option<Arc<Image>>, u64);

#[derive(Default)]
struct Process {
    /// Stretches that do not overlap, by their first address, each with its end.
    images: BTreeMap<u64, (u64, Arc<Image>)>,
    known: FxHashMap<u64, CodeId>,
}

#[derive(Default)]
pub struct Images {
    processes: FxHashMap<u64, Process>,
    /// Outlasts a new mapping, so that a forked child and a library that is loaded again keep their ids.
    ids: FxHashMap<Place, CodeId>,
    pub unresolved: Vec<Unresolved>,
}

impl Images {
    pub fn map(&mut self, pid: u64, image: Image) {
        let (Process { images, known }, new) = (self.processes.entry(pid).or_default(), image.addresses.clone());
        if new.is_empty() {
            return;
        }
        while let Some((&start, (end, old))) = images.range(..new.end).next_back().filter(|(_, old)| old.0 > new.start)
        {
            let (end, old) = (*end, Arc::clone(old));
            images.remove(&start);
            images.extend((end > new.end).then(|| (new.end, (end, Arc::clone(&old)))));
            images.extend((start < new.start).then_some((start, (new.start, old))));
        }
        images.insert(new.start, (new.end, Arc::new(image)));
        known.retain(|address, _| !new.contains(address));
    }

    #[inline]
    pub fn code(&mut self, pid: u64, address: u64, add: impl FnOnce(Code) -> CodeId) -> CodeId {
        let Process { images, known } = self.processes.entry(pid).or_default();
        *known.entry(address).or_insert_with(|| {
            let holder = images.range(..=address).next_back().filter(|(_, (end, _))| address < *end);
            let image = holder.map(|(_, (_, image))| image);
            *self.ids.entry((image.cloned(), address)).or_insert_with(|| {
                let path = image.map(|image| image.path.to_string_lossy().into_owned());
                let id = add(Code { address, image: path.unwrap_or_default(), ..Code::default() });
                self.unresolved.extend(image.map(|image| Unresolved { id, address, image: Arc::clone(image) }));
                id
            })
        })
    }
}
