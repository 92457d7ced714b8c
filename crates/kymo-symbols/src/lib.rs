//! Resolves native addresses to functions and lines.

mod binary;
mod debug;
mod kernel;
mod table;
mod worker;

use std::collections::HashSet;
use std::path::PathBuf;

use kymo_model::code::Unresolved;
use kymo_model::{AnomalyKind, Sink};

pub use self::binary::Binary;
pub use self::kernel::kernel_image;
use self::worker::{Answer, Worker};

/// Beyond this many, changed images are counted together.
const NAMED_IMAGES: usize = 16;

/// Resolves code without holding up its caller.
#[derive(Default)]
pub struct Resolver {
    /// Started by the first work.
    worker: Option<Worker>,
    /// The images that have been reported as changed.
    changed: HashSet<PathBuf>,
}

impl Resolver {
    /// Takes more code to resolve, and describes to the sink what is ready.
    pub fn advance(&mut self, code: Vec<Unresolved>, sink: &mut impl Sink) {
        if !code.is_empty() {
            self.worker.get_or_insert_with(Worker::start).ask(code);
        }
        self.worker.iter().flat_map(Worker::ready).for_each(|answer| pass_on(answer, &mut self.changed, sink));
    }

    /// Takes the last code, waits for all of it, and describes it.
    pub fn finish(mut self, code: Vec<Unresolved>, sink: &mut impl Sink) {
        self.advance(code, sink);
        self.worker.into_iter().flat_map(Worker::finish).for_each(|answer| pass_on(answer, &mut self.changed, sink));
    }
}

fn pass_on(answer: Answer, changed: &mut HashSet<PathBuf>, sink: &mut impl Sink) {
    match answer {
        Answer::Code(id, code) => sink.describe_code(id, code),
        Answer::Changed(path) if changed.insert(path.clone()) => {
            let name = if changed.len() <= NAMED_IMAGES { path.to_string_lossy() } else { "other files".into() };
            sink.anomaly(AnomalyKind::ImageChanged, &name, 1, None);
        }
        Answer::Changed(_) => {}
    }
}
