//! Log messages, bookmarks and counters: each refers to a spec that is sent once.

use kymo_model::code::SourceLine;
use kymo_model::event::{Event, Scope};
use kymo_model::{
    AnomalyKind, Message, PlotId, PlotStyle, PlotUnit, Series, Severity, Sink, Site, StackId, Time, TrackId,
};
use rustc_hash::FxHashMap;

use super::printf::printf;
use super::record::Record;
use super::schema::Key;
use super::session::Undefined;
use crate::reuse::Reuse;

const MEMORY_HINT: u64 = 1;

struct Format {
    format: String,
    file: String,
    line: u32,
}

struct LogSpec {
    format: String,
    severity: Severity,
    /// A message has no place for a category, a file and a line, but a stack of one call has.
    place: Option<StackId>,
}

#[derive(Default)]
pub(super) struct Log {
    /// Whether to wait for a definition, rather than make one up.
    pub is_patient: bool,
    categories: FxHashMap<u64, String>,
    messages: FxHashMap<u64, LogSpec>,
    bookmarks: FxHashMap<u64, Format>,
    /// Each with whether its name is made up.
    counters: FxHashMap<u64, (PlotId, bool)>,
}

impl Format {
    fn of(record: Record<'_>) -> Format {
        let (format, file) = (record.text(Key::FormatString), record.name(Key::FileName));
        Format { format, file, line: record.uint(Key::Line) as u32 }
    }
}

impl Log {
    /// Waits for a definition that is missing, or else counts it.
    fn require<T>(&self, found: Option<T>, subject: &str, sink: &mut impl Sink) -> Result<Option<T>, Undefined> {
        match found {
            None if self.is_patient => return Err(Undefined),
            None => sink.anomaly(AnomalyKind::UnresolvedName, subject, 1, None),
            Some(_) => {}
        }
        Ok(found)
    }

    pub fn define_category(&mut self, record: Record<'_>) {
        self.categories.insert(record.uint(Key::CategoryPointer), record.name(Key::Name));
    }

    pub fn define_message(&mut self, record: Record<'_>, sink: &mut impl Sink) {
        let Format { format, file, line } = Format::of(record);
        let function = self.categories.get(&record.uint(Key::CategoryPointer)).cloned().unwrap_or_default();
        let code = sink.script_code(&SourceLine { function, file, line });
        // The high bits are flags.
        let severity = match record.uint(Key::Verbosity) & 0xF {
            1 => Severity::Fatal,
            2 => Severity::Error,
            3 => Severity::Warning,
            6 => Severity::Debug,
            7 => Severity::Trace,
            _ => Severity::Info,
        };
        self.messages.insert(record.uint(Key::LogPoint), LogSpec { format, severity, place: sink.stack(&[code]) });
    }

    pub fn message(
        &self,
        record: Record<'_>,
        track: TrackId,
        time: Time,
        reuse: &Reuse,
        sink: &mut impl Sink,
    ) -> Result<(), Undefined> {
        let spec = self.require(self.messages.get(&record.uint(Key::LogPoint)), "log messages", sink)?;
        let (format, severity, stack) =
            spec.map_or(("(unknown message)", Severity::Info, None), |it| (&it.format, it.severity, it.place));
        let text = printf(reuse.text(format), &record.data(Key::FormatArgs)).into_bytes();
        sink.message(Message { track, time, severity, colour: None, stack, text });
        Ok(())
    }

    pub fn define_bookmark(&mut self, record: Record<'_>) {
        self.bookmarks.insert(record.uint(Key::BookmarkPoint), Format::of(record));
    }

    pub fn bookmark(
        &self,
        record: Record<'_>,
        track: TrackId,
        time: Time,
        reuse: &Reuse,
        sink: &mut impl Sink,
    ) -> Result<(), Undefined> {
        let site = match self.require(self.bookmarks.get(&record.uint(Key::BookmarkPoint)), "bookmarks", sink)? {
            Some(Format { format, file, line }) => {
                let name = printf(reuse.text(format), &record.data(Key::FormatArgs));
                Site { name, file: file.clone(), line: *line, ..Site::default() }
            }
            None => Site { name: "(unknown bookmark)".into(), ..Site::default() },
        };
        let (site, category) = (sink.site(&site), Some(sink.name("bookmark")));
        sink.event(Event { track, time, site, category, scope: Scope::Process }, &[]);
        Ok(())
    }

    pub fn define_counter(&mut self, pid: u64, record: Record<'_>, sink: &mut impl Sink) {
        let (id, name) = (record.uint(Key::Id), record.text(Key::Name));
        let plot = match self.counters.get(&id) {
            Some(&(plot, true)) => {
                sink.rename(pid, Series::Plot(plot), &name);
                plot
            }
            _ => sink.plot(pid, &name),
        };
        let unit = if record.uint(Key::DisplayHint) == MEMORY_HINT { PlotUnit::Bytes } else { PlotUnit::Number };
        sink.style_plot(plot, PlotStyle { unit, stepped: true, ..PlotStyle::default() });
        self.counters.insert(id, (plot, false));
    }

    pub fn count(&mut self, pid: u64, record: Record<'_>, time: Time, sink: &mut impl Sink) -> Result<(), Undefined> {
        let id = record.uint(Key::CounterId);
        let (plot, _) = match self.require(self.counters.get(&id).copied(), "counters", sink)? {
            Some(known) => known,
            None => *self.counters.entry(id).or_insert((sink.plot(pid, &format!("counter {id}")), true)),
        };
        sink.plot_point(plot, time, record.real(Key::Value));
        Ok(())
    }
}
