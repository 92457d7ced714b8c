//! What a trace knows of the machine that it was made on.

use std::collections::{BTreeMap, BTreeSet};

use kymo_analysis::Overview;
use kymo_model::system::CpuPlace;
use kymo_model::{Catalog, Track, TrackKind};
use serde::Serialize;
use ts_rs::TS;

/// A logical CPU that has stays, or lost them.
#[derive(Serialize, TS)]
pub(super) struct CpuInfo {
    cpu: u32,
    /// Where it sits, in words.
    place: Option<String>,
    /// The track that holds its lost stretches.
    gaps: Option<u32>,
}

/// A hardware counter that has samples.
#[derive(Serialize, TS)]
pub(super) struct CounterInfo {
    id: u32,
    name: String,
}

/// How many of each part the machine has. All are 0 if it is not known.
#[derive(Serialize, TS)]
pub(super) struct Topology {
    packages: usize,
    dies: usize,
    cores: usize,
    cpus: usize,
}

fn position(place: &CpuPlace) -> [u32; 3] {
    [place.package, place.die, place.core]
}

pub(super) fn topology(catalog: &Catalog) -> Topology {
    let distinct = |levels: usize| {
        catalog.cpus.values().map(|place| position(place)[..levels].to_vec()).collect::<BTreeSet<_>>().len()
    };
    Topology { packages: distinct(1), dies: distinct(2), cores: distinct(3), cpus: catalog.cpus.len() }
}

/// The CPU whose lost stretches a track holds.
pub(super) fn cpu_of(track: &Track) -> Option<u32> {
    track.name.strip_prefix("CPU ").filter(|_| track.kind == TrackKind::Core)?.parse().ok()
}

/// In the order of the topology, so that the CPUs of one core are neighbours.
pub(super) fn cpu_infos(catalog: &Catalog, overview: &Overview) -> Vec<CpuInfo> {
    let Topology { packages, dies, .. } = topology(catalog);
    let describe = |[package, die, core]: [u32; 3]| {
        let parts = [("package", package, packages > 1), ("die", die, dies > packages), ("core", core, true)];
        let telling = parts.iter().filter(|(_, _, tells)| *tells).map(|(part, number, _)| format!("{part} {number}"));
        telling.collect::<Vec<_>>().join(" · ")
    };
    let gaps: BTreeMap<_, _> = catalog.tracks.iter().filter_map(|(id, track)| Some((cpu_of(track)?, id.0))).collect();
    let numbers = overview.cpus.iter().map(|it| it.cpu).chain(gaps.keys().copied());
    let cpus: BTreeSet<_> = numbers.map(|cpu| (catalog.cpus.get(&cpu).map(position), cpu)).collect();
    let info =
        |(position, cpu): (Option<_>, _)| CpuInfo { cpu, place: position.map(describe), gaps: gaps.get(&cpu).copied() };
    cpus.into_iter().map(info).collect()
}

pub(super) fn counter_infos(catalog: &Catalog, overview: &Overview) -> Vec<CounterInfo> {
    overview.counters.iter().map(|it| CounterInfo { id: it.name.0, name: catalog.names[it.name].clone() }).collect()
}
