//! Hands each record to its reader, and reads those that define things.

use std::path::Path;

use kymo_model::{AnomalyKind, Severity, Sink};
use rustc_hash::FxHashMap;

use super::layout::{metadata, record};
use super::profiler::Modules;
use super::system::Threads;
use super::tables::{Tables, Tracks};
use super::words::{Header, Words};
use crate::Fault;
use crate::slices::{Notes, Slices};

pub struct Reader<'a, S> {
    pub sink: &'a mut S,
    pub slices: Slices,
    pub notes: Notes,
    /// The current provider's.
    pub tables: Tables,
    pub tracks: Tracks,
    pub threads: Threads,
    pub track_names: FxHashMap<(u64, u64), String>,
    pub modules: Modules,
    pub blob_count: u64,
    provider: Option<u64>,
    other_tables: FxHashMap<Option<u64>, Tables>,
}

impl<'a, S: Sink> Reader<'a, S> {
    pub fn new(scratch: &Path, sink: &'a mut S) -> Reader<'a, S> {
        Reader {
            sink,
            slices: Slices::new(scratch),
            notes: Notes::default(),
            tables: Tables::default(),
            tracks: Tracks::default(),
            threads: Threads::default(),
            track_names: FxHashMap::default(),
            modules: Modules::default(),
            blob_count: 0,
            provider: None,
            other_tables: FxHashMap::default(),
        }
    }

    pub fn skip(&mut self, what: &str) {
        self.sink.anomaly(AnomalyKind::SkippedRecords, what, 1, None);
    }

    pub fn skip_type(&mut self, what: &str, number: u64) {
        self.skip(&format!("{what} of type {number}"));
    }

    #[inline(always)]
    pub fn read(&mut self, header: Header, words: Words<'_>) {
        let is_event = header.bits(0, 3) == record::EVENT;
        if (if is_event { self.event(header, words) } else { self.read_other(header, words) }).is_none() {
            self.sink.anomaly(AnomalyKind::MalformedData, "FXT records", 1, None);
        }
    }

    #[inline(never)]
    fn read_other(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        match header.bits(0, 3) {
            record::METADATA => self.metadata(header),
            record::INITIALIZATION => self.tables.set_rate(words.word()?)?,
            record::STRING => self.tables.define_string(header.bits(16, 30), words.bytes(header.bits(32, 46))?),
            record::THREAD => self.tables.define_thread(header.bits(16, 23), self.tables.thread(0, &mut words)?),
            record::BLOB => self.blob(header, words)?,
            record::USERSPACE_OBJECT => self.userspace_object(header, words)?,
            record::KERNEL_OBJECT => self.kernel_object(header, words)?,
            record::SCHEDULING => self.scheduling(header, words)?,
            record::LOG => {
                let time = self.tables.time(&mut words)?;
                let (_, track) = self.tables.track(header.bits(32, 39), &mut words, &mut self.tracks, self.sink)?;
                self.slices.message(track, time, Severity::Info, words.bytes(header.bits(16, 30))?);
            }
            record::PROFILER => self.profiler(header, words)?,
            record::LARGE => self.large_blob(header, words)?,
            other => self.skip_type("records", other),
        }
        Some(())
    }

    fn metadata(&mut self, header: Header) {
        let provider = header.bits(20, 51);
        match header.bits(16, 19) {
            metadata::PROVIDER_INFO | metadata::PROVIDER_SECTION => {
                let reuse = std::mem::take(&mut self.tables.reuse);
                self.other_tables.insert(self.provider.replace(provider), std::mem::take(&mut self.tables));
                self.tables = self.other_tables.remove(&self.provider).unwrap_or_default();
                self.tables.reuse = reuse;
            }
            metadata::PROVIDER_EVENT if header.bits(52, 55) == 0 => {
                self.sink.anomaly(AnomalyKind::LostEvents, &format!("provider {provider} filled its buffer"), 1, None);
            }
            metadata::PROVIDER_EVENT => self.skip_type("provider events", header.bits(52, 55)),
            metadata::TRACE_INFO if header.bits(20, 23) == 0 => {}
            other => self.skip_type("metadata records", other),
        }
    }

    pub fn finish(mut self) -> Result<(), Fault> {
        let undefined = self.other_tables.values().chain([&self.tables]).map(|tables| tables.undefined.get()).sum();
        self.sink.anomaly(AnomalyKind::UnresolvedName, "FXT strings", undefined, None);
        self.tables.reuse.report(self.sink);
        self.name_threads();
        self.slices.finish(self.sink)
    }
}
