//! The events of each version, and where each platform's C compiler puts their parameters.

use kymo_model::Value;

/// A line an event: version, code in hex, name, kind, and `sort:name` for each parameter.
const EVENTS: &str = include_str!("events.tsv");
const VERSIONS: [&str; 2] = ["1.6.1", "2.0.0"];
/// In the order in which MPS writes out their buffers.
pub const KINDS: [&str; 7] = ["Arena", "Pool", "Trace", "Seg", "Ref", "Object", "User"];
pub const MOST_PARAMETERS: usize = 14;
/// With its NUL.
const MOST_STRING_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct Platform {
    pub word: usize,
    /// The alignment of an 8-byte value, and so the place of the tick.
    wide: usize,
    /// A record's size is a multiple of this.
    pub rounding: usize,
}

/// 64-bit, 32-bit Unix, 32-bit Windows, and 64-bit Windows in version 1.6.1.
const PLATFORMS: [Platform; 4] = [
    Platform { word: 8, wide: 8, rounding: 8 },
    Platform { word: 4, wide: 4, rounding: 4 },
    Platform { word: 4, wide: 8, rounding: 8 },
    Platform { word: 8, wide: 8, rounding: 16 },
];

impl Platform {
    pub fn header_bytes(self) -> usize {
        self.wide + 8
    }
}

#[derive(Clone, Copy)]
enum Sort {
    Pointer,
    Number,
    Double,
    /// The bits that hold it.
    Flag(u64),
    Text,
}

pub struct Parameter {
    pub name: &'static str,
    sort: Sort,
    offset: usize,
    bytes: usize,
}

impl Parameter {
    #[inline]
    pub fn number(&self, record: &[u8]) -> u64 {
        let number = little_endian(&record[self.offset..][..self.bytes]);
        if let Sort::Flag(bits) = self.sort { (number & bits != 0).into() } else { number }
    }

    #[inline(always)]
    pub fn value<'a>(&self, record: &'a [u8]) -> Value<'a> {
        match self.sort {
            Sort::Pointer => Value::Pointer(self.number(record)),
            Sort::Number => Value::Uint(self.number(record)),
            Sort::Double => Value::Float(f64::from_bits(self.number(record))),
            Sort::Flag(_) => Value::Bool(self.number(record) != 0),
            Sort::Text => Value::Text(record[self.offset..].split(|&byte| byte == 0).next().unwrap_or_default()),
        }
    }
}

/// Of one, four or eight bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.first_chunk()) {
        (Some(&wide), _) => u64::from_le_bytes(wide),
        (_, Some(&narrow)) => u32::from_le_bytes(narrow).into(),
        _ => bytes[0].into(),
    }
}

pub struct Definition {
    pub code: u8,
    pub name: &'static str,
    /// Indexes [`KINDS`].
    pub kind: usize,
    pub parameters: Vec<Parameter>,
    /// The sizes that its records can have.
    pub sizes: std::ops::RangeInclusive<usize>,
}

impl Definition {
    fn parse(line: &'static str, platform: Platform, packs_flags: bool) -> Option<Definition> {
        let mut columns = line.split('\t').skip(1);
        let (code, name, kind) = (u8::from_str_radix(columns.next()?, 16).ok()?, columns.next()?, columns.next()?);
        let (mut parameters, mut end) = (Vec::<Parameter>::new(), platform.header_bytes());
        for (sort, name) in columns.flat_map(str::split_whitespace).filter_map(|word| word.split_once(':')) {
            let (sort, bytes) = match (sort, parameters.last()) {
                ("P" | "A", _) => (Sort::Pointer, platform.word),
                ("W", _) => (Sort::Number, platform.word),
                ("U", _) => (Sort::Number, 4),
                ("D", _) => (Sort::Double, 8),
                ("B", _) if !packs_flags => (Sort::Flag(0xFF), 1),
                ("B", Some(&Parameter { sort: Sort::Flag(bit), offset, .. })) => {
                    end = offset;
                    (Sort::Flag(bit << 1), 4)
                }
                ("B", _) => (Sort::Flag(1), 4),
                _ => (Sort::Text, 1),
            };
            let offset = end.next_multiple_of(bytes.min(platform.wide));
            parameters.push(Parameter { name, sort, offset, bytes });
            end = offset + bytes;
        }
        let has_text = matches!(parameters.last(), Some(Parameter { sort: Sort::Text, .. }));
        let longest = if has_text { end - 1 + MOST_STRING_BYTES } else { end };
        let sizes = end.next_multiple_of(platform.rounding)..=longest.next_multiple_of(platform.rounding);
        Some(Definition { code, name, kind: KINDS.iter().position(|known| *known == kind)?, parameters, sizes })
    }
}

/// One version's events, as one platform writes them.
pub struct Dialect {
    pub version: &'static str,
    pub platform: Platform,
    /// By code.
    pub events: Vec<Option<Definition>>,
}

impl Dialect {
    pub fn all() -> impl Iterator<Item = Dialect> {
        VERSIONS.into_iter().flat_map(|version| PLATFORMS.map(|platform| Dialect::new(version, platform)))
    }

    fn new(version: &'static str, platform: Platform) -> Dialect {
        let mut dialect = Dialect { version, platform, events: (0..=u8::MAX).map(|_| None).collect() };
        let (lines, packs_flags) = (EVENTS.lines().filter(|line| line.starts_with(version)), dialect.is_old());
        for event in lines.filter_map(|line| Definition::parse(line, platform, packs_flags)) {
            let code = usize::from(event.code);
            dialect.events[code] = Some(event);
        }
        dialect
    }

    /// Whether it is version 1.6.1.
    pub fn is_old(&self) -> bool {
        self.version == VERSIONS[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_an_event() {
        let counts: Vec<_> = Dialect::all().map(|dialect| dialect.events.iter().flatten().count()).collect();
        assert_eq!(counts, [98, 98, 98, 98, 92, 92, 92, 92]);
        let events = Dialect::all().flat_map(|dialect| dialect.events).flatten();
        assert_eq!(events.map(|event| event.parameters.len()).max(), Some(MOST_PARAMETERS));
    }
}
