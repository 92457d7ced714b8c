//! Sites as one byte each: a slot in a palette of the sites lately seen at the zone's depth.
//!
//! Depth says much about which sites can occur, so this saves a third of the bits that a plain palette needs. The byte
//! 255 takes a site's id from a side plane, and puts it in the palette's next slot.

use kymo_model::SiteId;
use kymo_model::catalog::MAX_SITES;

use crate::bytes::{Cursor, Decoded, Put, ensure};

const PALETTES: usize = 16;
const NEW: u8 = 255;
const HINTS: usize = 1 << 13;

pub struct Palettes {
    slots: [[u32; 256]; PALETTES],
    next: [u8; PALETTES],
}

impl Palettes {
    pub fn new() -> Palettes {
        Palettes { slots: [[0; 256]; PALETTES], next: [0; PALETTES] }
    }

    fn insert(&mut self, palette: usize, site: u32) -> u8 {
        let slot = self.next[palette];
        self.slots[palette][usize::from(slot)] = site;
        self.next[palette] = (slot + 1) % NEW;
        slot
    }

    #[inline]
    pub fn decode(&mut self, symbol: u8, depth: u16, side: &mut Cursor<'_>) -> Decoded<SiteId> {
        let palette = usize::from(depth) % PALETTES;
        if symbol != NEW {
            return Ok(SiteId(self.slots[palette][usize::from(symbol)]));
        }
        let site = side.small()?;
        ensure((site as usize) < MAX_SITES)?;
        self.insert(palette, site);
        Ok(SiteId(site))
    }
}

pub struct SiteEncoder {
    palettes: Palettes,
    /// Where a site probably is in its palette. A wrong hint only costs a second slot.
    hints: [u8; HINTS],
}

impl SiteEncoder {
    pub fn new() -> SiteEncoder {
        SiteEncoder { palettes: Palettes::new(), hints: [0; HINTS] }
    }

    #[inline]
    pub fn encode(&mut self, site: SiteId, depth: u16, side: &mut Vec<u8>) -> u8 {
        let palette = usize::from(depth) % PALETTES;
        let hint = &mut self.hints[(site.0 as usize + palette * 509) % HINTS];
        if self.palettes.slots[palette][usize::from(*hint)] == site.0 {
            return *hint;
        }
        side.put_uint(site.0.into());
        *hint = self.palettes.insert(palette, site.0);
        NEW
    }
}
