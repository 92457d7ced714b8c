//! A checkpoint holds all that a reader needs of the blocks before it, so opening reads only what follows the last.

use serde::{Deserialize, Serialize};

use crate::block::BlockRef;
use crate::bytes::{Cursor, Decoded, Put};
use crate::definition::Status;
use crate::index::{Entry, decode_entries, encode_entries};
use crate::page::Codec;
use crate::planes::{Packing, Planes, put_plane};
use crate::zones::{OpenZones, ZonePage};

#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    /// Whether the recording ended here.
    pub is_final: bool,
    /// The last link of the chain of definitions.
    pub definitions: Option<BlockRef>,
}

#[derive(Default)]
pub struct Checkpoint {
    pub head: Head,
    /// The nodes and pages that have no parent yet.
    pub roots: Vec<Entry>,
    pub status: Status,
    pub open: OpenZones,
}

pub fn encode<'a>(
    out: &mut Vec<u8>,
    head: &Head,
    roots: impl Iterator<Item = &'a Entry>,
    status: &Status,
    open: &OpenZones,
) {
    let open = open.page(None);
    let mut open_plane = Vec::new();
    open_plane.put_uint(open.zones().len() as u64);
    open.encode(&mut open_plane);
    out.put_value(head);
    put_plane(out, &encode_entries(roots), Packing::Matches);
    put_plane(out, &status.encode(), Packing::Matches);
    put_plane(out, &open_plane, Packing::Raw);
}

pub fn decode(payload: &[u8]) -> Decoded<Checkpoint> {
    let mut payload = Cursor(payload);
    let head = payload.value()?;
    let mut planes = Planes::default();
    planes.unpack(payload)?;
    let mut open_plane = Cursor(planes.get(2));
    let (mut page, mut open) = (ZonePage::default(), OpenZones::default());
    let rows = open_plane.small()?;
    page.decode(Planes::default().unpack(open_plane)?, rows)?;
    open.add_continued(&page);
    Ok(Checkpoint { head, roots: decode_entries(planes.get(0))?, status: Status::decode(planes.get(1)), open })
}
