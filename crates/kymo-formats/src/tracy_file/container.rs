//! The compression around a file's body: blocks of 64 KiB, dealt in turn to streams that each have their own history.

use std::io::{ErrorKind, Read};
use std::sync::mpsc::{Receiver, SyncSender};

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::Refusal;
use super::body::{Step, Stop, within};

/// A byte for the codec and one for the count of streams follow it.
const MAGIC: [u8; 4] = *b"tr\xFDP";
/// Before Tracy 0.11 there was one stream, and a magic for each codec.
const OLD_LZ4_MAGIC: [u8; 4] = *b"tlZ\x04";
const OLD_ZSTD_MAGIC: [u8; 4] = *b"tZst";

const BLOCK_BYTES: usize = 64 << 10;
const MOST_PACKED_BYTES: u64 = 66 << 10;
/// Enough that waking the other thread costs little, and few enough to stay in the CPU's cache.
const BLOCKS_PER_CHUNK: usize = 4;

/// Real traces unpack to under 100 times their size.
pub(super) const MOST_UNPACKED_RATIO: u64 = 1000;
/// Any file may unpack to this, as one with many equal images does.
const ALLOWANCE_BYTES: u64 = 128 << 20;

/// Whether a file that starts with these bytes is one of Tracy's.
pub fn recognises(start: &[u8]) -> bool {
    [MAGIC, OLD_LZ4_MAGIC, OLD_ZSTD_MAGIC].iter().any(|magic| start.starts_with(magic))
}

enum Stream {
    /// Holds its previous block.
    Lz4(Vec<u8>),
    Zstd(Decoder<'static>),
}

impl Stream {
    /// Gives the count of bytes put in `output`, or none if the block is damaged.
    fn decompress(&mut self, packed: &[u8], is_whole: bool, output: &mut [u8]) -> Option<usize> {
        match self {
            Stream::Lz4(history) => {
                let packed = if is_whole { packed } else { &packed[..whole_lz4_sequences(packed)] };
                let length = lz4_flex::block::decompress_into_with_dict(packed, output, history).ok()?;
                output[..length].clone_into(history);
                Some(length)
            }
            Stream::Zstd(decoder) => {
                let (mut input, mut output) = (InBuffer::around(packed), OutBuffer::around(output));
                while input.pos() < packed.len() {
                    let before = (input.pos(), output.pos());
                    decoder.run(&mut input, &mut output).ok().filter(|_| (input.pos(), output.pos()) != before)?;
                }
                Some(output.pos())
            }
        }
    }
}

/// The length of the longest start of a cut LZ4 block that is a block itself, which must end with literals.
fn whole_lz4_sequences(packed: &[u8]) -> usize {
    let length = |nibble: u8, at: &mut usize| {
        let (mut sum, mut goes_on) = (usize::from(nibble), nibble == 15);
        while goes_on {
            let byte = packed.get(*at).copied().unwrap_or_default();
            (sum, goes_on, *at) = (sum + usize::from(byte), byte == 255, *at + 1);
        }
        sum
    };
    let (mut at, mut whole) = (0, 0);
    while let Some(&token) = packed.get(at) {
        at += 1;
        let literals = length(token >> 4, &mut at);
        if at + literals <= packed.len() {
            whole = at + literals;
        }
        at += literals + size_of::<u16>();
        length(token & 15, &mut at);
    }
    whole
}

struct Container<R> {
    input: R,
    streams: Vec<Stream>,
    blocks: usize,
    packed: Vec<u8>,
    packed_bytes: u64,
}

impl<R: Read> Container<R> {
    fn new(input: R) -> Container<R> {
        Container { input, streams: Vec::new(), blocks: 0, packed: Vec::new(), packed_bytes: 0 }
    }

    /// Reads into `packed`, and says whether all of `count` bytes were there.
    fn fill(&mut self, count: u64) -> Step<bool> {
        self.packed.clear();
        match (&mut self.input).take(count).read_to_end(&mut self.packed) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(Refusal::Read(error).into()),
            _ => self.packed_bytes += self.packed.len() as u64,
        }
        Ok(self.packed.len() as u64 == count)
    }

    fn bytes<const N: usize>(&mut self) -> Step<[u8; N]> {
        self.fill(N as u64)?;
        self.packed[..].try_into().map_err(|_| Stop::Cut)
    }

    fn read_header(&mut self) -> Step<()> {
        let [codec, count] = match self.bytes()? {
            MAGIC => self.bytes()?,
            OLD_LZ4_MAGIC => [0, 1],
            OLD_ZSTD_MAGIC => [1, 1],
            _ => return Err(Refusal::Header.into()),
        };
        if codec > 1 || count == 0 {
            return Err(Refusal::Header.into());
        }
        let stream = |_| if codec == 0 { Ok(Stream::Lz4(Vec::new())) } else { Decoder::new().map(Stream::Zstd) };
        self.streams = (0..count).map(stream).collect::<Result<_, _>>().map_err(Refusal::Read)?;
        Ok(())
    }

    /// Unpacks a block into `output`, and adds its length to `filled`. An error says why no other follows it.
    fn read_block(&mut self, output: &mut [u8], filled: &mut usize) -> Step<()> {
        let length = u32::from_le_bytes(self.bytes()?);
        let is_whole = self.fill(within(length.into(), MOST_PACKED_BYTES, "bytes in one block")?)?;
        let stream = self.blocks % self.streams.len();
        let unpacked = self.streams[stream].decompress(&self.packed, is_whole, output);
        *filled += unpacked.unwrap_or(0);
        self.blocks += 1;
        let most_bytes = ALLOWANCE_BYTES + self.packed_bytes * MOST_UNPACKED_RATIO;
        match unpacked {
            _ if !is_whole => Err(Stop::Cut),
            _ if self.blocks as u64 * BLOCK_BYTES as u64 > most_bytes => Err(Refusal::Endless.into()),
            Some(BLOCK_BYTES) => Ok(()),
            // Only the last block is short, which tells a whole file from one that was cut between blocks.
            Some(_) if !self.fill(1)? => Err(Stop::End),
            _ => Err(Stop::Damaged),
        }
    }
}

/// Sends the body in chunks, and then why it ends. It stops early if nobody is receiving.
/// It fills `spent` chunks again, as new ones would cost a page fault for every 4 KiB.
pub(super) fn unpack(input: impl Read, chunks: &SyncSender<Step<Vec<u8>>>, spent: &Receiver<Vec<u8>>) {
    let mut container = Container::new(input);
    let mut outcome = container.read_header();
    while outcome.is_ok() {
        let (mut chunk, mut filled) = (spent.try_recv().unwrap_or_default(), 0);
        chunk.resize(BLOCKS_PER_CHUNK * BLOCK_BYTES, 0);
        outcome = chunk.chunks_mut(BLOCK_BYTES).try_for_each(|block| container.read_block(block, &mut filled));
        chunk.truncate(filled);
        if chunks.send(Ok(chunk)).is_err() {
            return;
        }
    }
    drop(chunks.send(outcome.map(|()| Vec::new())));
}

/// As much of a file's body as unpacks, all in memory.
pub fn body_of(file: &[u8]) -> Vec<u8> {
    let (mut container, mut body, mut filled) = (Container::new(file), Vec::new(), 0);
    let mut outcome = container.read_header();
    while outcome.is_ok() {
        body.resize(filled + BLOCK_BYTES, 0);
        outcome = container.read_block(&mut body[filled..], &mut filled);
    }
    body.truncate(filled);
    body
}
