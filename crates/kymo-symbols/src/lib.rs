//! Resolves native addresses to functions and lines.

mod binary;
mod debug;
mod kernel;
mod table;
mod worker;

use kymo_model::Sink;
use kymo_model::code::Unresolved;

pub use self::binary::Binary;
pub use self::kernel::kernel_image;
use self::worker::{Answer, Worker};

/// Resolves code without holding up its caller.
#[derive(Default)]
pub struct Resolver {
    /// Started by the first work.
    worker: Option<Worker>,
}

impl Resolver {
    /// Takes more code to resolve, and describes to the sink what is ready.
    pub fn advance(&mut self, code: Vec<Unresolved>, sink: &mut impl Sink) {
        if !code.is_empty() {
            self.worker.get_or_insert_with(Worker::start).ask(code);
        }
        self.worker.iter().flat_map(Worker::ready).for_each(|answer| pass_on(answer, sink));
    }

    /// Takes the last code, waits for all of it, and describes it.
    pub fn finish(mut self, code: Vec<Unresolved>, sink: &mut impl Sink) {
        self.advance(code, sink);
        self.worker.into_iter().flat_map(Worker::finish).for_each(|answer| pass_on(answer, sink));
    }
}

fn pass_on((id, code): Answer, sink: &mut impl Sink) {
    sink.describe_code(id, code);
}
