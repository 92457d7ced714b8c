//! Frame sets, which come before their names, and the images of the default set, which come long after.

use std::ops::Range;
use std::rc::Rc;

use kymo_model::rows::FrameImage;
use kymo_model::{AnomalyKind, FrameSet, Sink};
use rustc_hash::FxHashMap;

use super::body::{Body, NEVER, Step};
use super::header::Header;
use super::record::Record;
use super::spill::{Records, Scratch};
use super::strings::{Strings, Text};
use crate::tracy::meaning::vsync_name;

/// In place of a name's address, this marks the number of a display.
const VSYNC_BIT: u64 = 1 << 63;
/// The default set starts with entries for the program's start and the end of the client's, which no mark made.
/// An on-demand session adds one for its connection.
const UNMARKED_ENTRIES: u64 = 2;

struct Set {
    name: u64,
    is_continuous: bool,
    entries: Range<u64>,
}

pub(super) struct Frames {
    sets: Vec<Set>,
    /// Start and end.
    entries: Records<16>,
    /// By an image's place in the file.
    frame_of_image: FxHashMap<u32, u64>,
}

impl Frames {
    pub fn new(scratch: &Rc<Scratch>) -> Frames {
        Frames { sets: Vec::new(), entries: Records::new(scratch), frame_of_image: FxHashMap::default() }
    }

    pub fn read(&mut self, body: &mut Body) -> Step<()> {
        for _ in 0..body.entries("frame sets")? {
            let mut head = body.record::<9>()?;
            let (name, is_continuous, first) = (head.u64(), head.u8() != 0, self.entries.len());
            let mut clock = 0;
            let outcome: Step<()> = (0..body.events("frames")?).try_for_each(|entry| {
                let start = body.advance(&mut clock)?;
                let end = if is_continuous { NEVER } else { body.advance(&mut clock)? };
                let image = body.u32()?;
                self.entries.push(Record::BLANK.put(start.to_le_bytes()).put(end.to_le_bytes()));
                // Tracy places an image by the count of marks alone, so this holds on demand too.
                if name == 0 && image.cast_signed() >= 0 {
                    self.frame_of_image.insert(image, entry.saturating_sub(UNMARKED_ENTRIES));
                }
                Ok(())
            });
            self.sets.push(Set { name, is_continuous, entries: first..self.entries.len() });
            outcome?;
        }
        Ok(())
    }

    pub fn pass_on(&mut self, header: &Header, strings: &mut Strings, sink: &mut impl Sink) {
        for Set { name, is_continuous, mut entries } in std::mem::take(&mut self.sets) {
            if name == 0 {
                entries.start += UNMARKED_ENTRIES + u64::from(header.is_on_demand);
            }
            let name = match name {
                _ if entries.is_empty() => continue,
                0 => FrameSet::DEFAULT.to_owned(),
                VSYNC_BIT.. => vsync_name((name - VSYNC_BIT) as usize),
                _ => strings.string(Text::Literal(name)),
            };
            let set = sink.frame_set(header.pid, &name);
            for index in entries {
                let mut entry = self.entries.get(index);
                match (entry.i64(), entry.i64()) {
                    (start, _) if is_continuous => sink.frame_mark(set, start),
                    (start, NEVER) => sink.frame_begin(set, start),
                    (start, end) => {
                        sink.frame_begin(set, start);
                        sink.frame_end(set, end);
                    }
                }
            }
        }
    }

    pub fn read_images(&self, body: &mut Body, pid: u64, sink: &mut impl Sink) -> Step<()> {
        // Tracy packs the images with this dictionary once it has loaded them. In the file they are plain.
        let dictionary_bytes = body.u32()?;
        body.bytes(dictionary_bytes.into())?;
        for place in 0..body.events("frame images")? as u32 {
            let mut head = body.record::<5>()?;
            let (size, flipped) = ((u32::from(head.u16()), u32::from(head.u16())), head.u8() != 0);
            let dxt1 = body.bytes((size.0 * size.1 / 2).into())?;
            match self.frame_of_image.get(&place) {
                _ if dxt1.is_empty() || size.0 % 4 != 0 || size.1 % 4 != 0 => {
                    sink.anomaly(AnomalyKind::MalformedData, "a frame image of the wrong size", 1, None);
                }
                Some(&number) => {
                    let set = sink.frame_set(pid, FrameSet::DEFAULT);
                    sink.frame_image(FrameImage { set, number, size, flipped, dxt1 });
                }
                None => sink.anomaly(AnomalyKind::UnmatchedFrame, "images of no frame", 1, None),
            }
        }
        Ok(())
    }
}
