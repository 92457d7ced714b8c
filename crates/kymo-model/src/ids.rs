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
    /// A [`Stack`](crate::system::Stack).
    StackId,
    /// A [`Lock`](crate::system::Lock).
    LockId,
    /// A named pool of allocations.
    PoolId,
}

/// A zone: its track, and how many zones began on that track before it. Written `TRACK:ORDINAL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId {
    /// The track that it is on.
    pub track: TrackId,
    /// Its place among the track's zones, in the order of their begins.
    pub ordinal: u64,
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.track.0, self.ordinal)
    }
}

impl FromStr for ZoneId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<ZoneId, Self::Err> {
        text.split_once(':')
            .and_then(|(track, ordinal)| {
                Some(ZoneId { track: TrackId(track.parse().ok()?), ordinal: ordinal.parse().ok()? })
            })
            .ok_or("a zone's id has the form TRACK:ORDINAL")
    }
}
