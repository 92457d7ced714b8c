use kymo_model::Span;

use crate::bytes::Decoded;
use crate::index::{Selection, Table};
use crate::keys::KeySet;
use crate::planes::Planes;
use crate::summary::{Sketch, Tally};

/// The rows of one block: a [`ZonePage`](crate::zones::ZonePage), or a `Vec` of any [`Row`](crate::Row).
pub trait Page: Codec + Default + Send + 'static {
    /// The table that it belongs to.
    const TABLE: Table;

    /// Adds the selected rows to a sketch.
    fn sketch(&self, sketch: &mut Sketch, selection: &Selection);
}

/// The part of a [`Page`] that only the store uses.
pub trait Codec {
    /// Its span, its count of rows, and its keys.
    fn measure(&self) -> (Span, u64, KeySet);
    /// Appends its planes.
    fn encode(&self, out: &mut Vec<u8>);
    /// Replaces its rows.
    fn decode(&mut self, planes: &Planes, rows: usize) -> Decoded<()>;
    fn clear(&mut self);
    /// Adds its rows to per-site statistics, if it has any use for them.
    fn tally(&self, _tally: &mut Tally) {}
}
