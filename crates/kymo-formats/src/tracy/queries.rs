//! Questions to the client, and the texts that it has answered with.
//!
//! The client answers these kinds at once and in order, so one queue matches answers to questions. It reads
//! whatever address it is given: only addresses that it sent are asked about, and never 0.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use kymo_model::SiteId;
use rustc_hash::FxHashMap;

use super::event::lossy;

/// One thread of the client both sends events and reads queries, and it stalls on half a query.
/// This many fit in a socket's buffers whole.
const MAX_UNANSWERED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    /// The text at an address. The client treats its special queries for plot, frame and fiber names the same way.
    Text(u64),
    ThreadName(u32),
    /// The source location at an address, for this reserved site.
    Location(u64, SiteId),
}

#[derive(Default)]
pub(super) struct Queries {
    /// Oldest first.
    unanswered: VecDeque<Question>,
    /// How many of those have been written.
    written: usize,
    /// `None` until the answer comes.
    texts: FxHashMap<u64, Option<Box<[u8]>>>,
    /// How many questions there have been in all.
    pub asked: usize,
    /// The length of all the texts.
    pub text_bytes: usize,
}

impl Queries {
    pub fn ask(&mut self, question: Question) {
        self.unanswered.push_back(question);
        self.asked += 1;
    }

    /// Asks for the text at `address`, unless that has been done.
    pub fn ask_text(&mut self, address: u64) {
        if address != 0
            && let Entry::Vacant(entry) = self.texts.entry(address)
        {
            entry.insert(None);
            self.ask(Question::Text(address));
        }
    }

    /// The question that the next answer is for.
    pub fn oldest(&self) -> Option<Question> {
        self.unanswered.front().copied()
    }

    /// Notes that `question` has its answer, and says whether that was due.
    pub fn answered(&mut self, question: Question) -> bool {
        let due = self.unanswered.pop_front_if(|oldest| *oldest == question).is_some();
        self.written = self.written.saturating_sub(due.into());
        due
    }

    pub fn learn_text(&mut self, address: u64, text: &[u8]) {
        if self.answered(Question::Text(address)) {
            self.texts.insert(address, Some(text.into()));
            self.text_bytes += text.len();
        }
    }

    /// The text at `address`, if it has come. A null pointer reads as empty.
    pub fn text(&self, address: u64) -> Option<&[u8]> {
        if address == 0 { Some(&[]) } else { self.texts.get(&address)?.as_deref() }
    }

    pub fn text_or_placeholder(&self, address: u64) -> Cow<'_, [u8]> {
        self.text(address).map_or_else(|| placeholder(address).into_bytes().into(), Cow::from)
    }

    pub fn name_or_placeholder(&self, address: u64) -> String {
        lossy(&self.text_or_placeholder(address))
    }

    /// Appends as many waiting queries as the client has room for.
    pub fn write(&mut self, output: &mut Vec<u8>) {
        let end = self.unanswered.len().min(MAX_UNANSWERED);
        for question in self.unanswered.range(self.written..end) {
            let (kind, key) = match *question {
                Question::Text(address) => (1, address),
                Question::ThreadName(tid) => (2, tid.into()),
                Question::Location(address, _) => (3, address),
            };
            output.push(kind);
            output.extend(key.to_le_bytes());
            output.extend([0; 4]);
        }
        self.written = end;
    }
}

/// Stands for whatever was at `address`, when the client never said.
pub(super) fn placeholder(address: u64) -> String {
    format!("<unknown {address:#x}>")
}
