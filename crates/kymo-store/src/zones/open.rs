use std::collections::BTreeMap;

use kymo_model::{Time, ZoneId, ZoneStatus};

use super::{RunHead, Zone, ZonePage};
use crate::index::Shelf;

#[derive(Clone, Debug)]
struct OpenZone {
    parent: Option<u64>,
    zone: Zone,
    notes: Vec<u8>,
}

/// The zones that have a place-holder in the file and no row of their own yet. Writer and reader follow them alike,
/// from the pages.
#[derive(Clone, Debug, Default)]
pub struct OpenZones(BTreeMap<ZoneId, OpenZone>);

impl OpenZones {
    pub fn follow(&mut self, shelf: Shelf, page: &ZonePage) {
        if shelf == Shelf::Long {
            page.runs().for_each(|run| drop(self.0.remove(&run.head.first)));
        } else {
            self.add_continued(page);
        }
    }

    pub fn add_continued(&mut self, page: &ZonePage) {
        for run in page.runs() {
            // Place-holders lie on the path from the run's last zone up to its first level, so look from the end.
            let mut path = Vec::new();
            let mut below = u32::MAX;
            for (index, zone) in run.zones.iter().enumerate().rev() {
                if u32::from(zone.depth) < below {
                    below = zone.depth.into();
                    path.push(index);
                    if zone.depth == run.zones[0].depth {
                        break;
                    }
                }
            }
            let mut parent = run.head.parent;
            for index in path.into_iter().rev().take_while(|&index| run.zones[index].is_continued()) {
                let notes = page.notes(run.offset + index).as_bytes().to_vec();
                self.0.insert(run.id(index), OpenZone { parent, zone: run.zones[index], notes });
                parent = Some(run.id(index).ordinal);
            }
        }
    }

    /// The open zones as a page: place-holders still, or else unfinished zones that last until `end`.
    pub fn page(&self, end: Option<Time>) -> ZonePage {
        let mut page = ZonePage::default();
        for (&first, open) in &self.0 {
            let mut zone = open.zone;
            if let Some(end) = end {
                // In a cut file a zone may lack its row although a later one has taken its place.
                let later = self.0.range(first..).skip(1).take_while(|(id, _)| id.track == first.track).take(64);
                let successor = later.map(|(_, later)| later.zone).find(|later| later.depth <= zone.depth);
                zone.end = successor.map_or(end, |later| later.start).max(zone.end);
                zone.set_status(ZoneStatus::Unfinished);
            }
            zone.self_ns = 0;
            page.push_alone(RunHead { first, parent: open.parent }, zone, &open.notes);
        }
        page
    }
}
