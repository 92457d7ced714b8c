//! Memory by pool and by origin, the blocks of one origin, and one block.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kymo_analysis::Identities;
use kymo_analysis::resources::memory::{self, Amount, Measure, MemoryReport, Origin, Usage, telling_lines};
use kymo_model::system::{Allocation, MemoryCall};
use kymo_model::{Catalog, PoolId, StackId, TrackId};
use kymo_store::Trace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::trend::{TrendInfo, trend_info};
use super::{share_only, span_or_all};
use crate::api::abridged;
use crate::api::inspect::{brief, track_name};
use crate::api::stack::{StackLine, stack_lines};
use crate::api::status::with_process;
use crate::api::time::{ExactTime, TimeSpan};
use crate::api::work::{Stop, Work};
use crate::session::{Session, revision};

const MOST_ORIGINS: usize = 1000;
/// Only this many of the greatest pools get a chart, which takes a few pages to draw.
const MOST_TRENDS: usize = 12;
const TELLING_LINES: usize = 4;
const FUNCTION_CHARS: usize = 200;

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum MemoryMeasure {
    Live,
    Growth,
    Leaked,
    Allocated,
}

impl From<MemoryMeasure> for Measure {
    fn from(measure: MemoryMeasure) -> Measure {
        match measure {
            MemoryMeasure::Live => Measure::Live,
            MemoryMeasure::Growth => Measure::Growth,
            MemoryMeasure::Leaked => Measure::Leaked,
            MemoryMeasure::Allocated => Measure::Allocated,
        }
    }
}

#[derive(Deserialize, TS)]
pub(super) struct MemoryRequest {
    span: Option<TimeSpan>,
    measure: MemoryMeasure,
    /// Only the origins in this pool.
    pool: Option<u32>,
}

#[derive(Serialize, TS)]
pub(super) struct MemoryReply {
    pools: Vec<PoolRow>,
    /// The greatest 1,000.
    origins: Vec<OriginRow>,
    /// How many origins there are, and the sum of them.
    total: usize,
    sum: BlockSum,
}

#[derive(Serialize, TS)]
struct BlockSum {
    blocks: i64,
    bytes: f64,
}

#[derive(Serialize, TS)]
struct PoolRow {
    id: u32,
    name: String,
    sum: BlockSum,
    /// Of its live bytes.
    trend: Option<TrendInfo>,
}

/// Blocks without a stack go by their track, and the power of two that their sizes round up to.
#[derive(Clone, Copy, Serialize, Deserialize, TS)]
#[serde(untagged)]
enum OriginKey {
    Stack { stack: u32 },
    Unknown { track: u32, power: u8 },
}

#[derive(Serialize, TS)]
struct OriginRow {
    pool: u32,
    key: OriginKey,
    /// The innermost few of the program's own functions, or else the thread.
    names: Vec<String>,
    /// Of the first of those functions.
    file: String,
    line: u32,
    sum: BlockSum,
}

#[derive(Deserialize, TS)]
pub(super) struct BlocksRequest {
    span: Option<TimeSpan>,
    measure: MemoryMeasure,
    pool: u32,
    key: OriginKey,
    /// Whether to list the blocks, which takes reading them all. The stack comes anyway.
    lists: bool,
}

#[derive(Serialize, TS)]
pub(super) struct Blocks {
    /// The largest 200.
    largest: Vec<Block>,
    stack: Vec<StackLine>,
}

#[derive(Serialize, TS)]
struct Block {
    /// In decimal.
    address: String,
    size: u64,
    allocated: BlockCall,
    freed: Option<BlockCall>,
}

#[derive(Serialize, TS)]
struct BlockCall {
    time: ExactTime,
    track: u32,
    thread: String,
}

#[derive(Deserialize, TS)]
pub(super) struct BlockRequest {
    /// In decimal.
    address: String,
    time: ExactTime,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockDetails {
    block: Block,
    pool: String,
    allocated_by: Vec<StackLine>,
    freed_by: Vec<StackLine>,
}

fn block_sum(Amount { blocks, bytes }: Amount) -> BlockSum {
    BlockSum { blocks, bytes: bytes as f64 }
}

fn origin_row(catalog: &Catalog, (pool, origin): (PoolId, Origin), amount: Amount) -> OriginRow {
    let (key, names, first) = match origin {
        Origin::Stack(stack) => {
            let lines: Vec<_> = telling_lines(catalog, stack).take(TELLING_LINES).collect();
            let names = lines.iter().map(|line| abridged(&line.function, FUNCTION_CHARS)).collect();
            (OriginKey::Stack { stack: stack.0 }, names, lines.first().copied())
        }
        Origin::Unknown(track, power) => {
            (OriginKey::Unknown { track: track.0, power }, vec![track_name(catalog, track)], None)
        }
    };
    let (file, line) = first.map(|first| (first.file.clone(), first.line)).unwrap_or_default();
    OriginRow { pool: pool.0, key, names, file, line, sum: block_sum(amount) }
}

fn reply(trace: &Trace, request: &MemoryRequest, report: &MemoryReport) -> MemoryReply {
    let (catalog, measure) = (trace.catalog(), Measure::from(request.measure));
    let mut pools: BTreeMap<_, _> = catalog.pools.iter().map(|(id, _)| (id, Usage::default())).collect();
    let (mut sum, mut origins) = (Usage::default(), Vec::new());
    for (&(pool, origin), usage) in report {
        *pools.entry(pool).or_default() += usage;
        if request.pool.is_none_or(|wanted| wanted == pool.0) && usage.by(measure) != Amount::default() {
            sum += usage;
            origins.push(((pool, origin), usage.by(measure)));
        }
    }
    origins.sort_unstable_by_key(|&(key, amount)| (Reverse(amount.bytes.abs()), key));
    let (mut pools, identities) = (Vec::from_iter(pools), Identities::new(catalog));
    pools.sort_by_key(|(_, usage)| Reverse([measure, Measure::Allocated].map(|it| usage.by(it).bytes.abs())));
    let pool_row = |(rank, (id, usage)): (usize, (PoolId, Usage))| {
        let plot = (rank < MOST_TRENDS || request.pool == Some(id.0)).then(|| memory::plot_of(catalog, id)).flatten();
        PoolRow {
            id: id.0,
            name: brief(&with_process(&identities, catalog.pools[id].pid, &catalog.pools[id].name)),
            sum: block_sum(usage.by(measure)),
            trend: plot.map(|plot| trend_info(trace, plot, span_or_all(request.span))),
        }
    };
    MemoryReply {
        pools: pools.into_iter().enumerate().map(pool_row).collect(),
        origins: origins.iter().take(MOST_ORIGINS).map(|&(key, amount)| origin_row(catalog, key, amount)).collect(),
        total: origins.len(),
        sum: block_sum(sum.by(measure)),
    }
}

pub(super) fn memory(session: &Session, request: MemoryRequest, work: &Work) -> Result<MemoryReply, Stop> {
    let (trace, span) = (&*session.trace(), span_or_all(request.span));
    let progress = |share, report: &MemoryReport| work.report(share, || Some(reply(trace, &request, report)));
    let report = session.resources.memory.try_get((revision(trace), span), || memory::usage(trace, span, progress))?;
    Ok(reply(trace, &request, &report))
}

fn block_info(catalog: &Catalog, block: &Allocation) -> Block {
    let call = |MemoryCall { time, track, .. }| BlockCall {
        time: ExactTime(time),
        track: track.0,
        thread: track_name(catalog, track),
    };
    let (allocated, freed) = (call(block.allocated), block.freed.map(call));
    Block { address: block.address.to_string(), size: block.size, allocated, freed }
}

pub(super) fn blocks(session: &Session, request: BlocksRequest, work: &Work) -> Result<Blocks, Stop> {
    let trace = &*session.trace();
    let (origin, stack) = match request.key {
        OriginKey::Stack { stack } => (Origin::Stack(StackId(stack)), Some(StackId(stack))),
        OriginKey::Unknown { track, power } => (Origin::Unknown(TrackId(track), power), None),
    };
    let reply = |largest| Blocks { largest, stack: stack_lines(trace.catalog(), stack) };
    if !request.lists {
        return Ok(reply(Vec::new()));
    }
    let counted = (span_or_all(request.span), request.measure.into());
    let progress = |share, _: &()| work.report(share, || Some(reply(Vec::new())));
    let largest = memory::largest_blocks(trace, counted, (PoolId(request.pool), origin), progress)?;
    Ok(reply(largest.iter().map(|block| block_info(trace.catalog(), block)).collect()))
}

pub(super) fn block(session: &Session, request: BlockRequest, work: &Work) -> Result<BlockDetails, Stop> {
    let trace = &*session.trace();
    let (catalog, address) = (trace.catalog(), request.address.parse().map_err(|_| "That is not an address.")?);
    let block = memory::block_at(trace, address, request.time.0, share_only(work))?;
    let block = block.ok_or("Nothing was allocated at this address and time.")?;
    Ok(BlockDetails {
        block: block_info(catalog, &block),
        pool: brief(&catalog.pools[block.pool].name),
        allocated_by: stack_lines(catalog, block.allocated.stack),
        freed_by: stack_lines(catalog, block.freed.and_then(|freed| freed.stack)),
    })
}
