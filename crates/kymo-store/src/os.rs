//! The file operations that differ between systems.

pub use imp::{create, has_writer, read_at};

#[cfg(unix)]
mod imp {
    use std::fs::{File, TryLockError};
    use std::io;
    use std::os::unix::fs::FileExt;
    use std::path::Path;

    /// Creates a file that [`has_writer`] until the handle closes, however its process ends.
    pub fn create(path: &Path) -> io::Result<File> {
        let file = File::create_new(path)?;
        // On a file system without locks, a live trace merely shows as cut until it ends.
        let _ = file.lock();
        Ok(file)
    }

    pub fn has_writer(file: &File, _path: &Path) -> bool {
        let attempt = file.try_lock_shared();
        let _ = file.unlock();
        matches!(attempt, Err(TryLockError::WouldBlock))
    }

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(buffer, offset)
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::File;
    use std::io;
    use std::os::windows::fs::{FileExt, OpenOptionsExt};
    use std::path::Path;

    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    pub fn create(path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    /// A lock would shut readers out here, but an open that refuses to share with writers tells the same.
    pub fn has_writer(_file: &File, path: &Path) -> bool {
        let attempt = File::options().read(true).share_mode(FILE_SHARE_READ).open(path);
        attempt.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    }

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            match file.seek_read(&mut buffer[filled..], offset + filled as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => filled += read,
            }
        }
        Ok(())
    }
}
