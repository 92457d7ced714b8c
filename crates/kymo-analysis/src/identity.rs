//! Whose an OS thread is. Scheduling also names the threads and processes that were not traced.

use kymo_model::{Catalog, Track};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a trace knows of one OS thread id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity<'a> {
    /// Its track's name, or else the OS's for it.
    pub thread: Option<&'a str>,
    /// Its process's id.
    pub pid: Option<u64>,
    /// Its process's name.
    pub process: Option<&'a str>,
    /// Whether its process has tracks.
    pub is_traced: bool,
}

/// Looks up many threads in one catalog.
#[derive(Clone, Debug)]
pub struct Identities<'a> {
    catalog: &'a Catalog,
    tracks: FxHashMap<u64, &'a Track>,
    traced_pids: FxHashSet<u64>,
}

impl<'a> Identities<'a> {
    /// Indexes the catalog's tracks. Where a thread id was reused, the last track wins.
    pub fn new(catalog: &'a Catalog) -> Identities<'a> {
        let tracks = || catalog.tracks.iter().map(|(_, track)| track).filter(|track| track.lane_of.is_none());
        Identities {
            catalog,
            tracks: tracks().filter_map(|track| Some((track.tid?, track))).collect(),
            traced_pids: tracks().map(|track| track.pid).collect(),
        }
    }

    /// What is known of the thread `tid`.
    pub fn of(&self, tid: u64) -> Identity<'a> {
        let (track, os) = (self.tracks.get(&tid).copied(), self.catalog.os_threads.get(&tid));
        let pid = track.map(|track| track.pid).or(os.and_then(|os| os.pid));
        Identity {
            thread: track.map(|track| track.name.as_str()).or(os.and_then(|os| os.name.as_deref())),
            pid,
            process: pid.and_then(|pid| self.catalog.processes.get(&pid)).map(String::as_str),
            is_traced: pid.is_some_and(|pid| self.traced_pids.contains(&pid)),
        }
    }

    /// The name of a process, if several were traced and so must be told apart.
    pub fn telling_process(&self, pid: u64) -> Option<&'a str> {
        self.catalog.processes.get(&pid).filter(|_| self.traced_pids.len() > 1).map(String::as_str)
    }
}
