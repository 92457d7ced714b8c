//! Messages. One list has them all, and each thread later lists its own, by their addresses in the writer.

use std::ops::Range;
use std::rc::Rc;

use kymo_model::{Colour, Message, Severity, Sink};
use rustc_hash::FxHashMap;

use super::Version;
use super::body::{Body, Step};
use super::document::Names;
use super::record::rgb;
use super::spill::{Records, Scratch};
use super::strings::Text;
use crate::tracy::meaning::{is_chatter, message_text, severity};

const NO_COLOUR: u32 = u32::MAX;

pub(super) struct Messages {
    /// Address, time, text, colour, stack, author and severity.
    all: Records<34>,
    /// How many of them are still to be passed on.
    waiting: u64,
    has_severities: bool,
    addresses: Records<8>,
    /// Each thread's id and the rest of its `addresses`, by the address of its next message. Both lists are in the
    /// same order, so this joins them with one entry for each thread.
    senders: FxHashMap<u64, (u64, Range<u64>)>,
}

impl Messages {
    pub fn new(scratch: &Rc<Scratch>) -> Messages {
        let (all, addresses) = (Records::new(scratch), Records::new(scratch));
        Messages { all, waiting: 0, has_severities: false, addresses, senders: FxHashMap::default() }
    }

    pub fn read(&mut self, body: &mut Body, version: Version) -> Step<()> {
        self.has_severities = version >= Version::SEVERITIES;
        for _ in 0..body.events("messages")? {
            self.all.push(body.short_record(if self.has_severities { 34 } else { 32 })?);
            self.waiting += 1;
        }
        Ok(())
    }

    pub fn read_thread(&mut self, body: &mut Body, tid: u64) -> Step<()> {
        let (first, count) = (self.addresses.len(), body.events("messages")?);
        let outcome = (0..count).try_for_each(|_| body.record().map(|address| self.addresses.push(address)));
        self.expect(tid, first..self.addresses.len());
        outcome
    }

    fn expect(&mut self, tid: u64, mut addresses: Range<u64>) {
        if let Some(next) = addresses.next() {
            self.senders.insert(self.addresses.get(next).u64(), (tid, addresses));
        }
    }

    /// Those whose thread the file lacks go to thread 0.
    pub fn pass_on(&mut self, names: &mut Names, sink: &mut impl Sink) {
        let mut clock = 0;
        for index in 0..std::mem::take(&mut self.waiting) {
            let mut saved = self.all.get(index);
            let (tid, later) = self.senders.remove(&saved.u64()).unwrap_or_default();
            self.expect(tid, later);
            let (time, text) = (saved.advance(&mut clock), Text::long(&mut saved));
            let (colour, stack, author) = (saved.u32(), saved.u24(), saved.u8());
            let severity = if self.has_severities { severity(saved.u8()) } else { Severity::Info };
            if !is_chatter(author, severity) {
                let (track, stack) = (names.threads.track(tid, sink), names.stacks.id(stack, sink));
                let colour = (colour != NO_COLOUR).then(|| Colour(rgb(colour)));
                let text = message_text(author, names.strings.bytes(text));
                sink.message(Message { track, time, severity, colour, stack, text });
            }
        }
    }
}
