//! Puts every time on one clock, through snapshots that read several clocks at once.

use std::collections::VecDeque;
use std::ops::Range;

use kymo_model::{TIME_LIMIT, Time};
use rustc_hash::FxHashMap;

use super::wire::{Malformed, Parsed, pick, repeated};

/// What a packet that names no clock is on.
pub(super) const TRACE_CLOCK: u32 = 0;
const REALTIME: u32 = 1;
pub(super) const MONOTONIC: u32 = 3;
pub(super) const MONOTONIC_RAW: u32 = 5;
pub(super) const BOOTTIME: u32 = 6;
/// These ids mean something else in each sequence.
const OWN_CLOCKS: Range<u32> = 64..128;

const MOST_CLOCKS: usize = 1024;
/// Events are written soon after they happen, so a clock keeps only its latest snapshots.
const MOST_SNAPSHOTS: usize = 4096;

#[derive(Clone, Copy)]
struct Reading {
    id: u32,
    ns: i64,
    unit: i64,
    is_incremental: bool,
}

/// A clock of one sequence.
pub(super) struct OwnClock {
    /// Its latest reading.
    reading: Reading,
    /// A shared clock, and how far ahead that is.
    anchor: (u32, i64),
}

struct SharedClock {
    unit: i64,
    /// Each snapshot's reading, and how far ahead the trace's clock was.
    snapshots: VecDeque<(i64, i64)>,
}

#[derive(Default)]
pub(super) struct Clocks {
    /// The first that a snapshot names or that an event is on.
    trace_clock: Option<u32>,
    shared: FxHashMap<u32, SharedClock>,
    /// When the trace's clock read 0, in nanoseconds since the Unix epoch.
    pub origin: Option<i64>,
    /// How many times were on a clock that nothing relates to the trace's.
    pub guessed: u64,
}

impl Clocks {
    /// Whether a clock belongs to one sequence.
    pub fn is_own(id: u32) -> bool {
        OWN_CLOCKS.contains(&id)
    }

    #[inline]
    fn convert(&mut self, id: u32, ns: i64) -> Option<Time> {
        let trace_clock = *self.trace_clock.get_or_insert(if id == TRACE_CLOCK { BOOTTIME } else { id });
        if id == TRACE_CLOCK || id == trace_clock {
            return Some(ns);
        }
        let snapshots = &self.shared.get(&id)?.snapshots;
        let latest = snapshots.partition_point(|&(reading, _)| reading <= ns).saturating_sub(1);
        Some(ns.saturating_add(snapshots.get(latest)?.1))
    }

    /// The time at a reading of a shared clock, in nanoseconds.
    #[inline]
    pub fn time(&mut self, id: u32, ns: i64) -> Time {
        let time = self.convert(id, ns);
        self.guessed += u64::from(time.is_none());
        time.unwrap_or(ns).clamp(-TIME_LIMIT, 2 * TIME_LIMIT)
    }

    /// The time of a packet. On an incremental clock, each is a step from the one before.
    #[inline]
    pub fn packet_time(&mut self, id: u32, timestamp: u64, own: &mut [OwnClock]) -> Time {
        let Some(OwnClock { reading, anchor }) = own.iter_mut().find(|clock| clock.reading.id == id) else {
            let unit = if id < OWN_CLOCKS.end { 1 } else { self.shared.get(&id).map_or(1, |clock| clock.unit) };
            return self.time(id, (timestamp as i64).saturating_mul(unit));
        };
        let base = if reading.is_incremental { reading.ns } else { 0 };
        reading.ns = base.saturating_add((timestamp as i64).saturating_mul(reading.unit));
        self.time(anchor.0, reading.ns.saturating_add(anchor.1))
    }

    fn relate(&mut self, reading: Reading, time: Time) {
        if reading.id == REALTIME {
            self.origin = self.origin.or(reading.ns.checked_sub(time));
        }
        if self.shared.len() < MOST_CLOCKS || self.shared.contains_key(&reading.id) {
            let new = SharedClock { unit: reading.unit, snapshots: VecDeque::new() };
            let snapshots = &mut self.shared.entry(reading.id).or_insert(new).snapshots;
            // Each sequence may write snapshots, so they are not in order.
            let place = snapshots.partition_point(|&(earlier, _)| earlier <= reading.ns);
            snapshots.insert(place, (reading.ns, time.saturating_sub(reading.ns)));
            if snapshots.len() > MOST_SNAPSHOTS {
                snapshots.pop_front();
            }
        }
    }

    pub fn snapshot(&mut self, snapshot: &[u8], own: &mut Vec<OwnClock>) -> Parsed {
        let [primary] = pick(snapshot, [2])?;
        let read = |clock: &[u8]| {
            let [id, timestamp, is_incremental, unit] = pick(clock, [1, 2, 3, 4])?;
            let unit = i64::try_from(unit.value.max(1)).map_err(|_| Malformed)?;
            let ns = (timestamp.value as i64).saturating_mul(unit);
            Ok(Reading { id: id.value as u32, ns, unit, is_incremental: is_incremental.value != 0 })
        };
        let readings = repeated(snapshot, 1).take(MOST_CLOCKS).map(|clock| read(clock.bytes));
        let (of_sequence, shared): (Vec<_>, Vec<_>) =
            readings.collect::<Parsed<Vec<_>>>()?.into_iter().partition(|reading| Clocks::is_own(reading.id));

        let find = |id: u32| shared.iter().find(|reading| reading.id == id);
        let preferred = find(primary.value as u32).or(find(BOOTTIME)).or(shared.first());
        self.trace_clock = self.trace_clock.or(preferred.map(|reading| reading.id));
        let related = shared.iter().find(|reading| self.shared.contains_key(&reading.id));
        let anchor = self.trace_clock.and_then(find).or(related).or(shared.first());
        if let Some(time) = anchor.and_then(|anchor| self.convert(anchor.id, anchor.ns)) {
            shared.iter().for_each(|&reading| self.relate(reading, time));
        }
        for reading in of_sequence {
            own.retain(|clock| clock.reading.id != reading.id);
            let anchor = anchor.map_or((reading.id, 0), |anchor| (anchor.id, anchor.ns.saturating_sub(reading.ns)));
            own.push(OwnClock { reading, anchor });
        }
        Ok(())
    }
}
