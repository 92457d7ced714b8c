//! The file is one message, whose first field, the packet, repeats. It has no magic number.

use std::io::{self, BufRead, ErrorKind, Read};

use super::wire::{self, DELIMITED, Malformed};

const PACKET_TAG: u8 = 0x0A;
const MOST_PACKET_BYTES: u64 = 64 << 20;

/// Why reading stopped before the end.
pub(super) enum Stop {
    Cut,
    /// Nothing marks where the next packet starts.
    Damaged,
    Read(io::Error),
    /// A limit was passed.
    Refused(String),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        if error.kind() == ErrorKind::UnexpectedEof { Stop::Cut } else { Stop::Read(error) }
    }
}

/// Whether a tag is one that most packets have: a time, a sequence, or one of the common kinds of data.
fn is_telling(tag: u64) -> bool {
    matches!((tag >> 3, tag as u8 & 7), (8 | 10, 0) | (1 | 2 | 6 | 11 | 33 | 36 | 50 | 60 | 133, DELIMITED))
}

/// Whether a packet has a telling field. Only its start need be there, unless it `is_whole`.
fn tells(mut packet: &[u8], is_whole: bool) -> Result<bool, Malformed> {
    let mut tells = false;
    while !packet.is_empty() {
        tells |= wire::varint(&mut &*packet).is_ok_and(is_telling);
        if wire::next(&mut packet).is_err() {
            return if is_whole { Err(Malformed) } else { Ok(tells) };
        }
    }
    Ok(tells)
}

/// Whether a file that starts with these bytes is of this format: they are not text, and are packets up to their end
/// or at least twice.
pub fn recognises(mut start: &[u8]) -> bool {
    let is_utf8 = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    if is_utf8 && start.iter().all(|&byte| byte >= b' ' || b"\t\n\x0C\r\x1B".contains(&byte)) {
        return false;
    }
    let mut telling = 0;
    while telling < 2
        && let Some(&tag) = start.split_off_first()
    {
        let Ok(length) = wire::varint(&mut start) else { break };
        let (packet, rest) = start.split_at(length.min(start.len() as u64) as usize);
        match tells(packet, packet.len() as u64 == length) {
            Ok(tells) if tag == PACKET_TAG => telling += u8::from(tells),
            _ => return false,
        }
        start = rest;
    }
    telling > 0
}

/// Reads a packet that is not wholly in the input's buffer.
fn read_slowly(mut input: impl BufRead, packet: &mut Vec<u8>) -> Result<(), Stop> {
    let mut byte = || {
        let mut byte = [0];
        input.read_exact(&mut byte).map(|()| byte[0])
    };
    if byte()? != PACKET_TAG {
        return Err(Stop::Damaged);
    }
    packet.clear();
    while packet.last().is_none_or(|&byte| byte >= 0x80) && packet.len() < 10 {
        packet.push(byte()?);
    }
    let length = wire::varint(&mut &packet[..]).map_err(|Malformed| Stop::Damaged)?;
    if length > MOST_PACKET_BYTES {
        let limit = MOST_PACKET_BYTES >> 20;
        return Err(Stop::Refused(format!("a packet claims {length} bytes, and the limit is {limit} MiB")));
    }
    packet.clear();
    if input.take(length).read_to_end(packet)? as u64 == length { Ok(()) } else { Err(Stop::Cut) }
}

/// Gives `take` each whole packet.
pub(super) fn read_packets(
    mut input: impl BufRead,
    mut take: impl FnMut(&[u8]) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut straddling = Vec::new();
    loop {
        let buffer = input.fill_buf()?;
        let (mut rest, mut read) = (buffer, 0);
        while rest.first() == Some(&PACKET_TAG)
            && let Ok(Some(packet)) = wire::next(&mut rest)
        {
            take(packet.bytes)?;
            read = buffer.len() - rest.len();
        }
        match (buffer.len(), read) {
            (0, _) => return Ok(()),
            (_, 0) => {
                read_slowly(&mut input, &mut straddling)?;
                take(&straddling)?;
            }
            _ => input.consume(read),
        }
    }
}
