//! What a file holds once any gzip or zstd is undone.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek};

use flate2::read::MultiGzDecoder;

use crate::Progress;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// A format is recognised by this much.
const START_BYTES: u64 = 4 << 10;
const BUFFER_BYTES: usize = 128 << 10;

/// gzip can reach 1,032 and zstd far more, but only on bytes that say nothing.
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

enum Unpacker<'a> {
    Gzip(Box<MultiGzDecoder<Watched<'a>>>),
    Zstd(zstd::Decoder<'static, BufReader<Watched<'a>>>),
}

struct Unpacked<'a> {
    unpacker: Unpacker<'a>,
    unpacked: u64,
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (packed, decoder): (u64, &mut dyn Read) = match &mut self.unpacker {
            Unpacker::Gzip(decoder) => (decoder.get_ref().read, decoder),
            Unpacker::Zstd(decoder) => (decoder.get_ref().get_ref().read, decoder),
        };
        if self.unpacked > ALLOWANCE_BYTES + packed * MOST_UNPACKED_RATIO {
            let reason = format!("it unpacks to over {MOST_UNPACKED_RATIO} times its size, which is the limit");
            return Err(io::Error::other(reason));
        }
        decoder.read(buffer).inspect(|&count| self.unpacked += count as u64)
    }
}

pub struct Content<'a> {
    start: Vec<u8>,
    rest: Box<dyn Read + Send + 'a>,
    is_packed: bool,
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
        let magic = read_start(file, ZSTD_MAGIC.len() as u64)?;
        file.rewind()?;
        let file = Watched { file, read: 0, length: file.metadata()?.len(), progress };
        let unpack = |unpacker| Box::new(Unpacked { unpacker, unpacked: 0 });
        let (mut rest, is_packed): (Box<dyn Read + Send>, _) = if magic.starts_with(&GZIP_MAGIC) {
            (unpack(Unpacker::Gzip(MultiGzDecoder::new(file).into())), true)
        } else if magic == ZSTD_MAGIC {
            (unpack(Unpacker::Zstd(zstd::Decoder::new(file)?)), true)
        } else {
            (Box::new(file), false)
        };
        Ok(Content { start: read_start(&mut rest, START_BYTES)?, rest, is_packed })
    }

    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn is_packed(&self) -> bool {
        self.is_packed
    }

    /// All of it. A packed stream that is cut ends with [`ErrorKind::UnexpectedEof`].
    pub fn into_reader(self) -> impl BufRead + Send + 'a {
        BufReader::with_capacity(BUFFER_BYTES, Cursor::new(self.start).chain(self.rest))
    }
}
