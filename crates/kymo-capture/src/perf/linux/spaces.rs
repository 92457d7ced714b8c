//! The code that each process has mapped, and the calls that a sample finds in it.

use std::cell::OnceCell;
use std::rc::Rc;

use kymo_model::code::{Image, MAX_STACK_DEPTH};
use kymo_symbols::Binary;
use perf_event_open_sys::bindings::PERF_CONTEXT_MAX;
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::procfs;
use super::record::{Ids, Snapshot};
use super::report::Report;
use super::unwind::{Rules, Tables, Walk};

/// The name of code that has no file.
const MADE_AT_RUN_TIME: &str = "[jit]";
/// How the kernel's names for such code begin.
const NOT_FILES: [&str; 4] = ["//anon", "/memfd:", "/dev/zero", "/SYSV"];

struct Mapping {
    recorded: Image,
    /// Made when a sample first passes through it, as few ever are.
    opened: OnceCell<(Image, Rules)>,
}

/// Mappings that are not one and the same must not be joined.
#[derive(Clone)]
struct Shared(Rc<Mapping>);

impl PartialEq for Shared {
    fn eq(&self, other: &Shared) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Shared {}

#[derive(Default)]
struct Space {
    mappings: RangeMap<u64, Shared>,
    /// Whether every mapping has been seen. Otherwise `/proc` is asked.
    is_whole: bool,
    /// The starts of the stretches that the sink has been told of.
    reported: FxHashSet<u64>,
    threads: FxHashSet<u32>,
}

impl Space {
    fn map(&mut self, mut recorded: Image) {
        let path = recorded.path.as_os_str().as_encoded_bytes();
        if path.is_empty() || NOT_FILES.iter().any(|start| path.starts_with(start.as_bytes())) {
            recorded.path = MADE_AT_RUN_TIME.into();
        }
        let addresses = recorded.addresses.clone();
        if !addresses.is_empty() {
            self.reported.retain(|start| !addresses.contains(start));
            self.mappings.insert(addresses, Shared(Rc::new(Mapping { recorded, opened: OnceCell::new() })));
        }
    }

    /// The rules for the code at an address. The sink is told of its image first.
    fn find(&mut self, thread: Ids, address: u64, tables: &mut Tables, reports: &mut Vec<Report>) -> Option<&Rules> {
        if !std::mem::replace(&mut self.is_whole, true) {
            procfs::images(thread).into_iter().for_each(|image| self.map(image));
        }
        let (stretch, Shared(mapping)) = self.mappings.get_key_value(&address)?;
        let (image, rules) = mapping.opened.get_or_init(|| {
            let (image, binary) = locate(thread.pid, mapping.recorded.clone());
            let rules = tables.rules(&image, binary.as_ref());
            (image, rules)
        });
        if self.reported.insert(stretch.start) {
            let file_offset = image.file_offset.wrapping_add(stretch.start - image.addresses.start);
            let image = Image { addresses: stretch.clone(), file_offset, ..image.clone() };
            reports.push(Report::Image(thread.pid, image.into()));
        }
        Some(rules)
    }
}

/// Finds an image's file and its build id. A process in a container has other files under the same paths.
fn locate(pid: u32, mut image: Image) -> (Image, Option<Binary>) {
    let theirs = crate::descendants::folder(pid).zip(image.path.strip_prefix("/").ok()).map(|(it, path)| it.join("root").join(path));
    if image.build_id.is_empty()
        && let Some(binary) = theirs.iter().chain([&image.path]).find_map(|path| Binary::open(path, &[]))
    {
        image.build_id = binary.build_id().to_vec();
    }
    let mut places = [image.path.clone()].into_iter().chain(theirs);
    match places.find_map(|path| Binary::open(&path, &image.build_id).map(|binary| (path, binary))) {
        Some((path, binary)) => (Image { path, ..image }, Some(binary)),
        None => (image, None),
    }
}

#[derive(Default)]
pub struct Spaces {
    processes: FxHashMap<u32, Space>,
    tables: Tables,
}

impl Spaces {
    pub fn add_thread(&mut self, thread: Ids) {
        self.processes.entry(thread.pid).or_default().threads.insert(thread.tid);
    }

    pub fn fork(&mut self, child: Ids, parent: Ids) {
        if child.pid != parent.pid {
            let parent = self.processes.entry(parent.pid).or_default();
            let copy = Space { mappings: parent.mappings.clone(), is_whole: parent.is_whole, ..Space::default() };
            self.processes.insert(child.pid, copy);
        }
        self.add_thread(child);
    }

    pub fn exec(&mut self, thread: Ids) {
        self.processes.insert(thread.pid, Space { is_whole: true, ..Space::default() });
        self.add_thread(thread);
    }

    pub fn exit(&mut self, thread: Ids) {
        let threads = &mut self.processes.entry(thread.pid).or_default().threads;
        threads.remove(&thread.tid);
        if threads.is_empty() {
            self.processes.remove(&thread.pid);
        }
    }

    pub fn map(&mut self, pid: u32, image: Image) {
        self.processes.entry(pid).or_default().map(image);
    }

    /// States that records of mappings may have been lost.
    pub fn doubt(&mut self) {
        self.processes.values_mut().for_each(|space| space.is_whole = false);
    }

    /// Tells the sink of the image that holds an address.
    pub fn report_image(&mut self, thread: Ids, address: u64, reports: &mut Vec<Report>) {
        self.processes.entry(thread.pid).or_default().find(thread, address, &mut self.tables, reports);
    }

    /// An address within each call, innermost first.
    pub fn unwind(&mut self, thread: Ids, snapshot: &Snapshot<'_>, reports: &mut Vec<Report>) -> Vec<u64> {
        let mut calls = Vec::with_capacity(32);
        let kernel = snapshot.kernel.iter().map(|&word| u64::from_ne_bytes(word)).filter(|&it| it < PERF_CONTEXT_MAX);
        calls.extend(kernel.enumerate().map(|(depth, address)| address.wrapping_sub((depth > 0).into())));
        let Some(mut walk) = Walk::start(snapshot) else { return calls };
        let space = self.processes.entry(thread.pid).or_default();
        while calls.len() < MAX_STACK_DEPTH {
            let address = walk.at.address_for_lookup();
            let rules = space.find(thread, address, &mut self.tables, reports);
            // A caller that lies in no code is a wrong guess.
            calls.extend((rules.is_some() || calls.is_empty()).then_some(address));
            if rules.and_then(|rules| self.tables.step(rules, &mut walk)).is_none() {
                break;
            }
        }
        calls
    }
}
