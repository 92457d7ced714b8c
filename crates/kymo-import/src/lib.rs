//! Opens a trace of any format that kymo reads, packed with gzip or zstd or neither, recognised by its content.
//!
//! A plain `.kymo` file is read where it lies. Anything else is converted to one, which a [`Cache`] keeps for next
//! time. A new format needs only an entry in `format`.

mod cache;
mod content;
mod draft;
mod format;
mod key;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use kymo_formats::Fault;
pub use kymo_formats::tracy_file::LAST_TIME_PROPERTY as TRACY_LAST_TIME_PROPERTY;
use kymo_store::{Reader, StoreError};

pub use self::cache::Cache;
use self::content::Content;
use self::draft::Draft;
use self::format::Format;
use self::key::Key;

/// Why a file cannot be opened.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ImportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{} is not a regular file: save the trace to one first", .0.display())]
    Irregular(PathBuf),
    #[error("{} is not a kymo trace, nor one that kymo can import ({})", .0.display(), format::IMPORTED)]
    Foreign(PathBuf),
    #[error("cannot read {}: {reason}", path.display())]
    Refused { path: PathBuf, reason: String },
    #[error("cannot convert {} in {}: {error}", path.display(), folder.display())]
    Unwritable { path: PathBuf, folder: PathBuf, error: io::Error },
}

/// A trace that is ready to read.
pub struct Opened {
    /// It goes by the path that was given, even if it reads a converted copy.
    pub reader: Reader,
    /// Why the converted copy could not be put in the cache.
    pub cache_failure: Option<io::Error>,
}

/// Is told, during a conversion, how many of the file's bytes have been read and how many it has.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Opens a trace. Without a cache, or if it cannot be written, a copy is made in the temporary folder and not kept.
pub fn open(path: &Path, cache: Option<&Cache>, progress: Progress<'_>) -> Result<Opened, ImportError> {
    let source = Source::open(path)?;
    let content = Content::of(&source.file, &|_, _| {}).map_err(|error| unreadable(path, error))?;
    let format = Format::of(content.start()).ok_or_else(|| ImportError::Foreign(path.to_owned()))?;
    if format == Format::Kymo && !content.is_packed() {
        return Ok(Opened { reader: Reader::open(path)?, cache_failure: None });
    }
    // A ring is written through a mapping, which changes neither its size nor, reliably, its times.
    let cache = cache.filter(|_| format != Format::Ring || content.is_packed());
    let (reader, cache_failure) = match cache.map(|cache| source.open_cached(format, cache, progress)) {
        Some(Ok(opened)) => opened,
        Some(Err(ImportError::Unwritable { error, .. })) => (source.open_uncached(format, progress)?, Some(error)),
        Some(Err(error)) => return Err(error),
        None => (source.open_uncached(format, progress)?, None),
    };
    Ok(Opened { reader: reader.named(path), cache_failure })
}

fn unreadable(path: &Path, error: io::Error) -> ImportError {
    StoreError::Io { path: path.to_owned(), error }.into()
}

/// The user's file. It is opened once, so that what is converted is what the cache's key describes.
struct Source<'a> {
    path: &'a Path,
    file: File,
}

impl Source<'_> {
    fn open(path: &Path) -> Result<Source<'_>, ImportError> {
        match path.metadata().map_err(|error| unreadable(path, error))? {
            found if found.is_dir() => Err(StoreError::Folder(path.to_owned()).into()),
            found if !found.is_file() => Err(ImportError::Irregular(path.to_owned())),
            found if found.len() == 0 => Err(StoreError::Empty(path.to_owned()).into()),
            _ => Ok(Source { path, file: File::open(path).map_err(|error| unreadable(path, error))? }),
        }
    }

    fn open_cached(
        &self,
        format: Format,
        cache: &Cache,
        progress: Progress<'_>,
    ) -> Result<(Reader, Option<io::Error>), ImportError> {
        let key = Key::of(&self.file).map_err(|error| unreadable(self.path, error))?;
        if let Some(reader) = cache.find(key) {
            return Ok((reader, None));
        }
        let (reader, draft) = self.convert(format, cache.folder(), progress)?;
        Ok((reader, cache.keep(key, &draft.path()).err()))
    }

    /// The reader outlives the copy's name.
    fn open_uncached(&self, format: Format, progress: Progress<'_>) -> Result<Reader, ImportError> {
        Ok(self.convert(format, &std::env::temp_dir(), progress)?.0)
    }

    fn convert(&self, format: Format, folder: &Path, progress: Progress<'_>) -> Result<(Reader, Draft), ImportError> {
        let path = || self.path.to_owned();
        let unwritable = |error| ImportError::Unwritable { path: path(), folder: folder.to_owned(), error };
        let draft = Draft::new(folder).map_err(unwritable)?;
        let content = Content::of(&self.file, progress).map_err(|error| unreadable(self.path, error))?;
        format.convert(&self.file, content, &draft).map_err(|fault| match fault {
            Fault::Input(reason) => ImportError::Refused { path: path(), reason },
            Fault::Output(error) => unwritable(error),
        })?;
        // A packed trace's header shows its faults only now.
        match Reader::open(&draft.path()) {
            Ok(reader) => Ok((reader, draft)),
            Err(StoreError::Newer { version, .. }) => Err(StoreError::Newer { path: path(), version }.into()),
            Err(StoreError::CutHeader(_)) => Err(StoreError::CutHeader(path()).into()),
            Err(error) => Err(unwritable(io::Error::other(error))),
        }
    }
}
