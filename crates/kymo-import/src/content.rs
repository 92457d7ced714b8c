//! What a file holds once any gzip is undone.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek};

use flate2::read::MultiGzDecoder;

use crate::Progress;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// A format is recognised by this much.
const START_BYTES: u64 = 4 << 10;
const BUFFER_BYTES: usize = 128 << 10;

/// gzip can reach 1,032, but only on bytes that say nothing.
const MOST_UNPACKED_RATIO: u64 = 500;
/// Any file may unpack to this.
const ALLOWANCE_BYTES: u64 = 16 << 20;

/// A file that reports how much of it has been read.
struct Watched<'a> {
    file: &'a File,
    read: u64,
    length: u64,
    progress: Progress<'a>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.read += count as u64;
        (self.progress)(self.read, self.length);
        Ok(count)
    }
}

struct Gunzipped<'a> {
    decoder: MultiGzDecoder<Watched<'a>>,
    unpacked: u64,
}

impl Read for Gunzipped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unpacked > ALLOWANCE_BYTES + self.decoder.get_ref().read * MOST_UNPACKED_RATIO {
            let reason = format!("it unpacks to over {MOST_UNPACKED_RATIO} times its size, which is the limit");
            return Err(io::Error::other(reason));
        }
        self.decoder.read(buffer).inspect(|&count| self.unpacked += count as u64)
    }
}

pub struct Content<'a> {
    start: Vec<u8>,
    rest: Box<dyn Read + Send + 'a>,
    is_gzipped: bool,
}

/// Less, if the input ends or is cut before that.
fn read_start(input: impl Read, bytes: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    match input.take(bytes).read_to_end(&mut start) {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof || start.is_empty() => Err(error),
        _ => Ok(start),
    }
}

impl<'a> Content<'a> {
    pub fn of(mut file: &'a File, progress: Progress<'a>) -> io::Result<Content<'a>> {
        file.rewind()?;
        let is_gzipped = read_start(file, GZIP_MAGIC.len() as u64)? == GZIP_MAGIC;
        file.rewind()?;
        let file = Watched { file, read: 0, length: file.metadata()?.len(), progress };
        let mut rest: Box<dyn Read + Send> = if is_gzipped {
            Box::new(Gunzipped { decoder: MultiGzDecoder::new(file), unpacked: 0 })
        } else {
            Box::new(file)
        };
        Ok(Content { start: read_start(&mut rest, START_BYTES)?, rest, is_gzipped })
    }

    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn is_gzipped(&self) -> bool {
        self.is_gzipped
    }

    /// All of it. A gzip stream that is cut ends with [`ErrorKind::UnexpectedEof`].
    pub fn into_reader(self) -> impl BufRead + Send + 'a {
        BufReader::with_capacity(BUFFER_BYTES, Cursor::new(self.start).chain(self.rest))
    }
}
