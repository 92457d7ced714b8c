//! Everything on a timeline but zones.

use std::io;

use kymo_analysis::ordered::{self, Direction};
use kymo_model::event::{Event, Flow};
use kymo_model::system::{CoreStay, Sample};
use kymo_model::{Frame, Message, PlotPoint, TrackId, Value};
use kymo_store::{Row, WithFields};

use super::threads::{Source, Thread};
use super::words::Word;
use super::zones::{Arguments, Texts};
use super::{Item, Shape, Walk, Writer};

impl<W: Writer> Walk<'_, W> {
    fn each<R: Row>(&mut self, mut write: impl FnMut(&mut Self, &R) -> io::Result<()>) -> io::Result<()> {
        let (trace, selection, mut page) = (self.trace, self.selection.clone(), Vec::<R>::new());
        for entry in trace.walk(trace.roots(R::TABLE), &selection, |_| false) {
            trace.read_page(&entry, &mut page);
            page.iter().filter(|row| selection.span.overlaps(row.span())).try_for_each(|row| write(self, row))?;
        }
        Ok(())
    }

    fn thread(&mut self, track: TrackId) -> Thread {
        self.threads.get(Source::Track(track), 0, &mut self.writer, &mut self.out)
    }

    fn frame(&mut self, frame: &Frame) -> io::Result<()> {
        let thread = self.threads.get(Source::Frames(frame.set), 0, &mut self.writer, &mut self.out);
        let item = Item::new(Shape::Whole(frame.end), thread, frame.start, self.words.frame_set(frame.set));
        self.put(&Item { category: Some(Word::FRAME), arguments: &[(Word::NUMBER, Value::Uint(frame.number))], ..item })
    }

    fn flows(&mut self) -> io::Result<()> {
        let mut id = 0;
        self.each(|walk, flow: &Flow| {
            let is_backwards = flow.to.1 < flow.from.1;
            if is_backwards || !walk.selection.span.covers(flow.span()) {
                let what = if is_backwards { "flows that go back in time" } else { "flows that leave the range" };
                walk.out.left_out.add(what, 1);
                return Ok(());
            }
            id += 1;
            for (shape, (zone, time)) in [(Shape::FlowBegin(id), flow.from), (Shape::FlowEnd(id), flow.to)] {
                let item = Item::new(shape, walk.thread(zone.track), time, Word::FLOW);
                walk.put(&Item { category: Some(Word::FLOW), ..item })?;
            }
            Ok(())
        })
    }

    fn events(&mut self) -> io::Result<()> {
        let (catalog, words, mut texts) = (self.trace.catalog(), self.words, Texts::default());
        self.each(|walk, stored: &WithFields<Event>| {
            let (Event { track, time, site, category, scope }, mut arguments) = (stored.row, Arguments::new());
            texts.arguments(stored.notes(), (catalog, words), (track, time), &mut walk.out.left_out, &mut arguments);
            let item = Item::new(Shape::Instant(scope), walk.thread(track), time, words.site(site));
            walk.put(&Item { category: category.map(|name| words.name(name)), arguments: &arguments, ..item })
        })
    }

    fn plots(&mut self) -> io::Result<()> {
        let (catalog, names) = (self.trace.catalog(), self.words.plot_names());
        self.each(|walk, point: &PlotPoint| {
            let thread = walk.threads.member(catalog.plots[point.plot].pid, &mut walk.writer, &mut walk.out);
            let item = Item::new(Shape::Counter, thread, point.time, walk.words.plot(point.plot, &names));
            walk.put(&Item { arguments: &[(Word::VALUE, Value::Float(point.value))], ..item })
        })
    }

    fn scheduling(&mut self) -> io::Result<()> {
        if !W::HAS_SCHEDULING {
            self.out.left_out.add_rows::<CoreStay>("stays on cores", self.trace, self.selection.span);
            return Ok(());
        }
        let mut stays = ordered::rows(self.trace, self.selection.clone(), Direction::Forwards).peekable();
        if stays.peek().is_some() {
            self.threads.add_os_threads(&mut self.writer, &mut self.out);
        }
        stays.try_for_each(|stay| {
            self.writer.stay(stay, &mut self.out);
            self.drain()
        })
    }

    pub(super) fn rows(&mut self) -> io::Result<()> {
        self.flows()?;
        self.events()?;
        self.each(Self::frame)?;
        self.each(|walk, message: &Message| {
            let thread = walk.thread(message.track);
            walk.out.left_out.add("stacks of messages", message.stack.is_some().into());
            walk.out.left_out.add("colours of messages", message.colour.is_some().into());
            walk.writer.message(thread, message, &mut walk.out);
            walk.drain()
        })?;
        self.each(|walk, sample: &Sample| {
            if sample.blocking {
                walk.out.left_out.add("stacks at blocking", 1);
            } else {
                let thread = walk.thread(sample.track);
                walk.writer.sample(thread, sample, &mut walk.out);
            }
            walk.drain()
        })?;
        self.plots()?;
        self.scheduling()
    }
}
