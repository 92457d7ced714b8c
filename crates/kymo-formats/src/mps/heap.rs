//! Plots of the heap and of each pool's share of it, and the blocks that pools give out.

use std::collections::BTreeMap;

use kymo_model::system::MemoryCall;
use kymo_model::{PlotId, PlotStyle, PlotUnit, PoolId, Series, Sink, Time, TrackId};
use rustc_hash::FxHashMap;

use super::PID;
use super::events::Events;
use super::records::Record;

/// A running count of bytes. Its plot is made with its first value.
#[derive(Default)]
struct Gauge {
    plot: Option<PlotId>,
    bytes: u64,
}

impl Gauge {
    fn change(&mut self, name: &str, by: i128, time: Time, sink: &mut impl Sink) {
        let plot = *self.plot.get_or_insert_with(|| {
            let plot = sink.plot(PID, name);
            sink.style_plot(plot, PlotStyle { unit: PlotUnit::Bytes, stepped: true, ..PlotStyle::default() });
            plot
        });
        self.bytes = (i128::from(self.bytes) + by).clamp(0, u64::MAX.into()) as u64;
        sink.plot_point(plot, time, self.bytes as f64);
    }
}

/// One life of a pool. It may take memory before its class is told, and get its label long after.
#[derive(Default)]
struct Pool {
    number: u64,
    name: String,
    size_name: String,
    size: Gauge,
    blocks: Option<PoolId>,
}

impl Pool {
    fn rename(&mut self, stem: &str, sink: &mut impl Sink) {
        self.name = format!("{stem} #{}", self.number);
        self.size_name = format!("pool size: {}", self.name);
        self.size.plot.inspect(|&plot| sink.rename(PID, Series::Plot(plot), &self.size_name));
        self.blocks.inspect(|&blocks| sink.rename(PID, Series::Pool(blocks), &self.name));
    }
}

#[derive(Default)]
pub struct Heap {
    track: TrackId,
    mapped: Gauge,
    in_pools: Gauge,
    in_segments: Gauge,
    pools: FxHashMap<u64, Pool>,
    pool_count: u64,
    /// The pool that has the memory from each address on, as 1.6.1 does not say whose is freed.
    owners: BTreeMap<u64, u64>,
    /// Each one's base and size.
    segments: FxHashMap<u64, (u64, u64)>,
}

impl Heap {
    pub fn new(track: TrackId) -> Heap {
        Heap { track, ..Heap::default() }
    }

    fn pool(&mut self, address: u64, sink: &mut impl Sink) -> &mut Pool {
        self.pools.entry(address).or_insert_with(|| {
            self.pool_count += 1;
            let mut pool = Pool { number: self.pool_count, ..Pool::default() };
            pool.rename("pool", sink);
            pool
        })
    }

    pub fn follow(&mut self, record: &Record<'_>, time: Time, events: &Events, sink: &mut impl Sink) {
        let call = MemoryCall { time, track: self.track, stack: None };
        match record.event.name {
            name @ ("VMMap" | "VMUnmap") => {
                let size = i128::from(record.get("limit").saturating_sub(record.get("base")));
                self.mapped.change("heap: mapped", if name == "VMMap" { size } else { -size }, time, sink);
            }
            "ArenaAlloc" => {
                let (base, size, pool) = (record.get("base"), record.get("size"), record.get("pool"));
                self.disown(base, size);
                self.owners.insert(base, pool);
                self.resize(Some(pool), size.into(), time, sink);
            }
            "ArenaFree" => {
                let (base, size) = (record.get("base"), record.get("size"));
                let owner = self.owner(base);
                self.disown(base, size);
                self.resize(record.find("pool").or(owner), -i128::from(size), time, sink);
            }
            "SegAlloc" | "SegFree" | "SegSplit" | "SegMerge" => {
                let change = self.follow_segment(record);
                change.inspect(|&by| self.in_segments.change("heap: in segments", by, time, sink));
            }
            "PoolInit" => {
                let address = record.get("pool");
                let stem = events.label(address).or(events.label(record.get("poolClass")));
                self.pool(address, sink).rename(stem.unwrap_or("pool"), sink);
            }
            "Label" | "LabelPointer" => {
                let address = record.find("address").unwrap_or_else(|| record.get("pointer"));
                if let Some((pool, label)) = self.pools.get_mut(&address).zip(events.label(address)) {
                    pool.rename(label, sink);
                }
            }
            "PoolFinish" => {
                let blocks = self.pools.remove(&record.get("pool")).and_then(|pool| pool.blocks);
                blocks.inspect(|&blocks| sink.discard(blocks, call));
            }
            "PoolAlloc" => {
                let blocks = self.blocks(record, sink);
                sink.allocate(blocks, record.get("pReturn"), record.get("size"), call);
            }
            "PoolFree" => {
                let blocks = self.blocks(record, sink);
                sink.free(blocks, record.get("old"), call);
            }
            _ => {}
        }
    }

    fn blocks(&mut self, record: &Record<'_>, sink: &mut impl Sink) -> PoolId {
        let pool = self.pool(record.get("pool"), sink);
        *pool.blocks.get_or_insert_with(|| sink.pool(PID, &pool.name))
    }

    fn resize(&mut self, pool: Option<u64>, by: i128, time: Time, sink: &mut impl Sink) {
        self.in_pools.change("heap: in pools", by, time, sink);
        if let Some(pool) = pool.map(|address| self.pool(address, sink)) {
            pool.size.change(&pool.size_name, by, time, sink);
        }
    }

    fn owner(&self, address: u64) -> Option<u64> {
        self.owners.range(..=address).next_back().map(|(_, &pool)| pool)
    }

    /// A free can cover part of an allocation, and what lies after it keeps its owner.
    fn disown(&mut self, base: u64, size: u64) {
        let limit = base.saturating_add(size);
        self.owner(limit).map(|pool| self.owners.insert(limit, pool));
        self.owners.extract_if(base..limit, |_, _| true).for_each(drop);
    }

    /// Gives the change in the segments' total size, if there is one.
    fn follow_segment(&mut self, record: &Record<'_>) -> Option<i128> {
        let [segment, low, high] = ["seg", "segLo", "segHi"].map(|name| record.get(name));
        match record.event.name {
            "SegAlloc" => {
                self.segments.insert(segment, (record.get("base"), record.get("size")));
                return Some(record.get("size").into());
            }
            "SegFree" => return Some(-i128::from(self.segments.remove(&segment)?.1)),
            "SegMerge" => {
                let (_, more) = self.segments.remove(&high)?;
                self.segments.entry(low).and_modify(|(_, size)| *size = size.saturating_add(more));
            }
            // The old segment keeps the low part, whichever of the other two parameters names the new one.
            _ => {
                let (base, size) = self.segments.get_mut(&segment)?;
                let (at, new) = (record.get("at"), if low == segment { high } else { low });
                let rest = size.checked_sub(at.checked_sub(*base)?)?;
                *size -= rest;
                self.segments.insert(new, (at, rest));
            }
        }
        None
    }
}
