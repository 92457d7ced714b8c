//! Resolves native addresses to functions and lines.

mod binary;
mod debug;
mod folders;
mod kernel;
mod table;
mod worker;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kymo_model::code::Unresolved;
use kymo_model::{AnomalyKind, Sink};

pub use self::binary::Binary;
use self::folders::Folders;
pub use self::kernel::kernel_image;
use self::worker::{Answer, Worker};

/// Beyond this many, images that give no symbols are counted together.
const NAMED_IMAGES: usize = 16;

/// Resolves code without holding up its caller.
#[derive(Default)]
pub struct Resolver {
    /// Started by the first work.
    worker: Option<Worker>,
    /// If there are any, files elsewhere are not opened.
    folders: Option<Folders>,
    missed: Missed,
}

impl Resolver {
    /// One for the paths that peers name. It opens files only in the system's folders, the user's home, the current
    /// folder and `others`.
    pub fn for_peers(others: &[PathBuf]) -> Resolver {
        let mut folders = Folders::usual();
        folders.0.extend_from_slice(others);
        Resolver { folders: Some(folders), ..Resolver::default() }
    }

    /// Takes more code to resolve, and describes to the sink what is ready.
    pub fn advance(&mut self, mut code: Vec<Unresolved>, sink: &mut impl Sink) {
        if let Some(folders) = &self.folders {
            for barred in code.extract_if(.., |code| !folders.hold(&code.image.path)) {
                self.missed.report(&barred.image.path, " was not opened: give its folder with --symbols", sink);
            }
        }
        if !code.is_empty() {
            self.worker.get_or_insert_with(Worker::start).ask(code);
        }
        self.worker.iter().flat_map(Worker::ready).for_each(|answer| pass_on(answer, &mut self.missed, sink));
    }

    /// Takes the last code, waits for all of it, and describes it.
    pub fn finish(mut self, code: Vec<Unresolved>, sink: &mut impl Sink) {
        self.advance(code, sink);
        self.worker.into_iter().flat_map(Worker::finish).for_each(|answer| pass_on(answer, &mut self.missed, sink));
    }
}

fn pass_on(answer: Answer, missed: &mut Missed, sink: &mut impl Sink) {
    match answer {
        Answer::Code(id, code) => sink.describe_code(id, code),
        Answer::Changed(path) => missed.report(&path, "", sink),
    }
}

/// The images that have been reported as giving no symbols.
#[derive(Default)]
struct Missed(HashSet<PathBuf>);

impl Missed {
    fn report(&mut self, path: &Path, remark: &str, sink: &mut impl Sink) {
        if self.0.insert(path.to_owned()) {
            let is_named = self.0.len() <= NAMED_IMAGES;
            let subject = if is_named { format!("{}{remark}", path.display()) } else { "other files".to_owned() };
            sink.anomaly(AnomalyKind::ImageChanged, &subject, 1, None);
        }
    }
}
