//! Tables other than zones. A page of them is sorted by key, then by time.

mod columns;
mod events;
mod sched;
mod system;
mod tables;

use kymo_model::code::Blob;
use kymo_model::event::{Collection, Event, Flow, Pause};
use kymo_model::rows::FrameImage;
use kymo_model::system::{Allocation, CoreStay, HardwareSample, LockHold, Sample, Turn};
use kymo_model::{Frame, Gap, Message, PlotPoint, Span};

use self::columns::{ColumnReader, ColumnWriter};
pub use self::events::WithFields;
pub use self::sched::LongTurn;
pub use self::system::LongAllocation;
use crate::bytes::Decoded;
use crate::index::{Selection, Table};
use crate::keys::KeySet;
use crate::page::{Codec, Page};
use crate::planes::Planes;
use crate::renumber::Renumber;
use crate::summary::{Pen, Sketch};

/// A kind of row that the store keeps.
pub trait Row: Buffered + Renumber + Clone + Send + 'static {
    /// Its table.
    const TABLE: Table;

    /// What the index finds it by, besides time: mostly its track, plot or set.
    fn key(&self) -> u32;
    /// The time that it covers.
    fn span(&self) -> Span;

    #[doc(hidden)]
    fn write(&self, columns: &mut ColumnWriter<'_>);
    #[doc(hidden)]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Self>;
    #[doc(hidden)]
    fn draw(&self, _pen: &mut Pen<'_>) {}
    #[doc(hidden)]
    fn heap_bytes(&self) -> usize {
        0
    }
}

/// Rows that wait for their page.
pub struct RowBuffer<R> {
    pub(crate) rows: Vec<R>,
    pub(crate) heap_bytes: usize,
}

impl<R> Default for RowBuffer<R> {
    fn default() -> RowBuffer<R> {
        RowBuffer { rows: Vec::new(), heap_bytes: 0 }
    }
}

pub trait Buffered: Sized {
    fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<Self>;
}

/// Something to do for each kind of [`Row`].
pub trait RowVisitor {
    fn visit<R: Row>(&mut self);
}

macro_rules! row_types {
    ($($name:ident: $row:ty,)*) => {
        /// One buffer for each kind of [`Row`].
        #[derive(Default)]
        pub struct RowBuffers {
            $($name: RowBuffer<$row>,)*
        }

        $(impl Buffered for $row {
            fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<$row> {
                &mut buffers.$name
            }
        })*

        pub fn visit_row_types(visitor: &mut impl RowVisitor) {
            $(visitor.visit::<$row>();)*
        }
    };
}

// Frames come before their images.
row_types! {
    frames: Frame,
    frame_images: FrameImage,
    plots: PlotPoint,
    messages: Message,
    gaps: Gap,
    locks: LockHold,
    allocations: Allocation,
    long_allocations: LongAllocation,
    stays: CoreStay,
    samples: Sample,
    hardware_samples: HardwareSample,
    blobs: Blob,
    events: WithFields<Event>,
    flows: Flow,
    collections: WithFields<Collection>,
    pauses: Pause,
    turns: Turn,
    long_turns: LongTurn,
}

impl<R: Row> Page for Vec<R> {
    const TABLE: Table = R::TABLE;

    fn sketch(&self, sketch: &mut Sketch, selection: &Selection) {
        for rows in self.chunk_by(|a, b| a.key() == b.key()).filter(|rows| selection.keys.contains(rows[0].key())) {
            let mut pen = sketch.pen(rows[0].key());
            rows.iter().filter(|row| selection.span.overlaps(row.span())).for_each(|row| row.draw(&mut pen));
        }
    }
}

impl<R: Row> Codec for Vec<R> {
    fn measure(&self) -> (Span, u64, KeySet) {
        let span = self.iter().map(R::span).fold(Span::EMPTY, Span::union);
        (span, self.len() as u64, self.chunk_by(|a, b| a.key() == b.key()).map(|rows| rows[0].key()).collect())
    }

    fn encode(&self, out: &mut Vec<u8>) {
        columns::encode(self, out);
    }

    fn decode(&mut self, planes: &Planes, rows: usize) -> Decoded<()> {
        self.clear();
        columns::decode(planes, rows, self)
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }
}
