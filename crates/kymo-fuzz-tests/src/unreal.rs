//! The plain form of an Unreal trace is the same trace with no packet compressed.

const COMPRESSED: u16 = 1 << 15;

fn take_u16(bytes: &mut &[u8]) -> Option<u16> {
    bytes.split_off(..2)?.try_into().ok().map(u16::from_le_bytes)
}

pub fn plain(file: &[u8]) -> Vec<u8> {
    let metadata = if file.starts_with(b"2CRT") { 2 + take_u16(&mut &file[4..]).unwrap_or(0) } else { 0 };
    let (header, mut rest) = file.split_at(6 + usize::from(metadata));
    let next_packet = || {
        let (size, stream) = (take_u16(&mut rest)?, take_u16(&mut rest)?);
        let mut stored = rest.split_off(..usize::from(size.checked_sub(4)?))?;
        let payload = if stream & COMPRESSED == 0 {
            stored.to_vec()
        } else {
            let length = take_u16(&mut stored)?;
            lz4_flex::block::decompress(stored, length.into()).ok()?
        };
        let head = [payload.len() as u16 + 4, stream & !COMPRESSED].map(u16::to_le_bytes);
        Some([head.as_flattened(), &payload].concat())
    };
    header.iter().copied().chain(std::iter::from_fn(next_packet).flatten()).collect()
}
