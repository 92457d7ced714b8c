//! One walk of a trace, for every format that has times. It decides what goes on which thread, and a [`Writer`] spells it.

mod fxt;
mod json;
mod order;
mod rows;
mod switches;
mod threads;
mod words;
mod zones;

use std::io::{self, Write};

use kymo_model::event::Scope;
use kymo_model::system::{CoreStay, Sample};
use kymo_model::{Message, Span, Time, Value};
use kymo_store::{Selection, Trace};

pub use self::fxt::Fxt;
pub use self::json::Json;
use self::threads::{Thread, Threads};
use self::words::{Word, Words};
use crate::{Omissions, Report};

/// Small enough to stay in the CPU's cache.
const PIECE_BYTES: usize = 256 << 10;

pub type Argument<'a> = (Word<'a>, Value<'a>);

#[derive(Clone, Copy)]
pub enum Shape {
    /// A slice that ends at this time.
    Whole(Time),
    Begin,
    /// Of the innermost that has only begun.
    End,
    Instant(Scope),
    Counter,
    /// With the flow's id.
    FlowBegin(u64),
    FlowEnd(u64),
}

/// What both formats call an event.
pub struct Item<'a> {
    pub shape: Shape,
    pub thread: Thread,
    pub time: Time,
    pub name: Word<'a>,
    pub category: Option<Word<'a>>,
    pub arguments: &'a [Argument<'a>],
}

impl<'a> Item<'a> {
    #[inline]
    fn new(shape: Shape, thread: Thread, time: Time, name: Word<'a>) -> Item<'a> {
        Item { shape, thread, time, name, category: None, arguments: &[] }
    }
}

/// What a writer adds to.
#[derive(Default)]
pub struct Out {
    pub bytes: Vec<u8>,
    pub left_out: Omissions,
    shift: Time,
}

impl Out {
    /// A time as it is written.
    #[inline]
    pub fn stamp(&self, time: Time) -> u64 {
        time.saturating_add(self.shift).max(0) as u64
    }
}

/// A format. Each thread and process is named before its first use.
pub trait Writer {
    /// Whether it takes [stays](Writer::stay).
    const HAS_SCHEDULING: bool = false;
    /// Whether it says when its time 0 was.
    const HAS_DATE: bool = false;

    fn start(&mut self, out: &mut Out);
    fn process(&mut self, pid: u64, name: &str, out: &mut Out);
    fn thread(&mut self, thread: Thread, name: &str, out: &mut Out);
    fn item(&mut self, item: &Item<'_>, out: &mut Out);
    fn message(&mut self, thread: Thread, message: &Message, out: &mut Out);
    fn sample(&mut self, thread: Thread, sample: &Sample, out: &mut Out);
    /// They come in the order of their starts.
    fn stay(&mut self, _stay: CoreStay, _out: &mut Out) {}
    fn finish(&mut self, out: &mut Out);
}

struct Walk<'a, W> {
    trace: &'a Trace,
    selection: Selection,
    words: Words<'a>,
    threads: Threads<'a>,
    writer: W,
    out: Out,
    file: &'a mut dyn Write,
}

impl<W: Writer> Walk<'_, W> {
    #[inline]
    fn put(&mut self, item: &Item<'_>) -> io::Result<()> {
        self.writer.item(item, &mut self.out);
        self.drain()
    }

    #[inline]
    fn drain(&mut self) -> io::Result<()> {
        if self.out.bytes.len() >= PIECE_BYTES {
            self.file.write_all(&self.out.bytes)?;
            self.out.bytes.clear();
        }
        Ok(())
    }
}

pub fn write<W: Writer>(trace: &Trace, span: Span, writer: W, file: &mut dyn Write) -> io::Result<Report> {
    let (catalog, shift) = (trace.catalog(), trace.span().start.min(0).saturating_neg());
    let (words, threads, out) = (Words::new(catalog), Threads::new(catalog), Out { shift, ..Out::default() });
    let mut walk = Walk { trace, selection: Selection::during(span), words, threads, writer, out, file };
    walk.writer.start(&mut walk.out);
    // Readers keep the file's order among equal times, and what lies in a zone must follow it.
    walk.zones()?;
    walk.rows()?;
    walk.writer.finish(&mut walk.out);
    walk.file.write_all(&walk.out.bytes)?;
    if !W::HAS_DATE {
        walk.out.left_out.add_date(trace);
    }
    walk.out.left_out.add_unheld(trace, span);
    Ok(Report { left_out: walk.out.left_out, shift })
}
