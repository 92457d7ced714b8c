//! One track's stack of open zones, and the pages that its zones fill.
//!
//! The common begin and end touch only the current run. Anything unusual first *carries* the open zones: the run is
//! closed with place-holders for them, and each is later stored by itself, as a long zone. That one way out serves a
//! full page, a flush, a zone that ends out of order, and one that never ends.

use kymo_model::zone::{MAX_DEPTH, MAX_REACH, MAX_TEXT_BYTES};
use kymo_model::{SiteId, TIME_LIMIT, Time, TrackId, ZoneId, ZoneStatus};
use kymo_store::Writer;
use kymo_store::zones::{RunHead, Zone, ZonePage};

const CHAINS: usize = 256;
/// A place-holder takes a copy of notes up to this size, so that a zone has its label and text while it is open.
const PLACE_HOLDER_NOTE_BYTES: usize = 1024;

struct Open {
    site: SiteId,
    /// Its place in the page, unless it is carried.
    index: u32,
    /// Where its notes start.
    notes_at: u32,
    /// The head of its site's chain before it began.
    chained: u16,
    /// The time of its earlier siblings.
    siblings_ns: u64,
}

struct Carried {
    head: RunHead,
    zone: Zone,
}

pub struct Nesting {
    /// The current run starts at this zone.
    run_start: ZoneId,
    runs: ZonePage,
    long: ZonePage,
    stack: Vec<Open>,
    /// The rest of what is known of the outermost open zones, which are not in the current run.
    carried: Vec<Carried>,
    /// The notes of the open zones, outermost first.
    notes: Vec<u8>,
    /// To tell recursion without searching the stack: by the low bits of a site, one more than the place in the stack
    /// of the innermost such zone that is not itself recursive. [`Open::chained`] leads on to the others.
    chains: Vec<u16>,
    /// The time of the innermost open zone's children so far.
    children_ns: u64,
    /// The depth of the next zone.
    depth: u16,
    /// How many zones the page may hold before [`Nesting::has_room`] says no.
    room: usize,
    pub last_time: Time,
    /// How many open zones were too deep to keep.
    pub dropped_depth: u64,
}

impl Nesting {
    pub fn new(track: TrackId) -> Nesting {
        Nesting {
            run_start: ZoneId { track, ordinal: 0 },
            runs: ZonePage::default(),
            long: ZonePage::default(),
            stack: Vec::new(),
            carried: Vec::new(),
            notes: Vec::new(),
            chains: Vec::new(),
            children_ns: 0,
            depth: 0,
            room: 0,
            last_time: 1 - TIME_LIMIT,
            dropped_depth: 0,
        }
    }

    #[inline]
    pub fn is_in_order(&self, time: Time) -> bool {
        (self.last_time..TIME_LIMIT).contains(&time)
    }

    #[inline]
    pub fn is_too_deep(&self) -> bool {
        usize::from(self.depth) >= MAX_DEPTH
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.runs.zones().len() < self.room
    }

    /// Whether it has had room since it was last [released](Nesting::release).
    pub fn is_active(&self) -> bool {
        self.room > 0
    }

    pub fn buffered_zones(&self) -> usize {
        self.runs.zones().len() + self.long.zones().len()
    }

    #[inline]
    pub fn buffered_note_bytes(&self) -> usize {
        self.runs.note_bytes() + self.long.note_bytes()
    }

    /// Makes room for more zones, up to a page of them, and returns how much it added.
    pub fn grow(&mut self, page_rows: usize) -> usize {
        self.chains.resize(CHAINS, 0);
        let added = self.room.max(64).min(page_rows - self.room);
        self.room += added;
        added
    }

    pub fn zones_begun(&self) -> u64 {
        self.run_start.ordinal + (self.runs.zones().len() - self.runs.open_run_start()) as u64
    }

    /// Enters the zone at `level` of the stack in its chain. Returns the chain's old head, and whether it is recursive.
    #[inline]
    fn chain(&mut self, site: SiteId, level: usize) -> (u16, bool) {
        let head = &mut self.chains[site.0 as usize % CHAINS];
        let old = *head;
        let mut link = old;
        while link != 0 {
            let open = &self.stack[usize::from(link) - 1];
            if open.site == site {
                return (old, true);
            }
            link = open.chained;
        }
        *head = level as u16 + 1;
        (old, false)
    }

    #[inline]
    fn unchain(chains: &mut [u16], open: &Open) {
        chains[open.site.0 as usize % CHAINS] = open.chained;
    }

    /// The time must be in order, and there must be room and depth to spare.
    #[inline(always)]
    pub fn begin(&mut self, time: Time, site: SiteId) {
        let (chained, recursive) = self.chain(site, self.stack.len());
        let (index, notes_at) = (self.runs.zones().len() as u32, self.notes.len() as u32);
        self.stack.push(Open { site, index, notes_at, chained, siblings_ns: std::mem::take(&mut self.children_ns) });
        self.runs.zones_mut().push(Zone::new(time, site, self.depth, recursive));
        self.depth += 1;
        self.last_time = time;
    }

    /// Ends the innermost zone if that is the common case: it is in the current run, it has no notes, it is of `site`
    /// if one is given, and the time is in order.
    #[inline(always)]
    pub fn try_end(&mut self, time: Time, site: Option<SiteId>) -> bool {
        let is_plain = |open: &Open| open.notes_at as usize == self.notes.len() && site.is_none_or(|s| s == open.site);
        let is_common = self.stack.len() > self.carried.len() && self.stack.last().is_some_and(is_plain);
        let is_common = is_common && self.is_in_order(time);
        if is_common {
            self.end_in_run(time);
        }
        is_common
    }

    #[inline(always)]
    fn end_in_run(&mut self, time: Time) {
        let Some(open) = self.stack.pop() else { return };
        let zone = &mut self.runs.zones_mut()[open.index as usize];
        zone.end = time;
        zone.self_ns = zone.duration() - self.children_ns;
        self.children_ns = open.siblings_ns.wrapping_add(zone.duration());
        self.depth -= 1;
        self.last_time = time;
        Nesting::unchain(&mut self.chains, &open);
    }

    pub fn open_count(&self) -> usize {
        self.stack.len()
    }

    pub fn innermost(&self) -> Option<ZoneId> {
        let open = self.stack.last()?;
        Some(self.carried.get(self.stack.len() - 1).map_or_else(|| self.id_in_run(open), |carried| carried.head.first))
    }

    fn id_in_run(&self, open: &Open) -> ZoneId {
        let ordinal = self.run_start.ordinal + (open.index as usize - self.runs.open_run_start()) as u64;
        ZoneId { ordinal, ..self.run_start }
    }

    pub fn is_partial(&self, level: usize) -> bool {
        self.carried.get(level).is_some_and(|carried| carried.zone.status() == ZoneStatus::Partial)
    }

    /// The place in the stack of the innermost zone, or of the innermost that is of `site` or may be.
    #[inline]
    pub fn find(&self, site: Option<SiteId>) -> Option<usize> {
        (self.stack.len().saturating_sub(MAX_REACH)..self.stack.len())
            .rfind(|&level| site.is_none_or(|site| self.stack[level].site == site || self.is_partial(level)))
    }

    #[inline]
    fn notes_of(&self, level: usize) -> std::ops::Range<usize> {
        let end = self.stack.get(level + 1).map_or(self.notes.len(), |inner| inner.notes_at as usize);
        self.stack[level].notes_at as usize..end
    }

    /// Adds the notes that `encode` appends, and returns whether they fitted.
    #[inline]
    pub fn annotate(&mut self, level: usize, encode: impl FnOnce(&mut Vec<u8>)) -> bool {
        let (own, old_len) = (self.notes_of(level), self.notes.len());
        encode(&mut self.notes);
        let added = self.notes.len() - old_len;
        if own.len() + added > MAX_TEXT_BYTES || self.notes.len() > 4 * MAX_TEXT_BYTES {
            self.notes.truncate(old_len);
            return false;
        }
        if level + 1 < self.stack.len() {
            self.notes[own.end..].rotate_right(added);
            self.stack[level + 1..].iter_mut().for_each(|inner| inner.notes_at += added as u32);
        }
        true
    }

    /// Ends any open zone. The time must be in order.
    #[inline]
    pub fn end(&mut self, level: usize, time: Time, site: Option<SiteId>) {
        if level + 1 == self.stack.len() && level >= self.carried.len() {
            let notes = self.notes_of(level);
            self.runs.set_notes(self.stack[level].index as usize, &self.notes[notes.clone()]);
            self.notes.truncate(notes.start);
            self.end_in_run(time);
        } else {
            self.carry();
            self.carried[level].zone.site = site.unwrap_or(self.stack[level].site);
            self.end_carried(level, time);
        }
    }

    fn end_carried(&mut self, level: usize, time: Time) {
        let notes = self.notes_of(level);
        let Carried { head, mut zone } = self.carried.remove(level);
        self.stack[level..].iter().rev().for_each(|open| Nesting::unchain(&mut self.chains, open));
        let open = self.stack.remove(level);
        // A zone that is still open inside this one has been its child so far, and is its parent's from here on.
        let (children_ns, own_until) = match self.stack.get_mut(level) {
            Some(inner) => (&mut inner.siblings_ns, self.carried[level].zone.start),
            None => (&mut self.children_ns, time),
        };
        let own_ns = own_until.abs_diff(zone.start);
        zone.end = time;
        zone.self_ns = own_ns.saturating_sub(*children_ns);
        *children_ns = open.siblings_ns.wrapping_add(own_ns);
        self.long.push_alone(head, zone, &self.notes[notes.clone()]);
        self.notes.drain(notes.clone());
        for level in level..self.stack.len() {
            self.stack[level].notes_at -= notes.len() as u32;
            self.stack[level].chained = self.chain(self.stack[level].site, level).0;
        }
        self.depth = self.carried.last().map_or(0, |innermost| innermost.zone.depth + 1);
        self.last_time = time;
    }

    /// Ends every open zone as unfinished. The time must be in order.
    pub fn abandon_all(&mut self, time: Time) {
        self.carry();
        while let Some(level) = self.carried.len().checked_sub(1) {
            self.carried[level].zone.set_status(ZoneStatus::Unfinished);
            self.end_carried(level, time);
        }
        self.dropped_depth = 0;
    }

    /// Marks every open zone as one whose begin was lost.
    pub fn mark_all_partial(&mut self) {
        self.carry();
        self.carried.iter_mut().for_each(|carried| carried.zone.set_status(ZoneStatus::Partial));
    }

    /// Closes the current run, and carries the zones that are open in it.
    pub fn carry(&mut self) {
        let next_ordinal = self.zones_begun();
        let innermost = |carried: &[Carried]| carried.last().map(|carried| carried.head.first.ordinal);
        let run = RunHead { first: self.run_start, parent: innermost(&self.carried) };
        for level in self.carried.len()..self.stack.len() {
            let (index, first) = (self.stack[level].index as usize, self.id_in_run(&self.stack[level]));
            let zone = &mut self.runs.zones_mut()[index];
            self.carried.push(Carried { head: RunHead { first, parent: innermost(&self.carried) }, zone: *zone });
            zone.end = self.last_time;
            zone.self_ns = zone.duration();
            zone.set_continued();
            let notes = self.notes_of(level);
            if notes.len() <= PLACE_HOLDER_NOTE_BYTES {
                self.runs.set_notes(index, &self.notes[notes]);
            }
        }
        self.runs.close_run(run);
        self.run_start.ordinal = next_ordinal;
    }

    /// Gives the store every zone so far.
    pub fn hand_over(&mut self, writer: &mut Writer) {
        self.carry();
        writer.take_zones(&mut self.runs, &mut self.long);
    }

    /// Frees the memory that a quiet track does not need. Its zones must have been handed over.
    pub fn release(&mut self) {
        (self.runs, self.long, self.room) = (ZonePage::default(), ZonePage::default(), 0);
        if self.stack.is_empty() {
            (self.stack, self.carried, self.notes, self.chains) = Default::default();
        }
    }
}
