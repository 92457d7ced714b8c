//! The catalog, as a log of definitions in which the last one wins.

use std::sync::Arc;

use kymo_model::catalog::Dictionary;
use kymo_model::{Anomaly, Catalog, Ending, FrameSet, FrameSetId, NameId, Plot, PlotId, Site, SiteId, Track, TrackId};
use serde::{Deserialize, Serialize};

use crate::block::{BlockRef, BlockWriter, Kind};
use crate::bytes::{Cursor, Decoded, Put};
use crate::planes::{Packing, Planes, put_plane};

/// One change to a trace's catalog. New kinds go at the end: a reader skips those that it does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Definition {
    Site(SiteId, Site),
    Track(TrackId, Track),
    Name(NameId, String),
    Plot(PlotId, Plot),
    FrameSet(FrameSetId, FrameSet),
    Process(u64, String),
    Property(String, String),
    Origin(i64),
    Ending(Ending),
    /// Replaces the anomaly of the same kind and subject.
    Anomaly(Anomaly),
}

/// Ids come nearly in order, so one far ahead is damage, and must not size a table.
fn define<Id: From<u32> + Into<u32> + Copy, T: Default>(dictionary: &mut Dictionary<Id, T>, id: Id, value: T) {
    if (id.into() as usize) < dictionary.len() + (1 << 20) {
        dictionary.set(id, value);
    }
}

pub fn replace_anomaly(anomalies: &mut Vec<Anomaly>, anomaly: Anomaly) {
    match anomalies.iter_mut().find(|old| old.kind == anomaly.kind && old.subject == anomaly.subject) {
        Some(old) => *old = anomaly,
        None => anomalies.push(anomaly),
    }
}

impl Definition {
    /// The catalog is copied only if it changes while a snapshot shares it.
    pub(crate) fn apply(self, catalog: &mut Arc<Catalog>, anomalies: &mut Vec<Anomaly>) {
        let edit = Arc::make_mut;
        match self {
            Definition::Site(id, site) => define(&mut edit(catalog).sites, id, site),
            Definition::Track(id, track) => define(&mut edit(catalog).tracks, id, track),
            Definition::Name(id, name) => define(&mut edit(catalog).names, id, name),
            Definition::Plot(id, plot) => define(&mut edit(catalog).plots, id, plot),
            Definition::FrameSet(id, set) => define(&mut edit(catalog).frame_sets, id, set),
            Definition::Process(pid, name) => drop(edit(catalog).processes.insert(pid, name)),
            Definition::Property(key, value) => drop(edit(catalog).properties.insert(key, value)),
            Definition::Origin(unix_ns) => edit(catalog).origin_unix_ns = Some(unix_ns),
            Definition::Ending(ending) => edit(catalog).ending = Some(ending),
            Definition::Anomaly(anomaly) => replace_anomaly(anomalies, anomaly),
        }
    }
}

/// Writes encoded definitions. A checkpoint's copy links to the copy before it.
pub fn write_block(blocks: &mut BlockWriter, previous: Option<BlockRef>, definitions: &[u8]) -> BlockRef {
    blocks.append(Kind::DEFINITIONS, |out| {
        out.put_value(&previous);
        put_plane(out, definitions, Packing::Matches);
    })
}

/// The link and the definitions of a block.
pub fn read_block(payload: &[u8]) -> Decoded<(Option<BlockRef>, Vec<Definition>)> {
    let mut payload = Cursor(payload);
    let previous = payload.value()?;
    Ok((previous, decode(Planes::default().unpack(payload)?.get(0))?))
}

fn decode(plane: &[u8]) -> Decoded<Vec<Definition>> {
    let mut cursor = Cursor(plane);
    let mut definitions = Vec::new();
    while !cursor.is_empty() {
        definitions.extend(postcard::from_bytes::<Definition>(cursor.bytes()?).ok());
    }
    Ok(definitions)
}
