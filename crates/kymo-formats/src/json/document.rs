//! The outer levels of a file, which are too large to hold: they are read an element at a time.

use std::io::Read;

use kymo_model::{AnomalyKind, Sink};

use super::event::Event;
use super::numbers;
use super::reader::Reader;
use super::scanner::{Extent, Scanner, Stop};
use crate::Fault;
use crate::input::Window;

const MOST_EVENT_BYTES: usize = 64 << 20;

enum Halt {
    Stop(Stop),
    Fault(Fault),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Halt {
        Halt::Fault(fault)
    }
}

/// Scans something from the window, which grows until that is whole. After a fault of syntax, it is at the fault.
#[inline(always)]
fn scan<T>(
    window: &mut Window<impl Read>,
    mut part: impl FnMut(&mut Scanner<'_>) -> Result<T, Stop>,
) -> Result<T, Halt> {
    loop {
        let mut scanner = Scanner(window.bytes());
        let outcome = part(&mut scanner);
        if !matches!(outcome, Err(Stop::Short)) {
            window.consume(window.bytes().len() - scanner.0.len());
            return outcome.map_err(Halt::Stop);
        }
        window.consume(window.bytes().len() - window.bytes().trim_ascii_start().len());
        if window.bytes().len() >= MOST_EVENT_BYTES {
            let at = window.position();
            return Err(Fault::Input(format!("the event at byte {at} is over 64 MiB long, which is the limit")).into());
        }
        if !window.grow()? {
            return Err(Halt::Stop(Stop::Short));
        }
    }
}

/// Consumes bytes until `end_in` finds an end among them.
fn pass(window: &mut Window<impl Read>, mut end_in: impl FnMut(&[u8]) -> Option<usize>) -> Result<(), Halt> {
    while window.hold(1)? {
        let end = end_in(window.bytes());
        window.consume(end.unwrap_or(window.bytes().len()));
        if end.is_some() {
            return Ok(());
        }
    }
    Err(Halt::Stop(Stop::Short))
}

/// What the next element of an array turns out to be.
enum Element {
    End,
    /// An object with a phase, or a sample.
    Event,
    /// An object with nothing of an event.
    Empty,
    Other,
}

struct Document<'a, 'b, R, S> {
    window: &'a mut Window<R>,
    reader: &'a mut Reader<'b, S>,
    is_trace: bool,
    has_other_elements: bool,
}

impl<R: Read, S: Sink> Document<'_, '_, R, S> {
    fn malformed(&mut self, what: &str) {
        self.reader.sink.anomaly(AnomalyKind::MalformedData, what, 1, None);
    }

    #[inline(always)]
    fn element(&mut self, is_sample: bool) -> Result<Element, Halt> {
        let reader = &mut *self.reader;
        scan(self.window, |outer| {
            if outer.next_item()? == b']' {
                return outer.expect(b']').map(|()| Element::End);
            }
            let (mut event, mut scanner) = (Event::default(), *outer);
            let outcome = event.scan(&mut scanner, reader);
            *outer = scanner;
            outcome?;
            if event.ph.is_absent() && !is_sample {
                // Writers end with `{}`, to have something after their last comma.
                return Ok(if event.ts.is_absent() && event.name.is_absent() {
                    Element::Empty
                } else {
                    Element::Other
                });
            }
            if (if is_sample { reader.sample(&event) } else { reader.event(&event) }).is_none() {
                reader.sink.anomaly(AnomalyKind::MalformedData, "events without a valid phase, time or id", 1, None);
            }
            Ok(Element::Event)
        })
    }

    /// After damage it goes on from the next event, and takes nothing before that for the array's end.
    fn events(&mut self, are_samples: bool) -> Result<(), Halt> {
        scan(self.window, |scanner| scanner.expect(b'['))?;
        let mut is_lost = false;
        loop {
            match self.element(are_samples) {
                Ok(Element::Event) => (self.is_trace, is_lost) = (self.is_trace || !are_samples, false),
                Ok(Element::End) => return Ok(()),
                Ok(Element::Empty) => self.has_other_elements = true,
                Ok(Element::Other) | Err(Halt::Stop(Stop::Syntax)) if is_lost => {}
                Ok(Element::Other) => {
                    self.has_other_elements = true;
                    self.malformed("events without a valid phase, time or id");
                }
                Err(Halt::Stop(Stop::Syntax)) => {
                    (self.has_other_elements, is_lost) = (true, true);
                    self.malformed("text that is not a JSON event");
                }
                Err(halt) => return Err(halt),
            }
            if is_lost {
                pass(self.window, |bytes| memchr::memchr(b'{', bytes))?;
            }
        }
    }

    fn stack_frames(&mut self) -> Result<(), Halt> {
        scan(self.window, |scanner| scanner.expect(b'{'))?;
        let Reader { sink, stacks, .. } = &mut *self.reader;
        let mut frame = |scanner: &mut Scanner<'_>| {
            let Some(id) = scanner.key()? else { return Ok(false) };
            stacks.define(*sink, id, scanner.value()?);
            Ok(true)
        };
        while scan(self.window, &mut frame)? {}
        Ok(())
    }

    fn object(&mut self) -> Result<(), Halt> {
        scan(self.window, |scanner| scanner.expect(b'{'))?;
        while let Some(key) = scan(self.window, |scanner| Ok(scanner.key()?.map(|key| key.string())))? {
            match (key.as_str(), scan(self.window, |scanner| scanner.peek())?) {
                ("traceEvents", b'[') => {
                    self.is_trace = true;
                    self.events(false)?;
                }
                ("samples", b'[') => self.events(true)?,
                ("stackFrames", b'{') => self.stack_frames()?,
                ("baseTimeNanoseconds", _) => {
                    let origin = scan(self.window, |scanner| Ok(numbers::integer(scanner.value()?.bare())))?;
                    origin
                        .and_then(|it| it.try_into().ok())
                        .into_iter()
                        .for_each(|it| self.reader.slices.set_clock_origin(it));
                }
                (_, b'"' | b'{' | b'[') => {
                    let (start, mut extent) = (self.window.position(), Extent::default());
                    pass(self.window, |bytes| extent.end_in(bytes))?;
                    if key == "systemTraceEvents" && self.window.position() > start + 2 {
                        self.reader.skip(&key);
                    }
                }
                _ => scan(self.window, |scanner| scanner.value().map(drop))?,
            }
        }
        Ok(())
    }

    fn whole(&mut self) -> Result<(), Halt> {
        if scan(self.window, |scanner| scanner.peek())? == b'[' {
            let outcome = self.events(false);
            self.is_trace |= !self.has_other_elements;
            outcome?;
        } else {
            self.object()?;
        }
        match scan(self.window, |scanner| scanner.peek()) {
            Ok(_) => Err(Halt::Stop(Stop::Syntax)),
            Err(Halt::Stop(_)) if !self.window.is_cut => Ok(()),
            Err(halt) => Err(halt),
        }
    }
}

pub fn read(window: &mut Window<impl Read>, reader: &mut Reader<'_, impl Sink>) -> Result<(), Fault> {
    let mut document = Document { window, reader, is_trace: false, has_other_elements: false };
    let stop = match document.whole() {
        Err(Halt::Fault(fault)) => return Err(fault),
        Err(Halt::Stop(stop)) => Some(stop),
        Ok(()) => None,
    };
    let at = document.window.position();
    match stop {
        Some(Stop::Short) if !document.is_trace && !document.has_other_elements => {
            return Err(Fault::Input("it is JSON that is cut short before any \"traceEvents\"".into()));
        }
        _ if !document.is_trace => {
            let reason = "it looks like JSON, but is no trace: it has neither \"traceEvents\" nor an array of events";
            return Err(Fault::Input(reason.into()));
        }
        Some(Stop::Short) => document.reader.sink.anomaly(AnomalyKind::FileCut, "", 1, None),
        Some(Stop::Syntax) => document.malformed(&format!("all from byte {at} on")),
        None => {}
    }
    Ok(())
}
