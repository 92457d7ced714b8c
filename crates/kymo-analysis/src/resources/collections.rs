//! One process's garbage collections: their pauses, and what died in each generation.

use std::collections::BTreeMap;

use kymo_model::event::Collection;
use kymo_model::{Catalog, PlotId, Span, Value};
use kymo_store::{Selection, Table, Trace, WithFields};

use super::scan::pages;
use super::{Durations, Greatest, Progress};
use crate::gc::{self, Windows};

/// Further generations are counted only in the whole.
const MOST_GENERATIONS: usize = 256;
const PAUSES_PER_REPORT: u64 = 4096;

/// What some collections examined, and how much of it they kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Survival {
    /// How many there were.
    pub collections: u64,
    /// The memory that they examined.
    pub condemned_bytes: u64,
    /// How much of it was still in use.
    pub survived_bytes: u64,
}

impl Survival {
    fn add(&mut self, condemned_bytes: u64, survived_bytes: u64) {
        self.collections += 1;
        self.condemned_bytes = self.condemned_bytes.saturating_add(condemned_bytes);
        self.survived_bytes = self.survived_bytes.saturating_add(survived_bytes);
    }

    /// The share of the examined memory that was dead.
    pub fn mortality(&self) -> Option<f64> {
        (self.condemned_bytes > 0).then(|| 1.0 - self.survived_bytes as f64 / self.condemned_bytes as f64)
    }
}

/// The collections that began in a span, and the pauses within it.
#[derive(Clone, Debug, Default)]
pub struct CollectionReport {
    /// Of all of them.
    pub whole: Survival,
    /// By the fields `genN_condemned_bytes` and `genN_survived_bytes`, or else by the field `generation`.
    pub generations: BTreeMap<u64, Survival>,
    /// Those that held the program up for longest.
    pub worst: Greatest<Collection, 500>,
    /// Pauses that overlap or nest count as one.
    pub pauses: Durations,
    /// The longest of them.
    pub longest_pause: Option<Span>,
    /// As in [`GcReport`](gc::GcReport). It is empty until all is read.
    pub least_shares: Vec<(u64, f64)>,
}

impl CollectionReport {
    fn add(&mut self, catalog: &Catalog, collection: &WithFields<Collection>) {
        let Collection { pause_ns, condemned_bytes, survived_bytes, .. } = collection.row;
        self.whole.add(condemned_bytes, survived_bytes);
        self.worst.offer(pause_ns, collection.row);
        let (mut parts, mut only) = (BTreeMap::<u64, [u64; 2]>::new(), None);
        for (key, value) in collection.notes().fields() {
            let value = match value {
                Value::Uint(value) => value,
                Value::Int(value) if value >= 0 => value as u64,
                _ => continue,
            };
            let key = catalog.names[key].as_str();
            let part = key.strip_prefix("gen").and_then(|rest| rest.split_once('_'));
            match part.and_then(|(number, what)| Some((number.parse().ok()?, what))) {
                Some((number, "condemned_bytes")) => parts.entry(number).or_default()[0] = value,
                Some((number, "survived_bytes")) => parts.entry(number).or_default()[1] = value,
                _ if key == "generation" => only = Some((value, [condemned_bytes, survived_bytes])),
                _ => {}
            }
        }
        let only = only.filter(|_| parts.is_empty());
        for (number, [condemned, survived]) in parts.into_iter().chain(only).filter(|(_, bytes)| bytes[0] > 0) {
            if self.generations.len() < MOST_GENERATIONS || self.generations.contains_key(&number) {
                self.generations.entry(number).or_default().add(condemned, survived);
            }
        }
    }
}

/// The processes that collected or paused, by id.
pub fn collecting_processes(trace: &Trace) -> Vec<u64> {
    let roots = [trace.roots(Table::COLLECTIONS), trace.roots(Table::PAUSES)].concat();
    let tracks = trace.catalog().tracks.iter().filter(|(id, _)| roots.iter().any(|root| root.keys().contains(id.0)));
    tracks.map(|(_, track)| track.pid).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A process's plots whose names start with `heap`.
pub fn heap_plots(catalog: &Catalog, pid: u64) -> impl Iterator<Item = PlotId> {
    catalog.plots.iter().filter(move |(_, plot)| plot.pid == pid && plot.name.starts_with("heap")).map(|(id, _)| id)
}

/// Reads a process's collections and pauses in `span`.
pub fn collections<E>(
    trace: &Trace,
    pid: u64,
    span: Span,
    mut progress: impl Progress<CollectionReport, E>,
) -> Result<CollectionReport, E> {
    let (mut report, span) = (CollectionReport::default(), span.intersection(trace.span()));
    for (page, _) in pages::<WithFields<Collection>>(trace, Selection { span, keys: gc::tracks_of(trace, pid) }) {
        page.iter().filter(|it| span.contains(it.row.span.start)).for_each(|it| report.add(trace.catalog(), it));
        progress(0.0, &report)?;
    }
    let mut windows = Windows::fitting(span);
    for pause in gc::pauses(trace, pid, span) {
        windows.add(pause);
        report.pauses.add(pause.duration());
        if report.longest_pause.is_none_or(|longest| pause.duration() > longest.duration()) {
            report.longest_pause = Some(pause);
        }
        if report.pauses.count.is_multiple_of(PAUSES_PER_REPORT) {
            progress(Span::new(span.start, pause.end).duration() as f64 / span.duration().max(1) as f64, &report)?;
        }
    }
    Ok(CollectionReport { least_shares: windows.least_shares(), ..report })
}
