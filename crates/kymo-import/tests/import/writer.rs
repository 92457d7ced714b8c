//! Writes `.tracy` files with what no real one at hand has.

use std::collections::BTreeMap;
use std::io::Write;

pub const PID: u64 = 77;
pub const LAST_TIME: i64 = 1_000_000;
const BLOCK_BYTES: usize = 64 << 10;

/// Packed little-endian fields.
#[derive(Clone, Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    /// Numbers of `width` bytes each.
    pub fn add(mut self, width: usize, numbers: &[i64]) -> Bytes {
        numbers.iter().for_each(|number| self.0.extend_from_slice(&number.to_le_bytes()[..width]));
        self
    }

    pub fn words(self, numbers: &[i64]) -> Bytes {
        self.add(8, numbers)
    }

    pub fn raw(mut self, bytes: &[u8]) -> Bytes {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn zeros(self, count: usize) -> Bytes {
        self.raw(&vec![0; count])
    }
}

pub fn words(numbers: &[i64]) -> Bytes {
    Bytes::default().words(numbers)
}

/// The parts of a body of version 0.14, in order, each with its length when it holds nothing.
const PARTS: [(&str, usize); 24] = [
    ("frames", 8),
    ("sections", 16),
    ("strings", 8),
    ("literals", 8),
    ("thread names", 16),
    ("thread tables", 16),
    ("static sites", 16),
    ("inline sites", 8),
    ("counts", 16),
    ("locks", 8),
    ("messages", 8),
    ("extras", 8),
    ("threads", 24),
    ("gpu", 24),
    ("plots", 8),
    ("pools", 16),
    ("stacks", 16),
    ("app info", 8),
    ("images", 12),
    ("scheduling", 8 + 8 + 256 * 8 + 16),
    ("symbols", 24),
    ("machine code", 16),
    ("hardware samples", 8),
    ("source files", 8),
];

#[derive(Default)]
pub struct File {
    pub is_on_demand: bool,
    parts: BTreeMap<&'static str, Bytes>,
}

impl File {
    pub fn with(mut self, part: &'static str, bytes: Bytes) -> File {
        assert!(PARTS.iter().any(|(name, _)| *name == part));
        self.parts.insert(part, bytes);
        self
    }

    /// Fills the pool. A text's short reference is its place plus 1.
    pub fn strings(self, texts: impl ExactSizeIterator<Item = impl AsRef<str>>) -> File {
        let pool = words(&[texts.len() as i64]);
        let pool = (1..).zip(texts).fold(pool, |pool, (address, text)| {
            pool.words(&[address, text.as_ref().len() as i64]).raw(text.as_ref().as_bytes())
        });
        self.with("strings", pool)
    }

    /// Gives the codes from 1 up to sites that are named by the first string, each with its code for a line.
    pub fn sites(self, described: i64, coded: i64) -> File {
        let list = (1..=described).fold(words(&[described]), |list, code| list.words(&[code]).raw(&location(code).0));
        self.with("static sites", list.words(&[coded + 1]).words(&(0..=coded).collect::<Vec<_>>()))
    }

    /// One thread, of id 5, with this many outermost zones.
    pub fn thread(self, roots: i64, tree: &Bytes) -> File {
        self.with("threads", words(&[0, 0, 1, 5]).zeros(21).add(4, &[roots]).raw(&tree.0).zeros(24))
    }

    pub fn body(&self) -> Vec<u8> {
        let facts = Bytes::default().raw(b"tracy\0\x0e\0").words(&[0, 0, LAST_TIME, 0, PID as i64]).zeros(25);
        let header = facts.add(1, &[self.is_on_demand.into()]).zeros(6 * 8 + 28);
        let add = |body: Bytes, (name, empty): &(&str, usize)| match self.parts.get(name) {
            Some(part) => body.raw(&part.0),
            None => body.zeros(*empty),
        };
        PARTS.iter().fold(header, add).0
    }

    pub fn bytes(&self) -> Vec<u8> {
        packed(&self.body(), 3)
    }
}

pub fn location(line: i64) -> Bytes {
    words(&[0]).add(1, &[0b11]).zeros(18).add(4, &[line, 0])
}

/// The start of a zone. Its children and then its end must follow.
pub fn begin(tree: Bytes, site: i64, step: i64, extra: i64, children: i64) -> Bytes {
    tree.add(2, &[site]).words(&[step]).add(4, &[extra, children])
}

/// A body in zstd streams.
pub fn packed(body: &[u8], streams: u8) -> Vec<u8> {
    let mut file = vec![b't', b'r', 0xFD, b'P', 1, streams];
    let mut encoders: Vec<_> = (0..streams).map(|_| zstd::Encoder::new(Vec::new(), 1).unwrap()).collect();
    for (number, block) in body.chunks(BLOCK_BYTES).enumerate() {
        let encoder = &mut encoders[number % usize::from(streams)];
        encoder.write_all(block).and_then(|()| encoder.flush()).unwrap();
        file.extend((encoder.get_ref().len() as u32).to_le_bytes());
        file.append(encoder.get_mut());
    }
    file
}

/// An LZ4 file that is cut after `end` bytes of its body, which must lie in its first block.
pub fn stored_until(body: &[u8], end: usize) -> Vec<u8> {
    let literals = [vec![0xF0], vec![255; (end - 15) / 255], vec![((end - 15) % 255) as u8]].concat();
    [b"tlZ\x04", &(BLOCK_BYTES as u32).to_le_bytes(), &literals[..], &body[..end]].concat()
}
