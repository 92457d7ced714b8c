//! Pages of zones.
//!
//! A page holds [`Run`]s: stretches of one track's zones, in the order of their begins, under one parent. A zone that
//! is still open when its run ends stays there only as a [continued](Zone::is_continued) place-holder, for its
//! children's sake. Once it ends it is stored whole, as a run of one, in a page of *long zones*.

mod codec;
mod notes;
mod open;
mod page;
mod sites;

pub use notes::{Notes, encode_note};
pub(crate) use open::OpenZones;
pub use page::{Run, RunHead, Zone, ZonePage};
