//! Source files: from the trace, or from under the folders that the user named.
//!
//! A trace may name any path, so no path is given to the OS unless its text lies under a root, and none is read unless it
//! still does once its links are followed.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use kymo_model::code::{Blob, BlobKind};
use kymo_model::{Catalog, Span};
use kymo_store::{Selection, Trace};
use rustc_hash::FxHashMap;

use super::scan::pages;

const MOST_SOURCE_BYTES: u64 = 4 << 20;

/// The folders whose files may be read.
#[derive(Clone, Debug, Default)]
pub struct Roots(Vec<Root>);

#[derive(Clone, Debug)]
struct Root {
    /// With its links followed.
    real: PathBuf,
    /// The parts of that path, and of the one that it was named by.
    spellings: [Vec<String>; 2],
}

/// The names in a path of any OS, with each `..` applied. One that climbs out of where the path starts is kept.
fn parts(path: &str) -> Vec<String> {
    let mut parts = Vec::<String>::new();
    for part in path.trim_start_matches(r"\\?\").split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| last != "..") => drop(parts.pop()),
            _ => parts.push(part.to_owned()),
        }
    }
    parts
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// Whether a path lies in a toolchain or a package, where it may look like one of the program's by chance.
fn is_foreign(names: &[String]) -> bool {
    names.iter().any(|name| [".cargo", ".rustup", "rustc"].contains(&name.as_str()))
}

impl Root {
    fn new(named: &Path) -> Option<Root> {
        let (real, named) = (fs::canonicalize(named).ok()?, std::path::absolute(named).ok()?);
        Some(Root { spellings: [&real, &named].map(|path| parts(&path.to_string_lossy())), real })
    }

    /// The regular file at these names, if it lies under the root and nothing on the way is hidden.
    fn file(&self, names: &[String]) -> Option<PathBuf> {
        if names.iter().any(|name| name.starts_with('.') || name.contains(':')) {
            return None;
        }
        let real = fs::canonicalize(self.real.join(names.iter().collect::<PathBuf>())).ok()?;
        let is_hidden =
            real.strip_prefix(&self.real).ok()?.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        (!is_hidden && real.is_file()).then_some(real)
    }
}

impl Roots {
    /// Folders that do not exist are left out.
    pub fn new(folders: &[PathBuf]) -> Roots {
        Roots(folders.iter().filter_map(|folder| Root::new(folder)).collect())
    }

    /// The file that a trace means by `path`. A relative path starts at a root, and an absolute one lies under one.
    /// Failing that, a path may pass through a folder of a root's name, as one from another machine does.
    pub fn find(&self, path: &str) -> Option<PathBuf> {
        let names = parts(path);
        let within = |root: &Root| {
            if !is_absolute(path) {
                return root.file(&names);
            }
            root.spellings.iter().find_map(|spelling| root.file(names.strip_prefix(spelling.as_slice())?))
        };
        let moved = |root: &Root| {
            let own = root.spellings[0].last().filter(|_| !is_foreign(&names))?;
            (1..names.len()).filter(|&at| names[at - 1] == *own).find_map(|at| root.file(&names[at..]))
        };
        self.0.iter().find_map(within).or_else(|| self.0.iter().find_map(moved))
    }

    /// Equal for two spellings of one file, such as a zone's relative path and a stack's absolute one.
    fn identity(&self, path: &str) -> Result<PathBuf, Vec<String>> {
        self.find(path).ok_or_else(|| parts(path))
    }

    /// The paths in a catalog that name the same file as another, each with that one. A relative path that is not
    /// under a root is taken for the absolute one that ends with it, if there is just one.
    pub(super) fn respelled(&self, catalog: &Catalog) -> FxHashMap<String, String> {
        let lines = catalog.code.iter().flat_map(|(_, code)| &code.lines).map(|line| &line.file);
        let files = catalog.sites.iter().map(|(_, site)| &site.file).chain(lines).unique();
        let (mut first_alike, mut respelled) = (FxHashMap::default(), FxHashMap::default());
        let mut by_last_name = FxHashMap::<_, Vec<(Vec<String>, &String)>>::default();
        for file in files.sorted_by_key(|file| !is_absolute(file)) {
            let (identity, mut names) = (self.identity(file), parts(file));
            names.retain(|name| name != "..");
            let namesakes = by_last_name.entry(names.last().cloned()).or_default();
            let longer = namesakes.iter().filter(|(whole, _)| whole.ends_with(&names)).map(|&(_, whole)| whole);
            let guess = (identity.is_err() && !is_absolute(file)).then(|| longer.exactly_one().ok()).flatten();
            let first = *first_alike.entry(identity).or_insert(guess.unwrap_or(file));
            if first != file {
                respelled.insert(file.clone(), first.clone());
            } else if is_absolute(file) && !is_foreign(&names) {
                namesakes.push((names, file));
            }
        }
        respelled
    }
}

/// Why a source file cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum NoSource {
    #[error(
        "This file is not in the trace, nor under a source folder. Name its folder with --source. Hidden files, and \
         links that lead out of those folders, are never read."
    )]
    NotAtHand,
    #[error("This file is larger than 4 MiB, the most that is shown.")]
    TooLarge,
    #[error("This file is not text.")]
    NotText,
    #[error("This file cannot be read: {0}.")]
    Unreadable(String),
}

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its content.
    pub text: String,
    /// Where it was read; none if it is in the trace.
    pub path: Option<PathBuf>,
    /// Whether it was written after the recording began, so that its lines may have moved.
    pub is_newer: bool,
}

/// The blobs of one kind. They have no index, so this reads all of them.
pub(super) fn blobs(trace: &Trace, kind: BlobKind) -> impl Iterator<Item = Blob> {
    pages(trace, Selection::of(kind as u32, Span::ALL)).flat_map(|(blobs, _)| blobs)
}

/// The paths of the source files in a trace.
pub fn embedded_files(trace: &Trace) -> Vec<String> {
    blobs(trace, BlobKind::Source).map(|blob| blob.name).collect()
}

fn read_file(path: &Path) -> std::io::Result<(Vec<u8>, Option<SystemTime>)> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let metadata = file.metadata()?;
    file.take(metadata.len().min(MOST_SOURCE_BYTES + 1)).read_to_end(&mut bytes)?;
    Ok((bytes, metadata.modified().ok()))
}

/// The trace's own copy of a file, or else the one under the roots.
pub fn source(trace: &Trace, roots: &Roots, file: &str) -> Result<Source, NoSource> {
    let identity = roots.identity(file);
    let embedded = blobs(trace, BlobKind::Source).find(|blob| roots.identity(&blob.name) == identity);
    let ((bytes, written), path) = match embedded {
        Some(blob) => ((blob.bytes, None), None),
        None => {
            let path = identity.map_err(|_| NoSource::NotAtHand)?;
            (read_file(&path).map_err(|error| NoSource::Unreadable(error.to_string()))?, Some(path))
        }
    };
    if bytes.len() as u64 > MOST_SOURCE_BYTES {
        return Err(NoSource::TooLarge);
    } else if bytes.contains(&0) {
        return Err(NoSource::NotText);
    }
    let began = trace.catalog().origin_unix_ns.and_then(|ns| u64::try_from(ns.saturating_add(trace.span().start)).ok());
    let is_newer = written.zip(began).is_some_and(|(it, ns)| it > SystemTime::UNIX_EPOCH + Duration::from_nanos(ns));
    Ok(Source { text: String::from_utf8_lossy(&bytes).into_owned(), path, is_newer })
}
