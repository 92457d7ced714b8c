//! Cuts and merges traces, page by page.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use kymo_model::rows::FrameImage;
use kymo_model::system::Allocation;
use kymo_model::{Anomaly, Frame, FrameSetId, Span, Time};

use crate::definition::{Definition, definitions_of};
use crate::index::{Entry, Selection, Shelf, Table};
use crate::renumber::{Renumber, Renumbering};
use crate::rows::{LongAllocation, Row, RowVisitor, visit_row_types};
use crate::zones::{RunHead, ZonePage};
use crate::{Page, Trace, Writer};

/// How far each trace's times move to be on one clock, whose origin is the earliest of theirs. None if some trace does
/// not know its origin, or they lie decades apart.
pub fn clock_offsets(traces: &[Arc<Trace>]) -> Option<Vec<Time>> {
    let origins: Vec<i64> = traces.iter().map(|trace| trace.catalog().origin_unix_ns).collect::<Option<_>>()?;
    let earliest = *origins.iter().min()?;
    let offset = |(trace, origin): (&Arc<Trace>, &i64)| {
        origin.checked_sub(earliest).filter(|offset| trace.span().end.saturating_add(*offset) < Span::ALL.end)
    };
    traces.iter().zip(&origins).map(offset).collect()
}

/// Writes all of each trace's catalog, and whatever of its rows overlaps `span`, whole. Each trace's times move by its
/// offset, and `span` is in the moved times. The first trace's ids stay as they are.
pub fn copy(traces: &[(Arc<Trace>, Time)], span: Span, writer: &mut Writer) {
    let mut renumbering = Renumbering::default();
    let mut anomalies: Vec<Anomaly> = Vec::new();
    for (trace, offset) in traces {
        renumbering.start(trace.catalog(), *offset);
        for mut definition in definitions_of(trace.catalog()) {
            definition.renumber(&renumbering);
            writer.define(definition);
        }
        let selection = Selection::during(span.moved(-offset));
        let mut copier = Copier { trace, selection, renumbering: &renumbering, writer, frames: BTreeMap::new() };
        copier.copy_zones();
        visit_row_types(&mut copier);
        for mut anomaly in trace.anomalies() {
            anomaly.renumber(&renumbering);
            match anomalies.iter_mut().find(|same| same.is_like(&anomaly)) {
                Some(same) => same.count = same.count.saturating_add(anomaly.count),
                None => anomalies.push(anomaly),
            }
        }
        renumbering.pass(trace.catalog());
    }
    anomalies.into_iter().for_each(|anomaly| writer.define(Definition::Anomaly(anomaly)));
}

struct Copier<'a> {
    trace: &'a Trace,
    selection: Selection,
    renumbering: &'a Renumbering,
    writer: &'a mut Writer,
    /// The numbers of each set's frames that were copied.
    frames: BTreeMap<FrameSetId, Span>,
}

impl Copier<'_> {
    /// Pages go in the order of the file, so that each long zone still follows its place-holder, and soon.
    fn copy_zones(&mut self) {
        let (trace, renumbering) = (self.trace, self.renumbering);
        let shelves = trace.roots(Table::ZONES).into_iter().into_group_map_by(|root| root.extent.shelf);
        let walks = shelves.into_values().map(|roots| trace.walk(roots, &self.selection, |_| false));
        let place = |entry: &Entry| if entry.is_in_memory() { u64::MAX } else { entry.at.offset };
        let (mut page, mut copied, mut notes) = (ZonePage::default(), ZonePage::default(), Vec::new());
        for entry in walks.kmerge_by(|a: &Entry, b: &Entry| place(a) < place(b)) {
            trace.read_page(&entry, &mut page);
            for run in page.runs() {
                // A run that the cut goes through is taken apart, so that its zones keep their ids and self times.
                let is_whole = run.zones.iter().all(|zone| self.selection.span.overlaps(zone.span()));
                for (index, (&(mut zone), parent)) in run.zones.iter().zip(run.parents()).enumerate() {
                    if is_whole || (self.selection.span.overlaps(zone.span()) && !zone.is_continued()) {
                        notes.clear();
                        renumbering.copy_notes(page.notes(run.offset + index), &mut notes);
                        zone.renumber(renumbering);
                        copied.push(zone, &notes);
                    }
                    if !is_whole || index + 1 == run.zones.len() {
                        let mut head = if is_whole { run.head } else { RunHead { first: run.id(index), parent } };
                        head.first.track.renumber(renumbering);
                        copied.close_run(head);
                    }
                }
            }
            match entry.extent.shelf {
                Shelf::Long => self.writer.take_zones(&mut ZonePage::default(), &mut copied),
                _ => self.writer.take_zones(&mut copied, &mut ZonePage::default()),
            }
        }
    }

    fn push<R: Row>(&mut self, mut row: R) {
        row.renumber(self.renumbering);
        self.writer.push(row);
    }

    /// Whether a row that lies in the selection's time, or has none, belongs in the copy.
    fn keeps(&mut self, row: &dyn std::any::Any) -> bool {
        if let Some(frame) = row.downcast_ref::<Frame>() {
            let numbers = self.frames.entry(frame.set).or_default();
            *numbers = numbers.union(Span::at(frame.number as i64));
        } else if let Some(image) = row.downcast_ref::<FrameImage>() {
            let is_of_kept_frame = self.frames.get(&image.set).is_some_and(|numbers| numbers.overlaps(image.span()));
            return is_of_kept_frame || self.selection.span.covers(self.trace.span());
        } else if let Some(&LongAllocation(allocation)) = row.downcast_ref() {
            // Its row from while it was live may lie before the cut, so that is made anew.
            allocation.freed.inspect(|_| self.push(LongAllocation(Allocation { freed: None, ..allocation })));
            return allocation.freed.is_some();
        }
        true
    }
}

impl RowVisitor for Copier<'_> {
    fn visit<R: Row>(&mut self) {
        let trace = self.trace;
        let selection = if R::TABLE.is_timed() { self.selection.clone() } else { Selection::all() };
        trace.visit_pages(trace.roots(<Vec<R>>::TABLE), &selection, |rows: &Vec<R>| {
            for row in rows.iter().filter(|row| selection.span.overlaps(row.span())) {
                if self.keeps(row) {
                    self.push(row.clone());
                }
            }
        });
        if R::TABLE == Table::LONG_ALLOCATIONS {
            let live = trace.live_allocations().into_iter().filter(|live| live.allocated.time <= selection.span.end);
            live.for_each(|live| self.push(LongAllocation(live)));
        }
    }
}
