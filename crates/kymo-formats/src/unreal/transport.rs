//! The header, and the packets that follow it.

use std::ops::RangeInclusive;

use super::record::little_endian;
use crate::Fault;

const MAGIC: &[u8] = b"2CRT";
const MAGIC_WITHOUT_METADATA: &[u8] = b"ECRT";
const BIG_ENDIAN_MAGICS: [&[u8]; 2] = [b"TRC2", b"TRCE"];
const TRANSPORTS: RangeInclusive<u8> = 3..=4;
const PROTOCOLS: RangeInclusive<u8> = 5..=7;

const PACKET_HEADER_BYTES: usize = 4;
const COMPRESSED: u16 = 1 << 15;
/// A debugging option, which puts a counter after the packet.
const VERIFIED: u16 = 1 << 14;
const VERIFICATION_BYTES: usize = 8;

/// Whether a file that starts with these bytes is of this format. The first four tell.
pub fn recognises(start: &[u8]) -> bool {
    [MAGIC, MAGIC_WITHOUT_METADATA].iter().chain(&BIG_ENDIAN_MAGICS).any(|magic| start.starts_with(magic))
}

pub(super) struct Packet<'a> {
    pub stream: u16,
    /// None if it could not be decompressed.
    pub payload: Option<&'a [u8]>,
}

#[derive(Default)]
pub(super) struct Transport {
    /// None until the header is whole.
    protocol: Option<u8>,
    unread: Vec<u8>,
    decompressed: Vec<u8>,
    /// Whether a packet had an impossible size. Nothing marks where the next one starts.
    is_lost: bool,
}

/// The protocol, and what follows the header, once it is whole.
fn split_header(bytes: &[u8]) -> Result<Option<(u8, &[u8])>, Fault> {
    let rest = match bytes.split_at_checked(MAGIC.len()) {
        None => None,
        Some((MAGIC_WITHOUT_METADATA, rest)) => Some(rest),
        Some((MAGIC, rest)) => {
            rest.split_at_checked(2).and_then(|(length, rest)| rest.get(little_endian(length) as usize..))
        }
        Some(_) => return Err(Fault::Input("its header is not that of a little-endian Unreal trace".into())),
    };
    let Some([transport, protocol, rest @ ..]) = rest else { return Ok(None) };
    if !TRANSPORTS.contains(transport) || !PROTOCOLS.contains(protocol) {
        return Err(Fault::Input(format!(
            "it is an Unreal trace of protocol {protocol} and transport {transport}, and this kymo reads protocols 5 \
             to 7 on transports 3 and 4"
        )));
    }
    Ok(Some((*protocol, rest)))
}

fn decompress<'a>(payload: &[u8], output: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let (length, block) = payload.split_at_checked(2)?;
    let length = little_endian(length) as usize;
    output.resize(output.len().max(length), 0);
    let output = &mut output[..length];
    (lz4_flex::block::decompress_into(block, output).ok()? == length).then_some(output)
}

impl Transport {
    /// Calls `take` with the protocol and each packet that is now whole.
    pub fn feed(
        &mut self,
        bytes: &[u8],
        mut take: impl FnMut(u8, Packet<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.is_lost {
            return Ok(());
        }
        self.unread.extend_from_slice(bytes);
        let known = self.protocol.map(|protocol| Ok(Some((protocol, &self.unread[..]))));
        let Some((protocol, mut rest)) = known.unwrap_or_else(|| split_header(&self.unread))? else { return Ok(()) };
        self.protocol = Some(protocol);
        while let &[size_low, size_high, word_low, word_high, ..] = rest {
            let size = usize::from(u16::from_le_bytes([size_low, size_high]));
            let word = u16::from_le_bytes([word_low, word_high]);
            self.is_lost = size < PACKET_HEADER_BYTES;
            let next = rest.get(size + if word & VERIFIED == 0 { 0 } else { VERIFICATION_BYTES }..);
            let Some((payload, next)) = rest.get(PACKET_HEADER_BYTES..size).zip(next) else { break };
            let payload =
                if word & COMPRESSED == 0 { Some(payload) } else { decompress(payload, &mut self.decompressed) };
            take(protocol, Packet { stream: word & !(COMPRESSED | VERIFIED), payload })?;
            rest = next;
        }
        let read = self.unread.len() - rest.len();
        self.unread.drain(..read);
        Ok(())
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Whether the bytes so far end inside the header or a packet.
    pub fn is_cut(&self) -> bool {
        self.protocol.is_none() || !self.unread.is_empty()
    }
}
