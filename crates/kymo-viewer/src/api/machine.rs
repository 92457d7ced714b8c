//! What a trace knows of the machine that it was made on.

use std::collections::BTreeSet;

use kymo_analysis::Overview;
use kymo_model::Catalog;
use kymo_model::system::CpuPlace;
use serde::Serialize;
use ts_rs::TS;

/// A logical CPU that has stays.
#[derive(Serialize, TS)]
pub(super) struct CpuInfo {
    cpu: u32,
    /// Where it sits, in words.
    place: Option<String>,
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

/// In the order of the topology, so that the CPUs of one core are neighbours.
pub(super) fn cpu_infos(catalog: &Catalog, overview: &Overview) -> Vec<CpuInfo> {
    let Topology { packages, dies, .. } = topology(catalog);
    let describe = |[package, die, core]: [u32; 3]| {
        let parts = [("package", package, packages > 1), ("die", die, dies > packages), ("core", core, true)];
        let telling = parts.iter().filter(|(_, _, tells)| *tells).map(|(part, number, _)| format!("{part} {number}"));
        telling.collect::<Vec<_>>().join(" · ")
    };
    let mut cpus: Vec<_> = overview.cpus.iter().map(|it| (catalog.cpus.get(&it.cpu).map(position), it.cpu)).collect();
    cpus.sort_unstable();
    cpus.into_iter().map(|(position, cpu)| CpuInfo { cpu, place: position.map(describe) }).collect()
}

pub(super) fn counter_infos(catalog: &Catalog, overview: &Overview) -> Vec<CounterInfo> {
    overview.counters.iter().map(|it| CounterInfo { id: it.name.0, name: catalog.names[it.name].clone() }).collect()
}
