//! Finds the pages, and the code in them.

use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn all() -> Vec<Page> {
    let folders = ["", "docs", "docs/formats"].map(|folder| checkout().join(folder).read_dir().unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).map(Page::read).collect()
}

impl Page {
    pub fn read(path: PathBuf) -> Page {
        Page { text: std::fs::read_to_string(&path).unwrap(), path }
    }

    pub fn fenced(&self, language: &str) -> Vec<&str> {
        self.text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect()
    }

    /// The paragraphs outside fences.
    pub fn paragraphs(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2).flat_map(|prose| prose.split("\n\n"))
    }

    /// The indented blocks, less diagrams.
    pub fn indented(&self) -> impl Iterator<Item = &str> {
        self.paragraphs().filter(|paragraph| paragraph.starts_with("    ") && !paragraph.contains('→'))
    }
}
