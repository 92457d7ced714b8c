//! Reads [stacks](kymo_ring::native), each against the images that its process had at the time.

use kymo_model::code::Image;
use kymo_model::{CodeId, Sink, StackId};
use kymo_ring::field::take_word;
use kymo_ring::native::{self, MAX_CALLS};
use kymo_ring::site::Table;
use kymo_ring::word::Subject;

/// Only this many of the latest images are remembered.
const MAX_IMAGES: usize = 4096;

struct Known {
    id: u32,
    image: Image,
    /// Whether another image has had some of its addresses.
    has_rival: bool,
}

pub(super) struct Stacks {
    pid: u64,
    pub needs_build_ids: bool,
    /// Oldest first.
    images: Vec<Known>,
    /// The latest image that has been looked at, and the latest that the sink has mapped.
    latest: u32,
    mapped: u32,
    calls: Vec<CodeId>,
}

impl Stacks {
    pub fn new(pid: u64) -> Stacks {
        Stacks { pid, needs_build_ids: false, images: Vec::new(), latest: 0, mapped: 0, calls: Vec::new() }
    }

    /// Takes a stack off the front of `bytes`. It may be empty.
    pub fn read(&mut self, bytes: &mut &[u8], table: Table<'_>, sink: &mut impl Sink) -> Option<Option<StackId>> {
        let Subject { id: image, detail: count } = Subject::unpack(take_word(bytes)?);
        if count as usize > MAX_CALLS {
            return None;
        }
        if count > 0 && image != self.mapped {
            self.map_up_to(image, table, sink);
        }
        self.calls.clear();
        for _ in 0..count {
            self.calls.push(sink.native_code(self.pid, take_word(bytes)?));
        }
        Some(sink.stack(&self.calls))
    }

    /// One thread's stacks may come before another's older ones, and a library may have been replaced in between.
    #[cold]
    fn map_up_to(&mut self, wanted: u32, table: Table<'_>, sink: &mut impl Sink) {
        let seen = self.latest;
        self.learn(wanted, table);
        let since = if wanted < self.mapped { 0 } else { self.mapped };
        for Known { id, image, has_rival } in &self.images {
            if *id <= wanted && (*id > seen || (*has_rival && *id > since)) {
                sink.map_image(self.pid, image.clone());
            }
        }
        self.mapped = wanted;
    }

    fn learn(&mut self, newest: u32, table: Table<'_>) {
        let (mut id, mut bytes, mut new) = (newest, Vec::new(), Vec::new());
        while id > self.latest
            && new.len() < MAX_IMAGES
            && let Some(found) = table.get(id, &mut bytes).as_ref().and_then(native::Image::of)
        {
            let native::Image { previous, addresses, file_offset, path, build_id } = found;
            if !(self.needs_build_ids && build_id.is_empty()) {
                let path = String::from_utf8_lossy(path).into_owned().into();
                let image = Image { path, build_id: build_id.to_vec(), addresses, file_offset };
                new.push(Known { id, image, has_rival: false });
            }
            id = previous.min(id - 1);
        }
        if table.numbers(newest).is_some() {
            self.latest = self.latest.max(newest);
        }
        self.images.drain(..(self.images.len() + new.len()).saturating_sub(MAX_IMAGES));
        for mut known in new.into_iter().rev() {
            let ours = &known.image.addresses;
            for other in &mut self.images {
                if other.image.addresses.start < ours.end && ours.start < other.image.addresses.end {
                    (other.has_rival, known.has_rival) = (true, true);
                }
            }
            self.images.push(known);
        }
    }
}
