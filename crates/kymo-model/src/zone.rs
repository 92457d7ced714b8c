//! A zone is a stretch of time on one track, with a [`Site`](crate::Site). Zones on a track nest.

use crate::{Colour, NameId, StackId, Time, TrackId, Value};

/// Zones nest at most this deep. Deeper ones are counted as an anomaly and left out.
pub const MAX_DEPTH: usize = 65_535;

/// An end or a note that names a site looks for it among this many of the innermost open zones.
pub const MAX_REACH: usize = 1024;

/// The most bytes of notes that one zone keeps, and the longest message.
pub const MAX_TEXT_BYTES: usize = 16 << 20;

/// Whether both ends of a zone were seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ZoneStatus {
    /// Both were.
    #[default]
    Complete,
    /// Its end was never seen. It is drawn up to the last moment at which it was known to be open.
    Unfinished,
    /// Its begin was lost. It is drawn from the first moment at which it was known to be open.
    Partial,
}

/// Something said of one instance of a zone, between its begin and its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note<'a> {
    /// Free text. Several are joined by newlines.
    Text(&'a [u8]),
    /// This instance's own name. Statistics still go by the site. The last one wins.
    Label(&'a [u8]),
    /// This instance's own colour. The last one wins.
    Colour(Colour),
    /// A typed field. The last value of a key wins.
    Field(NameId, Value<'a>),
    /// The call stack at its begin.
    Stack(StackId),
    /// Of a GPU zone: the track that submitted it, and when.
    Submitted(TrackId, Time),
}
