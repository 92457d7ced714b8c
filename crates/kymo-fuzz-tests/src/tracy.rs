//! The plain form of a `.tracy` file is its body. That of a client's stream is in pieces: the number of its protocol
//! with the welcome, and then each block's events.

use std::path::Path;

use kymo_formats::tracy::{Announcement, Decoder, Protocol, Setup, Welcome};
use kymo_formats::{Fault, tracy_file};
use kymo_ingest::Ingest;

use crate::{Decoded, SEPARATOR, pieces};

const FILE_BLOCK_BYTES: usize = 64 << 10;
const STREAM_BLOCK_BYTES: usize = 256 << 10;

/// An LZ4 block of literals alone, after its length.
fn stored(bytes: &[u8]) -> Vec<u8> {
    let mut head = vec![(bytes.len().min(15) << 4) as u8];
    if let Some(more) = bytes.len().checked_sub(15) {
        head.extend(std::iter::repeat_n(255, more / 255).chain([(more % 255) as u8]));
    }
    [&((head.len() + bytes.len()) as u32).to_le_bytes(), &head[..], bytes].concat()
}

pub fn decode_file(input: &[u8], scratch: &Path, sink: &mut Ingest) -> Decoded {
    let file = if tracy_file::recognises(input) {
        input.to_vec()
    } else {
        [b"tlZ\x04".to_vec()].into_iter().chain(input.chunks(FILE_BLOCK_BYTES).map(stored)).collect::<Vec<_>>().concat()
    };
    tracy_file::decode(&file[..], scratch, sink)
}

/// The stream does not say which protocol it is of, so it is the first in which all of it decodes.
pub fn plain_stream(stream: &[u8]) -> Vec<u8> {
    let in_protocol = |protocol: &Protocol| {
        let (_, length) = Welcome::parse(protocol, &stream[1..]).ok()??;
        let (welcome, mut rest) = stream[1..].split_at(length);
        let (mut pieces, mut history) = (vec![[&[protocol.version as u8], welcome].concat()], Vec::new());
        while let Some(length) = rest.split_off(..4) {
            let block = rest.split_off(..u32::from_le_bytes(length.try_into().ok()?) as usize)?;
            let events = lz4_flex::block::decompress_with_dict(block, STREAM_BLOCK_BYTES, &history).ok()?;
            history.extend_from_slice(&events);
            pieces.push(events);
        }
        let (plain, mut is_sound) = (pieces.join(SEPARATOR), false);
        kymo_testkit::Scratch::with(|sink| is_sound = replay(&plain, sink) == Some(true));
        is_sound.then_some(plain)
    };
    Protocol::ALL.iter().find_map(in_protocol).expect("it is a whole stream of a known protocol")
}

/// Says whether all of it decoded, unless its welcome is refused.
fn replay(plain: &[u8], sink: &mut Ingest) -> Option<bool> {
    let mut pieces = pieces(plain);
    let (&version, welcome) = pieces.next()?.split_first()?;
    let protocol = Protocol::find(version.into())?;
    let (welcome, _) = Welcome::parse(protocol, welcome).ok()??;
    let mut decoder = Decoder::new(protocol, &welcome, Setup { embed_source: true, ..Setup::alone(&welcome) }, sink);
    let is_sound = pieces.all(|events| {
        let is_sound = decoder.decode_block(&stored(events), sink).is_ok();
        decoder.write_queries(&mut Vec::new());
        sink.flush().expect("the trace can be written");
        is_sound
    });
    decoder.finish(sink);
    Some(is_sound)
}

pub fn decode_stream(input: &[u8], _: &Path, sink: &mut Ingest) -> Decoded {
    Announcement::parse(input);
    replay(input, sink).map(|_| None).ok_or_else(|| Fault::Input("it has no welcome".into()))
}
