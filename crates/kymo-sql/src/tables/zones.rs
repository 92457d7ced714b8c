//! The `zones` table.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use kymo_model::{Catalog, Site, SiteId, TrackId, ZoneId, ZoneStatus};
use kymo_store::zones::{Notes, Run, Zone, ZonePage};
use kymo_store::{Entry, Trace};

use super::list::{by_track, copy, track_id, track_name};
use super::{Batch, Column, Owner, Role, StoredBatch, Table};
use crate::fields;
use crate::scan::Wanted;

/// The wanted zones of a page. What only some columns need is worked out when one of them asks.
#[derive(Default)]
pub struct Zones {
    page: ZonePage,
    /// Their places in the page.
    places: Vec<u32>,
    /// By place.
    ids: OnceCell<Vec<ZoneId>>,
    parents: OnceCell<Vec<Option<u64>>>,
    on_cpu: OnceCell<Vec<Option<u64>>>,
    trace: Option<Arc<Trace>>,
}

#[derive(Clone, Copy)]
pub struct ZoneRow<'a> {
    zones: &'a Zones,
    place: usize,
}

impl<'a> ZoneRow<'a> {
    fn zone(self) -> &'a Zone {
        &self.zones.page.zones()[self.place]
    }

    fn complete(self) -> Option<&'a Zone> {
        Some(self.zone()).filter(|zone| zone.status() == ZoneStatus::Complete)
    }

    fn notes(self) -> Notes<'a> {
        self.zones.page.notes(self.place)
    }

    fn id(self) -> ZoneId {
        self.zones
            .ids
            .get_or_init(|| self.zones.by_place(|run, ids| ids.extend((0..run.zones.len()).map(|index| run.id(index)))))
            [self.place]
    }

    fn on_cpu(self) -> Option<u64> {
        self.zones.on_cpu.get_or_init(|| self.zones.measure_on_cpu())[self.place]
    }

    fn parent(self) -> Option<ZoneId> {
        let parents =
            self.zones.parents.get_or_init(|| self.zones.by_place(|run, parents| parents.extend(run.parents())));
        Some(ZoneId { ordinal: parents[self.place]?, ..self.id() })
    }
}

impl Zones {
    fn measure_on_cpu(&self) -> Vec<Option<u64>> {
        let complete = || self.rows().filter(|row| row.complete().is_some());
        let zones: Vec<_> = complete().map(|row| (row.id().track, row.zone().span())).collect();
        let times = self.trace.iter().flat_map(|trace| kymo_analysis::sched::on_cpu(trace, &zones));
        let mut on_cpu = vec![None; self.page.zones().len()];
        complete().zip(times).for_each(|(row, time)| on_cpu[row.place] = time);
        on_cpu
    }

    fn by_place<T>(&self, add: impl Fn(Run<'_>, &mut Vec<T>)) -> Vec<T> {
        let mut values = Vec::with_capacity(self.page.zones().len());
        self.page.runs().for_each(|run| add(run, &mut values));
        values
    }
}

impl Batch for Zones {
    type Row<'a> = ZoneRow<'a>;

    fn rows(&self) -> impl ExactSizeIterator<Item = ZoneRow<'_>> {
        self.places.iter().map(|&place| ZoneRow { zones: self, place: place as usize })
    }
}

impl StoredBatch for Zones {
    const TABLE: kymo_store::Table = kymo_store::Table::ZONES;

    fn load(&mut self, trace: &Arc<Trace>, page: &Entry, wanted: &Wanted) {
        trace.read_page(page, &mut self.page);
        (self.ids, self.parents, self.on_cpu) = Default::default();
        self.trace = Some(Arc::clone(trace));
        // Every place is written and only the wanted ones are counted, as a branch on a name would be unpredictable.
        self.places.resize(self.page.zones().len(), 0);
        let mut count = 0;
        for run in self.page.runs().filter(|run| wanted.keys.contains(run.track().0)) {
            wanted.visit_parts(&run, |part: Range<usize>| {
                for (place, zone) in (run.offset + part.start..).zip(&run.zones[part]) {
                    self.places[count] = place as u32;
                    count +=
                        usize::from(!zone.is_continued() & wanted.admits(zone.span()) & wanted.has_site(zone.site));
                }
            });
        }
        self.places.truncate(count);
    }

    fn ids(&self, owner: Owner) -> Vec<u32> {
        match owner {
            Owner::Key => self.rows().map(|row| row.id().track.0).collect(),
            Owner::Site => self.rows().map(|row| row.zone().site.0).collect(),
        }
    }
}

fn by_site(column: Column<Vec<u32>>) -> Column<Zones> {
    Column::by(Owner::Site, |catalog| catalog.sites.len(), column)
}

fn site_text(
    name: &'static str,
    description: &'static str,
    get: impl Fn(&Site) -> &str + Send + Sync + 'static,
) -> Column<Zones> {
    by_site(Column::name(name, description, move |&id, catalog| {
        Some(get(site(id, catalog))).filter(|text| !text.is_empty())
    }))
}

fn site(id: u32, catalog: &Catalog) -> &Site {
    &catalog.sites[SiteId(id)]
}

fn status(status: ZoneStatus) -> &'static str {
    match status {
        ZoneStatus::Complete => "complete",
        ZoneStatus::Unfinished => "unfinished",
        ZoneStatus::Partial => "partial",
    }
}

#[rustfmt::skip]
pub fn table() -> Table {
    type C = Column<Zones>;
    Table::stored("zones", "One row a zone: a stretch of time on one track.", vec![
        C::int("id", "Its track's id times 10^12, plus the count of earlier zones there. Unique within one trace.",
            |row, _| row.id().number()).role(Role::ZoneId),
        C::int("parent_id", "The zone that it began in; NULL at depth 0.",
            |row, _| row.parent().map(ZoneId::number)).role(Role::ParentId),
        track_id("The track that it is on."),
        track_name(),
        by_track(Column::name("kind", "Its track's kind.",
            |&id, catalog| Some(catalog.tracks[TrackId(id)].kind.as_str()))),
        by_site(Column::name("name", "Its site's name.", |&id, catalog| Some(&site(id, catalog).name))),
        C::text("label", "This instance's own name, if it has one.", |row, _, out| copy(row.notes().label()?, out)),
        site_text("function", "The function that holds its site, if that is known.", |site| &site.function),
        site_text("file", "Its site's source file, if that is known.", |site| &site.file),
        by_site(Column::int("line", "Its site's line, if that is known.",
            |&id, catalog| Some(site(id, catalog).line).filter(|&line| line > 0))),
        C::int("start_ns", "When it began; if it is partial, when it was first known to be open.",
            |row, _| row.zone().start).role(Role::Time),
        C::int("dur_ns", "Its length; NULL unless it is complete.",
            |row, _| row.complete().map(Zone::duration)).role(Role::Length),
        C::int("self_ns", "Its length less its children's; NULL unless it is complete.",
            |row, _| row.complete().map(|zone| zone.self_ns)),
        C::int("on_cpu_ns", "For how much of its length its thread was on a core; NULL where scheduling does not tell.",
            |row, _| row.on_cpu()),
        C::int("depth", "How many zones are open around it.", |row, _| row.zone().depth),
        C::name("status", "`complete`, `unfinished` (its end was never seen) or `partial` (its begin was lost).",
            |row, _| Some(status(row.zone().status()))),
        C::text("text", "Its texts, joined by newlines.", |row, _, out| copy(row.notes().text()?, out)),
        C::int("stack_id", "The call stack at its begin, in `stacks`.", |row, _| row.notes().stack().map(u32::from)),
        C::text("fields", "Its typed fields, if any, as a JSON object that `field` reads.",
            |row, catalog, out| fields::write_notes(out, catalog, (row.id().track, row.zone().start), row.notes())),
        C::int("submit_ns", "For a GPU zone, when the CPU submitted it.",
            |row, _| row.notes().submitted().map(|(_, time)| time)),
        C::int("submit_track_id", "For a GPU zone, the track that submitted it.",
            |row, _| row.notes().submitted().map(|(track, _)| track.0)),
    ])
}
