//! Where memory was allocated, and what became of it.
//!
//! A block that lived on is stored once while it is live and again when it is freed. The sums add the first row and take
//! the second away, so they need no list of live blocks.

use std::ops::AddAssign;

use kymo_model::code::SourceLine;
use kymo_model::system::Allocation;
use kymo_model::{Catalog, PlotId, PoolId, Span, StackId, Time, TrackId};
use kymo_store::{KeySet, LongAllocation, Selection, Trace};
use rustc_hash::FxHashMap;

use super::scan::{pages, rows_near};
use super::{Greatest, Progress};

/// How many blocks may wait to be seen freed, while the largest are sought.
const MOST_AWAITED: usize = 250_000;

/// Some blocks. It is negative for a growth that was a shrinking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// How many there are.
    pub blocks: i64,
    /// The sum of their sizes.
    pub bytes: i128,
}

impl Amount {
    #[inline]
    fn add(&mut self, blocks: i64, size: u64) {
        self.blocks += blocks;
        self.bytes += i128::from(blocks) * i128::from(size);
    }
}

/// Which blocks of a span to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Those that are live at its end.
    Live,
    /// Those that are live at its end, less those that were live before its start.
    Growth,
    /// Those that were allocated in it and never freed.
    Leaked,
    /// Those that were allocated in it.
    Allocated,
}

impl Measure {
    const ALL: [Measure; 4] = [Measure::Live, Measure::Growth, Measure::Leaked, Measure::Allocated];

    /// How a block counts: 1, 0 or -1.
    #[inline]
    fn weight(self, span: Span, allocated: Time, freed: Option<Time>) -> i64 {
        let is_live = |time: Time| i64::from(allocated <= time && freed.is_none_or(|freed| freed > time));
        match self {
            Measure::Live => is_live(span.end),
            Measure::Growth => is_live(span.end) - is_live(span.start - 1),
            Measure::Leaked => i64::from(span.contains(allocated) && freed.is_none()),
            Measure::Allocated => i64::from(span.contains(allocated)),
        }
    }

    #[inline]
    fn weight_of(self, span: Span, block: &Allocation) -> i64 {
        self.weight(span, block.allocated.time, block.freed.map(|freed| freed.time))
    }
}

/// Some blocks, by each [`Measure`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage([Amount; 4]);

impl Usage {
    /// Those that a measure counts.
    pub fn by(&self, measure: Measure) -> Amount {
        self.0[measure as usize]
    }
}

impl AddAssign<&Usage> for Usage {
    fn add_assign(&mut self, more: &Usage) {
        for (sum, more) in self.0.iter_mut().zip(more.0) {
            *sum = Amount { blocks: sum.blocks + more.blocks, bytes: sum.bytes + more.bytes };
        }
    }
}

/// What blocks are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The stack that allocated them.
    Stack(StackId),
    /// For those without one: the track that allocated them, and the power of two that their sizes round up to.
    Unknown(TrackId, u8),
}

impl Origin {
    /// The group of a block.
    #[inline]
    pub fn of(block: &Allocation) -> Origin {
        let power = (u64::BITS - block.size.saturating_sub(1).leading_zeros()) as u8;
        block.allocated.stack.map_or(Origin::Unknown(block.allocated.track, power), Origin::Stack)
    }
}

/// The usage of each pool and origin.
pub type MemoryReport = FxHashMap<(PoolId, Origin), Usage>;

/// The rows that tell of `span`, a page at a time, with whether they lived on and the share that is done. Those that
/// did come first, since they hold nearly all that is live.
fn rows_about(
    trace: &Trace,
    Selection { span, keys }: Selection,
) -> impl Iterator<Item = (Vec<Allocation>, bool, f64)> {
    let until_end = Selection { span: Span::new(Span::ALL.start, span.end), keys: keys.clone() };
    let during = Selection { span, keys };
    let (long, short) = (rows_near::<LongAllocation>(trace, &until_end), rows_near::<Allocation>(trace, &during));
    let part = long / (long + short).max(1.0);
    let unwrapped = |rows: Vec<LongAllocation>| rows.into_iter().map(|row| row.0).collect();
    let long = pages(trace, until_end).map(move |(rows, share)| (unwrapped(rows), true, share * part));
    long.chain(pages(trace, during).map(move |(rows, share)| (rows, false, part + share * (1.0 - part))))
}

/// Reads the allocations in `span`, and those before it that lived on.
pub fn usage<E>(trace: &Trace, span: Span, mut progress: impl Progress<MemoryReport, E>) -> Result<MemoryReport, E> {
    let mut report = MemoryReport::default();
    for (blocks, lived_on, share) in rows_about(trace, Selection::during(span)) {
        for block in &blocks {
            let usage = report.entry((block.pool, Origin::of(block))).or_default();
            let was_counted = i64::from(lived_on && block.freed.is_some());
            for (amount, measure) in usage.0.iter_mut().zip(Measure::ALL) {
                let as_live = measure.weight(span, block.allocated.time, None);
                amount.add(measure.weight_of(span, block) - was_counted * as_live, block.size);
            }
        }
        progress(share, &report)?;
    }
    Ok(report)
}

/// The largest blocks of one origin that a measure counts. If very many were live at once, those that came
/// later and were never freed are passed over.
pub fn largest_blocks<E>(
    trace: &Trace,
    (span, measure): (Span, Measure),
    (pool, origin): (PoolId, Origin),
    mut progress: impl Progress<(), E>,
) -> Result<Greatest<Allocation, 200>, E> {
    let (mut largest, mut live) = (Greatest::default(), FxHashMap::default());
    for (blocks, lived_on, share) in rows_about(trace, Selection::of(pool, span)) {
        for block in blocks.into_iter().filter(|block| Origin::of(block) == origin) {
            let (key, counts) = ((block.allocated.time, block.address), measure.weight_of(span, &block) != 0);
            if block.freed.is_none() {
                live.extend((counts && live.len() < MOST_AWAITED).then_some((key, block)));
                continue;
            }
            if lived_on {
                live.remove(&key);
            }
            if counts {
                largest.offer(block.size, block);
            }
        }
        progress(share, &())?;
    }
    let mut live: Vec<_> = live.into_iter().collect();
    live.sort_unstable_by_key(|&(key, _)| key);
    live.into_iter().for_each(|(_, block)| largest.offer(block.size, block));
    Ok(largest)
}

/// The block that was allocated at an address and a time, with its free if it has one.
pub fn block_at<E>(
    trace: &Trace,
    address: u64,
    time: Time,
    mut progress: impl Progress<(), E>,
) -> Result<Option<Allocation>, E> {
    let selection = Selection { span: Span::at(time), keys: KeySet::all() };
    let long = pages::<LongAllocation>(trace, selection.clone());
    let long = long.map(|(rows, share)| (rows.into_iter().map(|row| row.0).collect(), share));
    let mut found = None;
    for (blocks, share) in pages::<Allocation>(trace, selection).map(|(rows, _)| (rows, 0.0)).chain(long) {
        let alike = blocks.into_iter().filter(|block| (block.address, block.allocated.time) == (address, time));
        found = alike.chain(found).max_by_key(|block| block.freed.is_some());
        if found.is_some_and(|block| block.freed.is_some()) {
            break;
        }
        progress(share, &())?;
    }
    Ok(found)
}

/// The plot of a pool's live bytes.
pub fn plot_of(catalog: &Catalog, pool: PoolId) -> Option<PlotId> {
    let pool = &catalog.pools[pool];
    let mut own = catalog.plots.iter().filter(|(_, plot)| plot.pid == pool.pid);
    own.find(|(_, plot)| plot.name.strip_prefix("memory: ") == Some(&pool.name)).map(|(id, _)| id)
}

/// Whether a line is part of an allocator, a standard library or a profiler, and so says little of who wanted memory.
fn is_plumbing(line: &SourceLine) -> bool {
    const PREFIXES: [&str; 11] = [
        "alloc::",
        "core::",
        "std::",
        "hashbrown::",
        "kymo::memory::",
        "tracy::",
        "__rust",
        "__gnu_cxx::",
        "___tracy",
        "operator new",
        "__libc_start",
    ];
    const NAMES: [&str; 7] = ["malloc", "calloc", "realloc", "_start", "call_init", "start_thread", "clone3"];
    const CLIENT: &str = concat!("/kymo-", env!("CARGO_PKG_VERSION"), "/src/");
    const FOLDERS: [&str; 5] = ["/rustc/", "/rustlib/src/", "/include/c++/", "/kymo/src/", CLIENT];
    let function = line.function.trim_start_matches('<');
    PREFIXES.iter().any(|prefix| function.starts_with(prefix))
        || NAMES.contains(&function)
        || function.contains(" as alloc::")
        || line.file.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("Tracy"))
        || FOLDERS.iter().any(|folder| line.file.contains(folder))
}

/// The lines of a stack that tell who wanted the memory, innermost first: the program's own, or else all.
pub fn telling_lines(catalog: &Catalog, stack: StackId) -> impl Iterator<Item = &SourceLine> {
    let lines = move || catalog.stack(stack).flat_map(|code| &code.lines).filter(|line| !line.function.is_empty());
    let has_own = lines().any(|line| !is_plumbing(line));
    lines().filter(move |line| !(has_own && is_plumbing(line)))
}
