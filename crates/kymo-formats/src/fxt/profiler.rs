//! Stack samples, and the modules that their addresses lie in.

use std::collections::BTreeMap;

use kymo_model::code::Code;
use kymo_model::system::Sample;
use kymo_model::{CodeId, Sink};
use rustc_hash::FxHashMap;

use super::layout::profiler;
use super::reader::Reader;
use super::words::{Header, Words};

#[derive(Default)]
pub struct Modules {
    /// By process and module id.
    names: FxHashMap<(u64, u64), String>,
    /// By process and first address: the length, and the module's id.
    mappings: BTreeMap<(u64, u64), (u64, u64)>,
}

impl Modules {
    fn name_at(&self, pid: u64, address: u64) -> Option<&String> {
        let (&(_, start), &(length, module)) = self.mappings.range((pid, 0)..=(pid, address)).next_back()?;
        self.names.get(&(pid, module)).filter(|_| address - start < length)
    }
}

impl<S: Sink> Reader<'_, S> {
    fn code(&mut self, pid: u64, address: u64) -> CodeId {
        let (id, is_new) = self.sink.code(pid, address);
        if is_new {
            let image = self.modules.name_at(pid, address).cloned().unwrap_or_default();
            self.sink.describe_code(id, Code { address, image, ..Code::default() });
        }
        id
    }

    pub fn profiler(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        let (time, thread, module) = (self.tables.time(&mut words), header.bits(20, 27), header.bits(28, 43));
        match header.bits(16, 19) {
            profiler::MODULE => {
                let (pid, name) = (self.tables.thread(thread, &mut words)?.pid, words.bytes(header.bits(44, 51))?);
                self.modules.names.insert((pid, module), String::from_utf8_lossy(name).into_owned());
            }
            profiler::MAPPING => {
                let pid = self.tables.thread(thread, &mut words)?.pid;
                self.modules.mappings.insert((pid, words.word()?), (words.word()?, module));
            }
            profiler::BACKTRACE => {
                let (pid, track) = self.tables.track(thread, &mut words, &mut self.tracks, self.sink)?;
                let calls = (0..header.bits(28, 35)).map(|_| Some(self.code(pid, words.word()?)));
                let calls: Vec<CodeId> = calls.collect::<Option<_>>()?;
                self.slices.sample(Sample { track, time: time?, stack: self.sink.stack(&calls)?, blocking: false });
            }
            other => self.skip_type("profiler records", other),
        }
        Some(())
    }
}
