//! Frames that need no name from the client: the default set with its images, and vertical syncs.

use kymo_model::rows::FrameImage;
use kymo_model::{AnomalyKind, FrameSet, FrameSetId, Sink, Time};
use rustc_hash::FxHashMap;

use super::event::{Fields, FrameEdge};
use super::meaning::vsync_name;

#[derive(Default)]
pub(super) struct Frames {
    pid: u64,
    default_set: Option<FrameSetId>,
    /// The marks that the program made before this connection.
    missed_marks: u64,
    /// The marks that the default set had before this connection.
    earlier_marks: u64,
    /// The marks that it has now.
    pub marks: u64,
    displays: FxHashMap<u32, FrameSetId>,
    /// The blocks of the next image.
    pub pixels: Vec<u8>,
}

impl Frames {
    pub fn new(pid: u64, missed_marks: u64, earlier_marks: u64) -> Frames {
        Frames { pid, missed_marks, earlier_marks, marks: earlier_marks, ..Frames::default() }
    }

    pub fn add_default(&mut self, edge: FrameEdge, time: Time, sink: &mut impl Sink) {
        self.marks += u64::from(edge == FrameEdge::Mark);
        add_edge(self.default_set(sink), edge, time, sink);
    }

    pub fn add_vsync(&mut self, time: Time, display: u32, sink: &mut impl Sink) {
        let number = self.displays.len();
        let set = *self.displays.entry(display).or_insert_with(|| sink.frame_set(self.pid, &vsync_name(number)));
        sink.frame_mark(set, time);
    }

    pub fn display_count(&self) -> usize {
        self.displays.len()
    }

    pub fn add_image(&mut self, mut fields: Fields<'_>, sink: &mut impl Sink) {
        // It goes by the count of marks before it, which is negative if the program dates it back too far.
        let marks = fields.u32().wrapping_sub(self.missed_marks as u32) as i32;
        let number = self.earlier_marks + (marks.max(1) - 1) as u64;
        let (width, height, flipped) = (u32::from(fields.u16()), u32::from(fields.u16()), fields.u8() != 0);
        let mut dxt1 = std::mem::take(&mut self.pixels);
        if dxt1.is_empty() || width % 4 != 0 || height % 4 != 0 || dxt1.len() != (width * height / 2) as usize {
            return sink.anomaly(AnomalyKind::MalformedData, "a frame image of the wrong size", 1, None);
        }
        for [_, _, _, _, selectors @ ..] in dxt1.as_chunks_mut::<8>().0 {
            *selectors = standard_selectors(u32::from_le_bytes(*selectors)).to_le_bytes();
        }
        let set = self.default_set(sink);
        sink.frame_image(FrameImage { set, number, size: (width, height), flipped, dxt1 });
    }

    fn default_set(&mut self, sink: &mut impl Sink) -> FrameSetId {
        *self.default_set.get_or_insert_with(|| sink.frame_set(self.pid, FrameSet::DEFAULT))
    }
}

pub(super) fn add_edge(set: FrameSetId, edge: FrameEdge, time: Time, sink: &mut impl Sink) {
    match edge {
        FrameEdge::Mark => sink.frame_mark(set, time),
        FrameEdge::Begin => sink.frame_begin(set, time),
        FrameEdge::End => sink.frame_end(set, time),
    }
}

/// The client numbers a block's four colours from dark to light. DXT1 calls those 1, 3, 2 and 0.
fn standard_selectors(selectors: u32) -> u32 {
    const LOW_BITS: u32 = 0x5555_5555;
    let (high, low) = (selectors >> 1 & LOW_BITS, selectors & LOW_BITS);
    (high ^ low) << 1 | (high ^ LOW_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_renumbered_in_place() {
        assert_eq!(standard_selectors(0b11_10_01_00 * 0x0101_0101), 0b00_10_11_01 * 0x0101_0101);
    }
}
