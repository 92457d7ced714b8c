use std::time::UNIX_EPOCH;

use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Ending, Sink};
use kymo_ring::stream::Item;
use kymo_ring::{Fate, Owner};
use rustc_hash::FxHashMap;

use super::member::Member;

/// Beyond this many, the one that has been silent longest is taken to have been killed.
const MOST_MEMBERS: usize = 1024;
const MOST_MACHINES: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Machine {
    /// It goes above the bits of each pid, so that two machines' processes stay apart.
    number: u64,
    /// The trace's time 0, on its OS's clock.
    origin_ns: u64,
}

/// The processes of one trace, on one clock. Each is known by a key of the caller's choice.
#[derive(Default)]
pub struct Family {
    source: &'static str,
    /// Each with the count of items at its latest.
    members: FxHashMap<u64, (Member, u64)>,
    machines: FxHashMap<u64, Machine>,
    /// The recorder's machine, and time 0 on its clock.
    recorder: Option<(u64, u64)>,
    origin_unix_ns: Option<i64>,
    items: u64,
    skipped_words: u64,
    /// The first process's key, and how it ended.
    first: Option<(u64, Option<Ending>)>,
    /// Its machine and ring. It gets a new key if its socket breaks and it comes back.
    first_ring: Option<(u64, u64)>,
    unfinished: u64,
}

impl Family {
    /// For a file. Time 0 is when its first process began to record.
    pub fn stored(source: &'static str) -> Family {
        Family { source, ..Family::default() }
    }

    /// For the peers of a recorder on this machine, whose time 0 is given on the OS's clock and on the calendar.
    /// Another machine's clock is set by when its first hello arrives.
    pub fn live(origin_ns: u64, origin_unix_ns: i64) -> Family {
        let recorder = Some((kymo_ring::os::machine(), origin_ns));
        Family { recorder, origin_unix_ns: Some(origin_unix_ns), ..Family::stored("kymo socket") }
    }

    /// Decodes an item of one process.
    pub fn take(&mut self, key: u64, item: Item<'_>, sink: &mut impl Sink) {
        self.items += 1;
        match (self.members.get_mut(&key), item) {
            (Some((member, heard)), item) => {
                *heard = self.items;
                member.take(item, &mut self.skipped_words, sink);
                if matches!(item, Item::Fate(Fate::Exited(_))) {
                    self.close(key, sink);
                }
            }
            (None, Item::Hello(owner, sent_ns)) => self.admit(key, owner, sent_ns, sink),
            (None, Item::Batch(_)) => {
                sink.anomaly(AnomalyKind::LostEvents, "chunks of a process whose start is missing", 1, None)
            }
            (None, _) => {}
        }
    }

    fn admit(&mut self, key: u64, owner: Owner, sent_ns: u64, sink: &mut impl Sink) {
        if self.members.len() >= MOST_MEMBERS
            && let Some((&silent, _)) = self.members.iter().min_by_key(|(_, (_, heard))| heard)
        {
            self.close(silent, sink);
        }
        if self.machines.len() >= MOST_MACHINES {
            return sink.anomaly(AnomalyKind::ProcessNotRecorded, "there were too many machines", 1, None);
        }
        let origin_unix_ns = *self.origin_unix_ns.get_or_insert(owner.unix_ns);
        let origin_ns = match self.recorder {
            Some((machine, origin_ns)) if machine == owner.machine => origin_ns,
            Some(_) => {
                let now = UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64);
                sent_ns.wrapping_add_signed(origin_unix_ns.wrapping_sub(now))
            }
            None => owner.started.ns.wrapping_add_signed(origin_unix_ns.wrapping_sub(owner.unix_ns)),
        };
        let (number, ring) = (self.machines.len() as u64, (owner.machine, owner.id()));
        let machine = *self.machines.entry(owner.machine).or_insert(Machine { number, origin_ns });
        let owner = Owner { pid: u64::from(owner.pid as u32) | machine.number << 32, ..owner };
        let owns_threads = !self.members.values().any(|(other, _)| other.owns_threads_of(owner.pid));
        sink.origin(origin_unix_ns);
        sink.property("source", self.source);
        let mut member = Member::new(owner, machine.origin_ns, owns_threads, sink);
        // The paths that a peer or another machine names are not to be taken for this machine's files.
        if self.recorder.is_some() || owner.machine != kymo_ring::os::machine() {
            member.decoder.require_build_ids();
        }
        self.members.insert(key, (member, self.items));
        if *self.first_ring.get_or_insert(ring) == ring {
            self.first = Some((key, None));
        }
    }

    /// Gives a parameter a new value. The result is the key of the process that has it, an entry and its value.
    pub fn set_parameter(
        &mut self,
        parameter: ParameterKey,
        value: i32,
        sink: &mut impl Sink,
    ) -> Option<(u64, u32, u64)> {
        self.members.iter_mut().find_map(|(&key, (member, _))| {
            member.decoder.set_parameter(parameter, value, sink).map(|(entry, value)| (key, entry, value))
        })
    }

    /// States that a process will send no more. Says whether it broke off without telling how it ended.
    pub fn close(&mut self, key: u64, sink: &mut impl Sink) -> bool {
        let Some((member, _)) = self.members.remove(&key) else { return false };
        let ending = member.finish(sink);
        let is_unfinished = ending.is_none();
        self.unfinished += u64::from(is_unfinished);
        if let Some((_, first)) = self.first.as_mut().filter(|(first, _)| *first == key) {
            *first = ending;
        }
        is_unfinished
    }

    /// How the first process ended, if it has said so.
    pub fn ending(&self) -> Option<Ending> {
        self.first.clone()?.1
    }

    /// Closes every process. Gives [`Family::ending`], and how many broke off.
    pub fn finish(mut self, sink: &mut impl Sink) -> (Option<Ending>, u64) {
        for key in self.members.keys().copied().collect::<Vec<_>>() {
            self.close(key, sink);
        }
        (self.ending(), self.unfinished)
    }
}
