//! The catalog, as a log of definitions in which the last one wins.

use kymo_model::catalog::Dictionary;
use kymo_model::code::{Call, Code, Image};
use kymo_model::rows::{Crash, Parameter, ParameterKey};
use kymo_model::system::{CpuPlace, Lock, LockHold, OsThread, Pool};
use kymo_model::*;
use serde::{Deserialize, Serialize};

use crate::block::{BlockRef, BlockWriter, Kind};
use crate::bytes::{Cursor, Decoded, Put};
use crate::planes::{Packing, Planes, put_plane};

/// One change to a trace's catalog. New kinds go at the end: a reader skips those that it does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Definition {
    /// Describes a site.
    Site(SiteId, Site),
    /// Describes a track.
    Track(TrackId, Track),
    /// Spells a key or another interned name.
    Name(NameId, String),
    /// Describes a plot.
    Plot(PlotId, Plot),
    /// Describes a set of frames.
    FrameSet(FrameSetId, FrameSet),
    /// Names the process of this id.
    Process(u64, String),
    /// A key and its value, about the whole trace.
    Property(String, String),
    /// When time 0 was, in nanoseconds since the Unix epoch.
    Origin(i64),
    /// Why the recording stopped.
    Ending(Ending),
    /// Replaces the anomaly of the same kind and subject.
    Anomaly(Anomaly),
    /// Replaces the list of waits and holds that have no row yet, so that a live or cut trace shows a deadlock.
    OpenLocks(Vec<LockHold>),
    /// Describes a lock.
    Lock(LockId, Lock),
    /// Describes a pool.
    Pool(PoolId, Pool),
    /// Describes an instruction, or a line of a script.
    Code(CodeId, Code),
    /// Gives a stack its innermost call.
    Stack(StackId, Call),
    /// Adds to what is known: a part that is none stays as it was.
    OsThread(u64, OsThread),
    /// Places a logical CPU.
    Cpu(u32, CpuPlace),
    /// States a parameter, or its new value.
    Parameter(ParameterKey, Parameter),
    /// Adds a crash.
    Crash(Crash),
    /// Names an address.
    Label {
        /// The process that has it.
        pid: u64,
        /// The address.
        address: u64,
        /// When the name starts to hold.
        time: Time,
        /// The name.
        name: NameId,
    },
    /// With no track, it takes back an earlier one.
    FrameTrack(FrameSetId, Option<TrackId>),
    /// Its path must be UTF-8.
    Image(Image),
}

/// What is redefined over and over. Each checkpoint holds all of it, so the chain of definitions need not.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub anomalies: Vec<Anomaly>,
    pub open_locks: Vec<LockHold>,
}

impl Status {
    /// Gives the definition back if it belongs to the catalog instead.
    pub fn absorb(&mut self, definition: Definition) -> Option<Definition> {
        match definition {
            Definition::Anomaly(anomaly) => match self.anomalies.iter_mut().find(|old| old.is_like(&anomaly)) {
                Some(old) => *old = anomaly,
                None => self.anomalies.push(anomaly),
            },
            Definition::OpenLocks(holds) => self.open_locks = holds,
            other => return Some(other),
        }
        None
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut plane = Vec::new();
        self.anomalies.iter().for_each(|anomaly| plane.put_value(&Definition::Anomaly(anomaly.clone())));
        plane.put_value(&Definition::OpenLocks(self.open_locks.clone()));
        plane
    }

    pub fn decode(plane: &[u8]) -> Status {
        let mut status = Status::default();
        decode(plane).for_each(|definition| drop(status.absorb(definition)));
        status
    }
}

/// Each id takes some room in the file, so a greater one than that has room for is damage, and must not size a table.
fn define<Id, T: Default>(dictionary: &mut Dictionary<Id, T>, id: Id, value: T, file_bytes: u64)
where
    Id: From<u32> + Into<u32> + Copy,
{
    if u64::from(id.into()) < file_bytes.saturating_mul(8).max(1 << 16) {
        dictionary.set(id, value);
    }
}

impl Definition {
    pub(crate) fn apply(self, catalog: &mut Catalog, file_bytes: u64) {
        match self {
            Definition::Site(id, site) => define(&mut catalog.sites, id, site, file_bytes),
            Definition::Track(id, track) => define(&mut catalog.tracks, id, track, file_bytes),
            Definition::Name(id, name) => define(&mut catalog.names, id, name, file_bytes),
            Definition::Plot(id, plot) => define(&mut catalog.plots, id, plot, file_bytes),
            Definition::FrameSet(id, set) => define(&mut catalog.frame_sets, id, set, file_bytes),
            Definition::Lock(id, lock) => define(&mut catalog.locks, id, lock, file_bytes),
            Definition::Pool(id, pool) => define(&mut catalog.pools, id, pool, file_bytes),
            Definition::Code(id, code) => define(&mut catalog.code, id, code, file_bytes),
            Definition::Stack(id, call) => define(&mut catalog.stacks, id, call, file_bytes),
            Definition::Process(pid, name) => drop(catalog.processes.insert(pid, name)),
            Definition::Property(key, value) => drop(catalog.properties.insert(key, value)),
            Definition::Origin(unix_ns) => catalog.origin_unix_ns = Some(unix_ns),
            Definition::Ending(ending) => catalog.ending = Some(ending),
            Definition::OsThread(tid, OsThread { pid, name }) => {
                let known = catalog.os_threads.entry(tid).or_default();
                *known = OsThread { pid: pid.or(known.pid), name: name.or(known.name.take()) };
            }
            Definition::Cpu(cpu, place) => catalog.cpus.extend([(cpu, place)]),
            Definition::Parameter(key, parameter) => drop(catalog.parameters.insert(key, parameter)),
            Definition::Label { pid, address, time, name } => catalog.labels.extend([((pid, address, time), name)]),
            Definition::FrameTrack(set, Some(track)) => catalog.frame_tracks.extend([(set, track)]),
            Definition::FrameTrack(set, None) => _ = catalog.frame_tracks.remove(&set),
            Definition::Image(image) => _ = catalog.images.insert(image),
            // A damaged file is read through, and then each definition comes twice.
            Definition::Crash(crash) if !catalog.crashes.contains(&crash) => catalog.crashes.push(crash),
            Definition::Crash(_) | Definition::Anomaly(_) | Definition::OpenLocks(_) => {}
        }
    }
}

/// The definitions that make a catalog.
pub fn definitions_of(catalog: &Catalog) -> impl Iterator<Item = Definition> {
    fn all<'a, Id, T: Clone + 'a>(
        entries: impl Iterator<Item = (Id, &'a T)>,
        define: fn(Id, T) -> Definition,
    ) -> impl Iterator<Item = Definition> {
        entries.map(move |(id, value)| define(id, value.clone()))
    }
    itertools::chain!(
        all(catalog.sites.iter(), Definition::Site),
        all(catalog.tracks.iter(), Definition::Track),
        all(catalog.names.iter(), Definition::Name),
        all(catalog.plots.iter(), Definition::Plot),
        all(catalog.frame_sets.iter(), Definition::FrameSet),
        all(catalog.locks.iter(), Definition::Lock),
        all(catalog.pools.iter(), Definition::Pool),
        all(catalog.code.iter(), Definition::Code),
        all(catalog.stacks.iter(), Definition::Stack),
        all(catalog.processes.iter(), |pid, name| Definition::Process(*pid, name)),
        all(catalog.properties.iter(), |key, value| Definition::Property(key.clone(), value)),
        all(catalog.os_threads.iter(), |tid, thread| Definition::OsThread(*tid, thread)),
        all(catalog.cpus.iter(), |cpu, place| Definition::Cpu(*cpu, place)),
        all(catalog.parameters.iter(), |key, parameter| Definition::Parameter(*key, parameter)),
        all(catalog.labels.iter(), |&(pid, address, time), name| Definition::Label { pid, address, time, name }),
        all(catalog.frame_tracks.iter(), |set, track| Definition::FrameTrack(*set, Some(track))),
        catalog.images.iter().cloned().map(Definition::Image),
        catalog.crashes.iter().cloned().map(Definition::Crash),
        catalog.origin_unix_ns.map(Definition::Origin),
        catalog.ending.clone().map(Definition::Ending),
    )
}

/// Writes encoded definitions. A checkpoint's copy links to the copy before it.
pub fn write_block(blocks: &mut BlockWriter, previous: Option<BlockRef>, definitions: &[u8]) -> BlockRef {
    blocks.append(Kind::DEFINITIONS, |out| {
        out.put_value(&previous);
        put_plane(out, definitions, Packing::Matches);
    })
}

/// The link and the encoded definitions of a block.
pub fn read_block(payload: &[u8]) -> Decoded<(Option<BlockRef>, Vec<u8>)> {
    let mut payload = Cursor(payload);
    let previous = payload.value()?;
    Ok((previous, Planes::default().unpack(payload)?.get(0).to_vec()))
}

pub fn decode(plane: &[u8]) -> impl Iterator<Item = Definition> {
    let mut cursor = Cursor(plane);
    std::iter::from_fn(move || cursor.bytes().ok()).filter_map(|bytes| postcard::from_bytes(bytes).ok())
}
