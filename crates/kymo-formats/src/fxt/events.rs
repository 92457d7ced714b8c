//! Events and blobs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use itertools::Itertools;
use kymo_model::code::{Blob, BlobKind};
use kymo_model::event::{FlowStep, Key, Scope};
use kymo_model::{AnomalyKind, Sink, Time, Value};

use super::layout::event;
use super::reader::Reader;
use super::tables::Tables;
use super::words::{Argument, Header, Words};
use crate::slices::{Binding, Notes, Slice, Slices, lanes_name, series_name};

const PERFETTO_BLOB: u64 = 3;

#[inline(always)]
fn read_arguments(
    count: u64,
    words: &mut Words<'_>,
    tables: &Tables,
    (slices, notes, sink): (&mut Slices, &mut Notes, &mut impl Sink),
) -> Option<()> {
    notes.clear();
    for _ in 0..count {
        match words.argument(tables)? {
            (name, Argument::Value(value)) => slices.field(sink, notes, name, value),
            (name, Argument::Blob(bytes)) => {
                let digits = format!("{:02x}", bytes.iter().format(""));
                slices.field(sink, notes, name, Value::Text(digits.as_bytes()));
            }
            (_, Argument::Unknown) => sink.anomaly(AnomalyKind::SkippedRecords, "arguments of unknown types", 1, None),
        }
    }
    Some(())
}

fn read_counter(
    (pid, time, name): (u64, Time, &[u8]),
    (count, mut arguments, id): (u64, Words<'_>, u64),
    tables: &Tables,
    (slices, sink): (&mut Slices, &mut impl Sink),
) -> Option<()> {
    for _ in 0..count {
        let (key, value) = match arguments.argument(tables)? {
            (key, Argument::Value(Value::Int(value))) => (key, value as f64),
            (key, Argument::Value(Value::Uint(value))) => (key, value as f64),
            (key, Argument::Value(Value::Float(value))) => (key, value),
            _ => {
                sink.anomaly(AnomalyKind::SkippedRecords, "values of counters that are not numbers", 1, None);
                continue;
            }
        };
        let id = if id == 0 { String::new() } else { id.to_string() };
        slices.counter(sink.plot(pid, &series_name(name, id.as_bytes(), key)), time, value);
    }
    Some(())
}

impl<S: Sink> Reader<'_, S> {
    #[inline(always)]
    pub fn event(&mut self, header: Header, words: Words<'_>) -> Option<()> {
        let (Reader { sink, slices, notes, tables, tracks, .. }, words) = (self, &mut { words });
        let (sink, tables, kind, count) = (&mut **sink, &*tables, header.bits(16, 19), header.bits(20, 23));
        let time = tables.time(words)?;
        let (pid, track) = tables.track(header.bits(24, 31), words, tracks, sink)?;
        let (category_text, category) =
            tables.text_and_id(header.bits(32, 47), words, |it| &it.category, |it| slices.category(sink, it))?;
        let (name, site) = tables.text_and_id(header.bits(48, 63), words, |it| &it.site, |it| slices.site(sink, it))?;
        let arguments = *words;
        read_arguments(count, words, tables, (slices, notes, sink))?;
        let slice = Slice { site, category, notes };
        // The ids of async events count within one process, category and name. Those of flows are global.
        let span = |id| Key { space: BuildHasherDefault::<DefaultHasher>::new().hash_one((pid, category, site)), id };
        let mut flow = |id, step| slices.flow(track, time, Key { space: 0, id }, step, Binding::Enclosing);
        match kind {
            event::FLOW_BEGIN => flow(words.word()?, FlowStep::Begin),
            event::FLOW_STEP => flow(words.word()?, FlowStep::Step),
            event::FLOW_END => flow(words.word()?, FlowStep::End),
            event::COMPLETE => slices.complete(track, time, Some(tables.time(words)?), slice),
            event::BEGIN => slices.begin(track, time, slice),
            event::END => slices.end(track, time, None, notes),
            event::INSTANT => slices.instant(track, time, Scope::Thread, slice),
            event::COUNTER => {
                read_counter((pid, time, name), (count, arguments, words.word()?), tables, (slices, sink))?
            }
            event::ASYNC_BEGIN => {
                slices.span_begin(span(words.word()?), sink.async_lanes(pid, &lanes_name(category_text)), time, slice);
            }
            event::ASYNC_INSTANT => slices.span_instant(span(words.word()?), track, time, slice),
            event::ASYNC_END => slices.span_end(span(words.word()?), time, None, notes),
            _ => sink.anomaly(AnomalyKind::SkippedRecords, &format!("events of type {kind}"), 1, None),
        }
        Some(())
    }

    fn keep_blob(&mut self, name: String, bytes: Vec<u8>) {
        self.sink.blob(Blob { kind: BlobKind::Data, name, address: self.blob_count, bytes });
        self.blob_count += 1;
    }

    pub fn blob(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        let name = String::from_utf8_lossy(self.tables.text(header.bits(16, 31), &mut words)?).into_owned();
        let bytes = words.bytes(header.bits(32, 46))?.to_vec();
        match header.bits(48, 55) {
            PERFETTO_BLOB => self.skip("embedded Perfetto data"),
            _ => self.keep_blob(name, bytes),
        }
        Some(())
    }

    /// One that has a time and a thread is also an instant, which carries its arguments.
    pub fn large_blob(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        if header.bits(36, 39) != 0 || header.bits(40, 43) > 1 {
            self.skip_type("large records", header.bits(36, 43));
            return Some(());
        }
        let Reader { sink, slices, notes, tables, tracks, .. } = self;
        let (sink, format) = (&mut **sink, Header(words.word()?));
        let category = tables.text(format.bits(0, 15), &mut words)?;
        let name = tables.text(format.bits(16, 31), &mut words)?;
        if header.bits(40, 43) == 0 {
            let time = tables.time(&mut words)?;
            let (_, track) = tables.track(format.bits(36, 43), &mut words, tracks, sink)?;
            read_arguments(format.bits(32, 35), &mut words, tables, (slices, notes, sink))?;
            let slice = Slice { site: slices.site(sink, name), category: slices.category(sink, category), notes };
            slices.instant(track, time, Scope::Thread, slice);
        }
        let length = words.word()?;
        let (name, bytes) = (String::from_utf8_lossy(name).into_owned(), words.bytes(length)?.to_vec());
        self.keep_blob(name, bytes);
        Some(())
    }
}
