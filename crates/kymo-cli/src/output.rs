//! Creates the file that a command writes, without harm to one that is there.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use kymo_store::{Reader, TraceState};

/// A file in the making. Unless it is [kept](Output::keep), it is removed and an old one stays as it was.
pub struct Output {
    path: PathBuf,
    /// Where to write: beside `path`, if that holds a file to replace.
    draft: PathBuf,
    is_owned: bool,
}

impl Output {
    /// Has `create`, which must refuse an existing file, make the file.
    pub fn create<T>(
        path: &Path,
        force: bool,
        create: impl FnOnce(&Path) -> std::io::Result<T>,
    ) -> anyhow::Result<(Output, T)> {
        let (path, draft) = match path.metadata() {
            Err(_) => (path.to_owned(), path.to_owned()),
            Ok(old) if !old.is_file() => bail!("{} exists, and is not a regular file", path.display()),
            Ok(_) if !force => bail!("{} exists: give --force to replace it", path.display()),
            Ok(_) if Reader::open(path).is_ok_and(|old| old.trace().state() == TraceState::Live) => {
                bail!("{} is still being recorded", path.display())
            }
            Ok(_) => {
                let path = path.canonicalize()?;
                let draft = path.with_added_extension(format!("{}.part", std::process::id()));
                (path, draft)
            }
        };
        let created = create(&draft);
        // A full disk can fail it after the file was made.
        let is_owned = !created.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::AlreadyExists);
        let output = Output { path, draft, is_owned };
        let created = created.with_context(|| format!("cannot create {}", output.path.display()))?;
        Ok((output, created))
    }

    /// Takes from the file any right that others lack to one of its sources. A recording can name every process.
    pub fn as_private_as(&self, sources: &[PathBuf]) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let modes = sources.iter().chain([&self.draft]).filter_map(|path| path.metadata().ok());
            let mode = modes.fold(0o666, |mode, file| mode & file.permissions().mode()) | 0o600;
            // Some file systems have no modes.
            let _ = std::fs::set_permissions(&self.draft, PermissionsExt::from_mode(mode));
        }
        #[cfg(not(unix))]
        let _ = sources;
    }

    /// Puts the file in its place. It may still be open.
    pub fn keep(mut self) -> anyhow::Result<()> {
        if self.draft != self.path {
            std::fs::rename(&self.draft, &self.path)
                .with_context(|| format!("cannot replace {}", self.path.display()))?;
        }
        self.is_owned = false;
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_owned {
            // The error that led here matters more than a leftover.
            let _ = std::fs::remove_file(&self.draft);
        }
    }
}

/// `STEM.kymo`, or else the first of `STEM-2.kymo`, `STEM-3.kymo` and so on that is free.
pub fn free_name(stem: &str) -> PathBuf {
    let name =
        |number: u64| PathBuf::from(if number == 1 { format!("{stem}.kymo") } else { format!("{stem}-{number}.kymo") });
    (1..).map(name).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::{AlreadyExists, StorageFull};

    use super::*;

    #[test]
    fn a_failed_creation_removes_only_its_own_file() {
        for (kind, stays) in [(StorageFull, false), (AlreadyExists, true)] {
            let scratch = kymo_testkit::Scratch::default();
            let fail = |draft: &Path| std::fs::write(draft, "").and(Err::<(), _>(kind.into()));
            assert!(Output::create(&scratch.path, false, fail).is_err());
            assert_eq!(scratch.path.exists(), stays);
        }
    }
}
