//! Finds slow zones and frames by reading the ring, so that the threads which write it do nothing for a trigger.

use std::collections::BTreeMap;
use std::time::Duration;

use kymo_ring::clock::{Clock, Reading};
use kymo_ring::site::{Description, TABLE_WORDS, Table};
use kymo_ring::word::{self, Edge, FIRST_INLINE_SITE, Kind, Record};
use kymo_ring::{Batch, Owner, Reader, Ring};

use super::config::{Limit, Subject};

/// The most threads, and open zones of one, that are followed. More come only from lost exits and ends.
const MOST_FOLLOWED: usize = 1 << 12;

#[derive(Default)]
struct Thread {
    position: u64,
    /// The site, first ticks and limit of each open zone that has a limit.
    open: Vec<(u32, u64, Duration)>,
    /// The description of its latest inline site.
    inline_site: Vec<u8>,
}

pub struct Watch<'a> {
    reader: Reader,
    threads: BTreeMap<u64, Thread>,
    /// The counter's rate is measured from here. None for the OS's clock.
    anchor: Option<Reading>,
    judge: Judge<'a>,
}

struct Judge<'a> {
    limits: &'a [Limit],
    ns_per_tick: f64,
    /// For each static site: 0 if it has not been seen, 1 if it has no limit, and otherwise 2. Zeros take no memory.
    sites: Vec<u8>,
    site_limits: BTreeMap<u32, Duration>,
    /// For each limit, when the current frame of its set began.
    frame_starts: Vec<Option<u64>>,
    bytes: Vec<u8>,
    found: Option<String>,
}

impl Watch<'_> {
    pub fn new(limits: &[Limit], owner: Owner) -> Watch<'_> {
        let (sites, frame_starts) = (vec![0; TABLE_WORDS], vec![None; limits.len()]);
        let (site_limits, bytes, found) = Default::default();
        Watch {
            reader: Reader::peeking(),
            threads: BTreeMap::new(),
            anchor: (owner.clock == Clock::Counter).then_some(owner.started),
            judge: Judge { limits, ns_per_tick: 1.0, sites, site_limits, frame_starts, bytes, found },
        }
    }

    /// Reads what is new, and describes the first thing in it that took too long.
    pub fn look(&mut self, ring: &Ring) -> Option<String> {
        // Measured afresh each time, since the two clocks part during a suspend.
        if let (Some(anchor), now) = (&mut self.anchor, Reading::now())
            && let ns @ 1_000_000.. = now.ns.saturating_sub(anchor.ns)
        {
            self.judge.ns_per_tick = ns as f64 / now.ticks.wrapping_sub(anchor.ticks).max(1) as f64;
            *anchor = now;
        }
        self.reader.scan(ring);
        while let Some(batch) = self.reader.take(ring) {
            if self.threads.len() > MOST_FOLLOWED {
                self.threads.clear();
            }
            if self.judge.read(self.threads.entry(batch.head.serial).or_default(), batch, ring.sites())
                == Some(Kind::Exit)
            {
                self.threads.remove(&batch.head.serial);
            }
        }
        self.judge.found.take()
    }
}

impl Judge<'_> {
    /// Gives the kind of the batch's last record.
    fn read(&mut self, thread: &mut Thread, batch: Batch<'_>, table: Table<'_>) -> Option<Kind> {
        let (position, mut words, mut last) =
            (batch.head.position.wrapping_add(batch.offset as u64), batch.words, None);
        // Across a loss, any two marks would look like one slow frame.
        if std::mem::replace(&mut thread.position, position.wrapping_add(words.len() as u64)) != position {
            thread.open.clear();
            self.frame_starts.fill(None);
        }
        while let Some(&word) = words.split_off_first() {
            if word::is_record(word) {
                let record = Record::unpack([word, *words.split_off_first()?])?;
                self.record(thread, record, words.split_off(..record.length.div_ceil(8))?);
                last = Some(record.kind);
            } else if let edge = Edge::unpack(word)
                && self.sites.get(edge.site as usize) != Some(&1)
            {
                self.edge(thread, edge, batch.head.base.wrapping_add(edge.ticks), table);
            }
        }
        last
    }

    fn edge(&mut self, thread: &mut Thread, Edge { is_end, site, .. }: Edge, ticks: u64, table: Table<'_>) {
        if !is_end {
            let limit = self.limit_of(site, &thread.inline_site, table).filter(|_| thread.open.len() < MOST_FOLLOWED);
            thread.open.extend(limit.map(|limit| (site, ticks, limit)));
        } else if let Some(index) = thread.open.iter().rposition(|open| open.0 == site)
            && let (_, start, limit) = thread.open.remove(index)
            && let Some(took) = self.if_slow(start, ticks, limit)
        {
            let name =
                table.get(site, &mut self.bytes).map(|entry| String::from_utf8_lossy(Description::of(&entry).name));
            self.found = Some(format!("zone {} took {took:.1?}", name.unwrap_or("named at run time".into())));
        }
    }

    fn limit_of(&mut self, site: u32, inline_site: &[u8], table: Table<'_>) -> Option<Duration> {
        let least = |name: &[u8]| {
            let applies =
                |it: &&Limit| it.subject == Subject::Zone && (it.name.is_empty() || it.name.as_bytes() == name);
            self.limits.iter().filter(applies).map(|limit| limit.longest).min()
        };
        if site >= FIRST_INLINE_SITE {
            return least(Description::parse(inline_site)?.name);
        }
        let seen = self.sites.get_mut(site as usize)?;
        if *seen == 0 {
            let limit = table.get(site, &mut self.bytes).and_then(|entry| least(Description::of(&entry).name));
            self.site_limits.extend(limit.map(|limit| (site, limit)));
            *seen = 1 + u8::from(limit.is_some());
        }
        self.site_limits.get(&site).copied()
    }

    fn record(&mut self, thread: &mut Thread, record: Record, piece: &[u64]) {
        let Record { kind, value: ticks, length, .. } = record;
        if kind == Kind::Site {
            thread.inline_site.truncate(if record.first { 0 } else { u16::MAX.into() });
            word::append_bytes(piece.iter().copied(), length, &mut thread.inline_site);
        }
        if !matches!(kind, Kind::FrameMark | Kind::FrameBegin | Kind::FrameEnd) {
            return;
        }
        for (index, Limit { subject, name, longest }) in self.limits.iter().enumerate() {
            if *subject == Subject::Frame
                && name.len() == length
                && word::from_bytes(name.as_bytes()).eq(piece.iter().copied())
                && let Some(start) =
                    std::mem::replace(&mut self.frame_starts[index], (kind != Kind::FrameEnd).then_some(ticks))
                && let Some(took) = self.if_slow(start, ticks, *longest).filter(|_| kind != Kind::FrameBegin)
            {
                self.found =
                    Some(format!("a frame{}{name} took {took:.1?}", if name.is_empty() { "" } else { " of " }));
            }
        }
    }

    /// How long something took, if that is too long and nothing has been found yet.
    fn if_slow(&self, start: u64, end: u64, limit: Duration) -> Option<Duration> {
        let took = Duration::from_nanos((end.saturating_sub(start) as f64 * self.ns_per_tick) as u64);
        (took > limit && self.found.is_none()).then_some(took)
    }
}
