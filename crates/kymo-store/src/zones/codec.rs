//! A page of zones as planes.
//!
//! Each zone has a *shape* (how many levels it lies above the deepest that it could have, and its flags), a site, and
//! two lengths that add up to the time between neighbouring begins and ends: its *lead*, from the event before its
//! begin, and its *tail*, from the event before its end. Times come back in one pass backwards and one forwards, with
//! no branch that depends on the shape of the tree.

use std::cell::RefCell;

use kymo_model::{Span, TIME_LIMIT, Time, TrackId, ZoneId};

use super::sites::{Palettes, SiteEncoder};
use super::{RunHead, Zone, ZonePage};
use crate::bytes::{Cursor, Decoded, Malformed, Put, ensure};
use crate::keys::KeySet;
use crate::numbers;
use crate::page::Codec;
use crate::planes::{Packing, Planes, put_plane};
use crate::summary::Tally;

/// In a shape: the count of levels is in the side plane.
const MANY_LEVELS: u16 = 31;
/// One entry for every depth, and one for the children of the deepest.
const LEVELS: usize = u16::MAX as usize + 2;

mod plane {
    pub const RUNS: usize = 0;
    pub const SHAPES: usize = 1;
    pub const SITES: usize = 2;
    pub const SIDE: usize = 3;
    pub const LEADS: usize = 4;
    pub const TAILS: usize = 6;
    pub const NOTE_INDEX: usize = 8;
    pub const NOTES: usize = 9;
}

struct Scratch {
    leads: Vec<u64>,
    tails: Vec<u64>,
    bytes: [Vec<u8>; 4],
    times: Box<[Time; LEVELS]>,
    sums: Box<[(u64, u64); LEVELS]>,
}

fn per_level<T: Clone + Default + std::fmt::Debug>() -> Box<[T; LEVELS]> {
    vec![T::default(); LEVELS].try_into().expect("the length is right")
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        leads: Vec::new(),
        tails: Vec::new(),
        bytes: Default::default(),
        times: per_level(),
        sums: per_level(),
    });
}

/// What a run's zones do not say themselves.
struct RunStart {
    depth: u16,
    time: Time,
    /// For a run of one: the time of its children in other runs.
    hidden_ns: u64,
}

impl ZonePage {
    /// One field of every run, then the next field: like values compress better side by side.
    fn encode_runs(&self) -> Vec<u8> {
        let mut fields: [Vec<u8>; 7] = Default::default();
        let (mut track, mut ordinal, mut time) = (0, 0u64, 0);
        for run in self.runs() {
            let (first, zone) = (run.head.first, run.zones[0]);
            let hidden_ns = if run.zones.len() == 1 { zone.duration().wrapping_sub(zone.self_ns) } else { 0 };
            fields[0].put_int(i64::from(first.track.0) - track);
            fields[1].put_int(first.ordinal.wrapping_sub(ordinal) as i64);
            fields[2].put_uint(run.head.parent.map_or(0, |parent| first.ordinal.wrapping_sub(parent)));
            fields[3].put_uint(run.zones.len() as u64);
            fields[4].put_uint(zone.depth.into());
            fields[5].put_int(zone.start - time);
            fields[6].put_uint(hidden_ns);
            (track, ordinal, time) = (first.track.0.into(), run.id(run.zones.len()).ordinal, zone.start);
        }
        let mut plane = Vec::new();
        fields.iter().for_each(|field| plane.put_bytes(field));
        plane
    }

    fn decode_runs(&mut self, mut plane: Cursor<'_>, rows: usize) -> Decoded<Vec<RunStart>> {
        let mut fields = [Cursor::default(); 7];
        for field in &mut fields {
            *field = Cursor(plane.bytes()?);
        }
        let mut starts = Vec::new();
        let (mut track, mut ordinal, mut time, mut end) = (0u32, 0u64, 0 as Time, 0usize);
        while !fields[0].is_empty() {
            track = track.wrapping_add(fields[0].int()? as u32);
            ordinal = ordinal.wrapping_add(fields[1].int()? as u64);
            let parent = Some(fields[2].uint()?).filter(|&back| back > 0).map(|back| ordinal.wrapping_sub(back));
            let len: usize = fields[3].small()?;
            ensure((1..=rows - end).contains(&len))?;
            end += len;
            time = time.wrapping_add(fields[5].int()?);
            self.runs.push((RunHead { first: ZoneId { track: TrackId(track), ordinal }, parent }, end));
            starts.push(RunStart { depth: fields[4].small()?, time, hidden_ns: fields[6].uint()? });
            ordinal = ordinal.wrapping_add(len as u64);
        }
        ensure(end == rows).map(|()| starts)
    }

    fn encode_notes(&self, out: &mut Vec<u8>, index_plane: &mut Vec<u8>, bytes: &mut Vec<u8>) {
        index_plane.clear();
        bytes.clear();
        let mut next = 0;
        for (index, at) in &self.notes {
            index_plane.put_uint((index - next) as u64);
            index_plane.put_uint(at.len() as u64);
            bytes.extend_from_slice(&self.note_bytes[at.clone()]);
            next = index + 1;
        }
        put_plane(out, index_plane, Packing::Matches);
        put_plane(out, bytes, Packing::Matches);
    }

    fn decode_notes(&mut self, mut index_plane: Cursor<'_>, bytes: &[u8]) -> Decoded<()> {
        let (mut next, mut start) = (0, 0);
        while !index_plane.is_empty() {
            let (skipped, len): (usize, usize) = (index_plane.small()?, index_plane.small()?);
            ensure(skipped < self.zones.len() - next && len <= bytes.len() - start)?;
            self.notes.push((next + skipped, start..start + len));
            (next, start) = (next + skipped + 1, start + len);
        }
        self.note_bytes.extend_from_slice(bytes);
        Ok(())
    }
}

/// Fills in one run's leads and tails. `times[d]` is the latest event seen so far among the zones of depth `d`.
fn split_times(zones: &[Zone], leads: &mut [u64], tails: &mut [u64], times: &mut [Time; LEVELS]) {
    times[usize::from(zones[0].depth)] = zones[0].start;
    let mut deepest = 0;
    for (zone, lead) in zones.iter().zip(leads) {
        let depth = usize::from(zone.depth);
        *lead = zone.start.wrapping_sub(times[depth]) as u64;
        (times[depth], times[depth + 1]) = (zone.end, zone.start);
        deepest = deepest.max(depth);
    }
    times[usize::from(zones[0].depth)..deepest + 2].fill(Time::MIN);
    for (zone, tail) in zones.iter().zip(tails).rev() {
        let depth = usize::from(zone.depth);
        *tail = zone.end.wrapping_sub(times[depth + 1].max(zone.start)) as u64;
        (times[depth], times[depth + 1]) = (times[depth].max(zone.end), Time::MIN);
    }
}

/// The reverse of [`split_times`]. `sums[d]` is the leads and the durations of the later siblings at depth `d`; it is
/// all zeros before and after.
fn join_times(zones: &mut [Zone], leads: &[u64], tails: &[u64], start: Time, scratch: &mut Levels<'_>) -> Decoded<()> {
    let Levels { times, sums } = scratch;
    let base = usize::from(zones[0].depth);
    for ((zone, &lead), &tail) in zones.iter_mut().zip(leads).zip(tails).rev() {
        let depth = usize::from(zone.depth);
        let (between, within) = std::mem::take(&mut sums[depth + 1]);
        zone.self_ns = tail.wrapping_add(between);
        let duration = zone.self_ns.wrapping_add(within);
        zone.end = duration as Time;
        sums[depth] = (sums[depth].0.wrapping_add(lead), sums[depth].1.wrapping_add(duration));
    }
    sums[base] = (0, 0);
    times[base] = start;
    let mut all_bits = 0;
    for (zone, &lead) in zones.iter_mut().zip(leads) {
        let (depth, duration) = (usize::from(zone.depth), zone.end);
        zone.start = times[depth].wrapping_add(lead as Time);
        zone.end = zone.start.wrapping_add(duration);
        (times[depth], times[depth + 1]) = (zone.end, zone.start);
        all_bits |= duration | zone.start.wrapping_add(TIME_LIMIT) | zone.end.wrapping_add(TIME_LIMIT);
    }
    ensure((0..2 * TIME_LIMIT).contains(&all_bits))
}

struct Levels<'a> {
    times: &'a mut [Time; LEVELS],
    sums: &'a mut [(u64, u64); LEVELS],
}

impl Codec for ZonePage {
    fn measure(&self) -> (Span, u64, KeySet) {
        let spans = self.runs().filter_map(|run| {
            let last = run.zones.iter().rfind(|zone| zone.depth == run.zones[0].depth)?;
            Some(Span::new(run.zones[0].start, last.end))
        });
        (spans.fold(Span::EMPTY, Span::union), self.zones.len() as u64, self.runs().map(|run| run.track()).collect())
    }

    fn encode(&self, out: &mut Vec<u8>) {
        SCRATCH.with_borrow_mut(|Scratch { leads, tails, bytes: [shapes, sites, side, bits], times, .. }| {
            let rows = self.zones.len();
            shapes.resize(rows, 0);
            sites.resize(rows, 0);
            leads.resize(rows, 0);
            tails.resize(rows, 0);
            side.clear();
            let mut site_encoder = SiteEncoder::new();
            for run in self.runs() {
                let at = run.offset;
                let mut deepest = run.zones[0].depth;
                for ((zone, shape), site) in run.zones.iter().zip(&mut shapes[at..]).zip(&mut sites[at..]) {
                    let levels = deepest - zone.depth;
                    if levels >= MANY_LEVELS {
                        side.put_uint(levels.into());
                    }
                    *shape = (levels.min(MANY_LEVELS) as u8) << Zone::FLAG_BITS | zone.flags;
                    *site = site_encoder.encode(zone.site, zone.depth, side);
                    deepest = zone.depth.wrapping_add(1);
                }
                let run_range = at..at + run.zones.len();
                split_times(run.zones, &mut leads[run_range.clone()], &mut tails[run_range], times);
            }
            put_plane(out, &self.encode_runs(), Packing::Matches);
            put_plane(out, shapes, Packing::Entropy);
            put_plane(out, sites, Packing::Entropy);
            put_plane(out, side, Packing::Matches);
            numbers::encode(out, leads, shapes, bits);
            numbers::encode(out, tails, shapes, bits);
            self.encode_notes(out, shapes, side);
        });
    }

    fn decode(&mut self, planes: &Planes, rows: usize) -> Decoded<()> {
        self.runs.clear();
        self.notes.clear();
        self.note_bytes.clear();
        let (shapes, sites) = (planes.get(plane::SHAPES), planes.get(plane::SITES));
        let per_zone = [plane::SHAPES, plane::SITES, plane::LEADS, plane::TAILS];
        ensure(per_zone.iter().all(|&plane| planes.get(plane).len() == rows))?;
        let starts = self.decode_runs(Cursor(planes.get(plane::RUNS)), rows)?;
        self.zones.resize(rows, Zone::default());
        SCRATCH.with_borrow_mut(|Scratch { leads, tails, times, sums, .. }| {
            leads.resize(rows, 0);
            tails.resize(rows, 0);
            numbers::decode(planes.get(plane::LEADS), planes.get(plane::LEADS + 1), leads)?;
            numbers::decode(planes.get(plane::TAILS), planes.get(plane::TAILS + 1), tails)?;
            let (mut palettes, mut side) = (Palettes::new(), Cursor(planes.get(plane::SIDE)));
            let mut at = 0;
            for (start, &(_, end)) in starts.iter().zip(&self.runs) {
                let zones = &mut self.zones[at..end];
                let mut deepest = u32::from(start.depth);
                for ((zone, &shape), &site) in zones.iter_mut().zip(&shapes[at..]).zip(&sites[at..]) {
                    let mut levels = u16::from(shape >> Zone::FLAG_BITS);
                    if levels == MANY_LEVELS {
                        levels = side.small()?;
                    }
                    let depth = u16::try_from(deepest.wrapping_sub(levels.into())).map_err(|_| Malformed)?;
                    ensure(depth >= start.depth)?;
                    (zone.depth, zone.flags) = (depth, shape & ((1 << Zone::FLAG_BITS) - 1));
                    zone.site = palettes.decode(site, depth, &mut side)?;
                    deepest = u32::from(depth) + 1;
                }
                join_times(zones, &leads[at..end], &tails[at..end], start.time, &mut Levels { times, sums })?;
                zones[0].self_ns = zones[0].self_ns.wrapping_sub(start.hidden_ns);
                at = end;
            }
            Ok::<(), Malformed>(())
        })?;
        self.decode_notes(Cursor(planes.get(plane::NOTE_INDEX)), planes.get(plane::NOTES))
    }

    fn clear(&mut self) {
        self.zones.clear();
        self.runs.clear();
        self.notes.clear();
        self.note_bytes.clear();
    }

    fn tally(&self, tally: &mut Tally) {
        self.zones.iter().for_each(|zone| tally.add(zone.site.0, zone));
    }
}
