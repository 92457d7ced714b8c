//! The thread that reads symbols, and the images that it keeps open.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use kymo_model::CodeId;
use kymo_model::code::{Code, Image, Unresolved};

use crate::debug::Symbols;
use crate::kernel;
use crate::table::Table;

/// Beyond this many, the image that was used longest ago is closed.
const OPEN_IMAGES: usize = 32;

pub enum Answer {
    Code(CodeId, Code),
    /// The file at this path is not the one that ran.
    Changed(PathBuf),
}

pub struct Worker {
    questions: Sender<Vec<Unresolved>>,
    answers: Receiver<Answer>,
}

impl Worker {
    pub fn start() -> Worker {
        let ((questions, asked), (answered, answers)) = (channel::<Vec<Unresolved>>(), channel());
        let work = move || {
            let mut open = OpenImages::default();
            while let Ok(mut batch) = asked.recv() {
                batch.extend(asked.try_iter().flatten());
                batch.sort_by(|a, b| identity(&a.image).cmp(&identity(&b.image)));
                for code in batch.chunk_by(|a, b| identity(&a.image) == identity(&b.image)) {
                    let (path, source) = (&code[0].image.path, open.get(&code[0].image));
                    // Code that never had a file goes by a name in brackets.
                    let changed = (source.is_none() && path.has_root()).then(|| Answer::Changed(path.clone()));
                    let resolved = code.iter().filter_map(|code| source?.resolve(code));
                    if resolved.chain(changed).any(|answer| answered.send(answer).is_err()) {
                        return;
                    }
                }
            }
        };
        // With no thread to be had, code keeps its address and image.
        let _ = std::thread::Builder::new().name("kymo-symbols".to_owned()).spawn(work);
        Worker { questions, answers }
    }

    pub fn ask(&self, code: Vec<Unresolved>) {
        // It fails only if the thread is gone.
        let _ = self.questions.send(code);
    }

    pub fn ready(&self) -> impl Iterator<Item = Answer> {
        self.answers.try_iter()
    }

    pub fn finish(self) -> impl Iterator<Item = Answer> {
        self.answers.into_iter()
    }
}

fn identity(image: &Image) -> (&PathBuf, &[u8]) {
    (&image.path, &image.build_id)
}

enum Source {
    Kernel(Table),
    File(Box<Symbols>),
}

impl Source {
    fn open(image: &Image) -> Option<Source> {
        if image.path.as_os_str() == kernel::PATH {
            return kernel::symbols(image).map(Source::Kernel);
        }
        Symbols::open(image).map(|symbols| Source::File(symbols.into()))
    }

    fn resolve(&self, &Unresolved { id, address, ref image }: &Unresolved) -> Option<Answer> {
        let (symbol, lines) = match self {
            Source::Kernel(table) => table.find(address).map(|(start, line)| (start, vec![line]))?,
            Source::File(symbols) => symbols.find(image, address)?,
        };
        Some(Answer::Code(id, Code { address, image: image.path.to_string_lossy().into_owned(), symbol, lines }))
    }
}

/// The latest used is last. One that could not be opened is none.
#[derive(Default)]
struct OpenImages(Vec<(Image, Option<Source>)>);

impl OpenImages {
    fn get(&mut self, image: &Image) -> Option<&Source> {
        let known = self.0.iter().position(|(open, _)| identity(open) == identity(image));
        let known = known.map(|index| self.0.remove(index));
        let known = known.filter(|(_, source)| !matches!(source, Some(Source::File(file)) if file.was_overwritten()));
        if self.0.len() == OPEN_IMAGES {
            self.0.remove(0);
        }
        self.0.push_mut(known.unwrap_or_else(|| (image.clone(), Source::open(image)))).1.as_ref()
    }
}
