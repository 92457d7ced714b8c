//! Handles into the [`Catalog`](crate::Catalog). Each kind counts up from 0 within one trace.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl From<u32> for $name {
            #[inline]
            fn from(id: u32) -> $name {
                $name(id)
            }
        }

        impl From<$name> for u32 {
            #[inline]
            fn from(id: $name) -> u32 {
                id.0
            }
        }
    )*};
}

ids! {
    /// A [`Track`](crate::Track).
    TrackId,
    /// A [`Site`](crate::Site).
    SiteId,
    /// A short string that recurs, such as a field's key.
    NameId,
    /// A [`Plot`](crate::Plot).
    PlotId,
    /// A [`FrameSet`](crate::FrameSet).
    FrameSetId,
    /// A call stack, by its innermost [`Call`](crate::code::Call).
    StackId,
    /// A [`Code`](crate::code::Code).
    CodeId,
    /// A [`Lock`](crate::system::Lock).
    LockId,
    /// A [`Pool`](crate::system::Pool).
    PoolId,
}

/// A zone: its track, and how many zones began on that track before it. Written as its
/// [number](ZoneId::number).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId {
    /// The track that it is on.
    pub track: TrackId,
    /// Its place among the track's zones, in the order of their begins.
    pub ordinal: u64,
}

impl ZoneId {
    /// How many numbers each track has. It is a power of ten, so that people can read the track off a number.
    const PER_TRACK: i64 = 1_000_000_000_000;

    /// The track times 10^12, plus the ordinal. It is unique within a trace of up to 9 million tracks, with up to
    /// 10^12 zones on each.
    #[inline]
    pub fn number(self) -> i64 {
        i64::from(self.track.0).wrapping_mul(ZoneId::PER_TRACK).wrapping_add(self.ordinal as i64)
    }

    /// The id that has this [number](ZoneId::number), unless it is negative.
    pub fn from_number(number: i64) -> Option<ZoneId> {
        let (track, ordinal) = (number / ZoneId::PER_TRACK, number % ZoneId::PER_TRACK);
        (number >= 0).then_some(ZoneId { track: TrackId(track as u32), ordinal: ordinal as u64 })
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

impl FromStr for ZoneId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<ZoneId, Self::Err> {
        text.parse().ok().and_then(ZoneId::from_number).ok_or("a zone's id is a whole number, from 0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_id_is_written_as_one_number() {
        let written = [(0, 7, "7"), (3, 42, "3000000000042"), (8_999_999, 999_999_999_999, "8999999999999999999")];
        for (track, ordinal, text) in written {
            let id = ZoneId { track: TrackId(track), ordinal };
            assert_eq!((id.to_string().as_str(), text.parse()), (text, Ok(id)));
        }
        assert!(["-1", "3:42", ""].iter().all(|wrong| wrong.parse::<ZoneId>().is_err()));
    }
}
