//! All that a trace holds, as a line for each definition and row.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use kymo_model::{Anomaly, Catalog, Message, Note, Value, ZoneId};
use kymo_store::zones::ZonePage;
use kymo_store::{Selection, Table};
use kymo_testkit::{Loaded, LoadedZone};

pub fn titled(title: &str, items: impl IntoIterator<Item: Debug>) -> Vec<String> {
    items.into_iter().map(|item| format!("{title} {item:?}")).collect()
}

/// A long run of one byte is given by its length.
fn quoted(text: &[u8]) -> String {
    let run = |run: &[u8]| match run.len() {
        ..16 => run.escape_ascii().to_string(),
        length => format!("{}{{{length}}}", run[0].escape_ascii()),
    };
    format!("\"{}\"", text.chunk_by(u8::eq).map(run).collect::<String>())
}

fn note(note: Note<'_>) -> String {
    match note {
        Note::Text(text) => format!(" Text({})", quoted(text)),
        Note::Label(text) => format!(" Label({})", quoted(text)),
        Note::Field(key, Value::Text(text)) => format!(" Field({key:?}, {})", quoted(text)),
        other => format!(" {other:?}"),
    }
}

pub fn zones(trace: &Loaded) -> Vec<String> {
    let mut notes: BTreeMap<ZoneId, String> = BTreeMap::new();
    trace.trace.visit_pages(trace.trace.roots(Table::ZONES), &Selection::all(), |page: &ZonePage| {
        for run in page.runs() {
            for index in (0..run.zones.len()).filter(|&index| !run.zones[index].is_continued()) {
                notes.insert(run.id(index), page.notes(run.offset + index).iter().map(note).collect());
            }
        }
    });
    let line =
        |LoadedZone { id, parent, site, name, start, end, self_ns, depth, status, recursive, .. }: &LoadedZone| {
            let (site, again, notes) = (site.0, if *recursive { " recursive" } else { "" }, &notes[id]);
            format!(
                "zone {id} {name:?} site {site} in {parent:?} depth {depth} {start}..{end} self {self_ns} {status:?}{again}{notes}"
            )
        };
    trace.zones.iter().map(line).collect()
}

fn definitions(catalog: &Catalog) -> Vec<String> {
    let images: BTreeSet<_> = titled("image", &catalog.images).into_iter().collect();
    [
        titled("origin", catalog.origin_unix_ns),
        titled("ending", &catalog.ending),
        titled("property", &catalog.properties),
        titled("process", &catalog.processes),
        titled("track", catalog.tracks.iter()),
        titled("site", catalog.sites.iter()),
        titled("name", catalog.names.iter()),
        titled("plot", catalog.plots.iter()),
        titled("frame set", catalog.frame_sets.iter()),
        titled("frame track", &catalog.frame_tracks),
        titled("lock", catalog.locks.iter()),
        titled("pool", catalog.pools.iter()),
        images.into_iter().collect(),
        titled("code", catalog.code.iter()),
        titled("stack", catalog.stacks.iter()),
        titled("label", &catalog.labels),
        titled("thread", &catalog.os_threads),
        titled("cpu", &catalog.cpus),
        titled("parameter", &catalog.parameters),
        titled("crash", &catalog.crashes),
    ]
    .concat()
}

/// An anomaly's advice is left out: that of a stream's is today's, and may be reworded.
pub fn everything(trace: &Loaded) -> Vec<String> {
    let message = |Message { track, time, severity, colour, stack, text }: &Message| {
        format!("message {:?} {}", (track, time, severity, colour, stack), quoted(text))
    };
    let anomaly = |Anomaly { kind, subject, count, first_time, first_track, .. }: &Anomaly| {
        format!("anomaly {:?}", (kind, subject, count, first_time, first_track))
    };
    [
        definitions(trace.catalog()),
        zones(trace),
        titled("frame", &trace.frames),
        titled("point", &trace.points),
        trace.messages.iter().map(message).collect(),
        titled("gap", &trace.gaps),
        titled("hold", &trace.locks),
        titled("allocation", &trace.allocations),
        titled("stay", &trace.stays),
        titled("turn", &trace.turns),
        titled("sample", &trace.samples),
        titled("hardware sample", &trace.hardware_samples),
        titled("frame image", &trace.images),
        titled("blob", &trace.blobs),
        titled("event", &trace.events),
        titled("flow", &trace.flows),
        titled("collection", &trace.collections),
        titled("pause", &trace.pauses),
        trace.anomalies.iter().map(anomaly).collect::<BTreeSet<_>>().into_iter().collect(),
    ]
    .concat()
}
