//! Questions to the client, and the texts that it has answered with.
//!
//! Names are answered at once. The rest go to the client's symbol thread, which can take seconds, so they wait until
//! no name does. The client reads whatever address it is given: only addresses that it sent are asked about, never 0.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{lossy, placeholder};
use super::protocol::Dialect;

/// One thread of the client both sends events and reads queries, and it stalls on half a query.
/// The two limits together fit in a socket's buffers whole.
const MAX_UNANSWERED_NAMES: usize = 4096;
/// An exiting client resolves all that it has read before it reads more, or notices a hang-up.
const MAX_UNANSWERED_SYMBOLS: usize = 512;

/// The client treats its special queries for plot, frame and fiber names like this one.
const TEXT: u8 = 1;
const THREAD_NAME: u8 = 2;
const LOCATION: u8 = 3;
const PARAMETER: u8 = 6;
const MACHINE_CODE: u8 = 12;
const SOURCE: u8 = 13;
const TRANSFER: u8 = 14;
const TRANSFER_PART: u8 = 15;

/// A query's kind and its two arguments.
#[derive(Clone, Copy)]
struct Query(u8, u64, u32);

impl Query {
    fn write(self, output: &mut Vec<u8>) {
        output.push(self.0);
        output.extend(self.1.to_le_bytes());
        output.extend(self.2.to_le_bytes());
    }
}

#[derive(Default)]
struct Backlog {
    unwritten: VecDeque<Query>,
    /// Those included.
    unanswered: usize,
    asked: usize,
}

impl Backlog {
    fn ask(&mut self, query: Query) {
        self.unwritten.push_back(query);
        self.unanswered += 1;
        self.asked += 1;
    }

    fn write(&mut self, most_with_client: usize, output: &mut Vec<u8>) {
        let with_client = self.unanswered.saturating_sub(self.unwritten.len());
        let count = most_with_client.saturating_sub(with_client).min(self.unwritten.len());
        self.unwritten.drain(..count).for_each(|query| query.write(output));
    }
}

#[derive(Default)]
pub(super) struct Queries {
    code_query: u8,
    external_name_query: u8,
    names: Backlog,
    symbols: Backlog,
    /// They go out first, and are acknowledged like symbols.
    parameter_changes: Vec<Query>,
    /// `None` until the answer comes.
    texts: FxHashMap<u64, Option<Box<[u8]>>>,
    /// The length of all the texts.
    pub text_bytes: usize,
}

impl Queries {
    pub fn new(dialect: &Dialect) -> Queries {
        Queries {
            code_query: dialect.code_query,
            external_name_query: dialect.external_name_query,
            ..Queries::default()
        }
    }

    /// Asks for the text at `address`, unless that has been done.
    pub fn ask_text(&mut self, address: u64) {
        if address != 0
            && let Entry::Vacant(entry) = self.texts.entry(address)
        {
            entry.insert(None);
            self.names.ask(Query(TEXT, address, 0));
        }
    }

    pub fn ask_thread_name(&mut self, tid: u32) {
        self.names.ask(Query(THREAD_NAME, tid.into(), 0));
    }

    pub fn ask_location(&mut self, address: u64) {
        self.names.ask(Query(LOCATION, address, 0));
    }

    /// Asks which functions and lines an address lies in.
    pub fn ask_code(&mut self, address: u64) {
        self.symbols.ask(Query(self.code_query, address, 0));
    }

    /// Asks for the name and process of any thread on the machine.
    pub fn ask_external_name(&mut self, tid: u32) {
        self.symbols.ask(Query(self.external_name_query, tid.into(), 0));
    }

    pub fn ask_machine_code(&mut self, address: u64, length: u32) {
        self.symbols.ask(Query(MACHINE_CODE, address, length));
    }

    /// Asks for a file, which the answer will call `id`. Its path goes ahead in parts, each of which is acknowledged.
    pub fn ask_source(&mut self, path: &str, id: u64) {
        let path = [path.as_bytes(), &[0]].concat();
        self.symbols.ask(Query(TRANSFER, path.len() as u64, 0));
        for part in path.chunks(12) {
            let mut padded = [0; 12];
            padded[..part.len()].copy_from_slice(part);
            let mut fields = Fields(&padded);
            self.symbols.ask(Query(TRANSFER_PART, fields.u64(), fields.u32()));
        }
        self.symbols.ask(Query(SOURCE, id, 0));
    }

    pub fn change_parameter(&mut self, index: u32, value: i32) {
        self.parameter_changes.push(Query(PARAMETER, u64::from(index) << 32 | u64::from(value as u32), 0));
        self.symbols.unanswered += 1;
    }

    pub fn name_answered(&mut self) {
        self.names.unanswered = self.names.unanswered.saturating_sub(1);
    }

    /// Notes the answer to anything but a name.
    pub fn symbol_answered(&mut self) {
        self.symbols.unanswered = self.symbols.unanswered.saturating_sub(1);
    }

    pub fn awaits_names(&self) -> bool {
        self.names.unanswered > 0
    }

    pub fn awaits_symbols(&self) -> bool {
        self.symbols.unanswered > 0
    }

    /// How many questions there have been in all.
    pub fn asked(&self) -> usize {
        self.names.asked + self.symbols.asked
    }

    pub fn learn_text(&mut self, address: u64, text: &[u8]) {
        if let Some(awaited @ None) = self.texts.get_mut(&address) {
            *awaited = Some(text.into());
            self.text_bytes += text.len();
            self.name_answered();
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
        self.parameter_changes.drain(..).for_each(|query| query.write(output));
        self.names.write(MAX_UNANSWERED_NAMES, output);
        if self.names.unwritten.is_empty() {
            self.symbols.write(MAX_UNANSWERED_SYMBOLS, output);
        }
    }
}
