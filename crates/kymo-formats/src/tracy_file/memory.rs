//! Pools. A file lists blocks in the order of their allocation, each with its free; the sink takes both by time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kymo_model::system::{MemoryCall, Pool};
use kymo_model::{PoolId, Sink, StackId, Time, TrackId};

use super::body::{Body, Step};
use super::document::Names;
use super::strings::Text;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Free {
    time: Time,
    address: u64,
    track: TrackId,
    stack: Option<StackId>,
}

/// The frees of the blocks that are live, the earliest first.
#[derive(Default)]
struct Frees(BinaryHeap<Reverse<Free>>);

impl Frees {
    #[inline]
    fn pass_on_until(&mut self, limit: Time, pool: PoolId, sink: &mut impl Sink) {
        while let Some(&Reverse(Free { time, address, track, stack })) = self.0.peek()
            && time <= limit
        {
            self.0.pop();
            sink.free(pool, address, MemoryCall { time, track, stack });
        }
    }
}

pub(super) fn read(body: &mut Body, pid: u64, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
    let pools = body.entries("pools")?;
    let _all_allocations = body.u64()?;
    for _ in 0..pools {
        let (name, count) = (body.u64()?, body.events("allocations")?);
        // How many are live, and how many freed.
        body.skip(16)?;
        // Every file has the default pool, used or not.
        if count > 0 {
            let name = if name == 0 { Pool::DEFAULT.to_owned() } else { names.strings.string(Text::Literal(name)) };
            let (pool, mut frees) = (sink.pool(pid, &name), Frees::default());
            let outcome = read_blocks(body, pool, count, &mut frees, names, sink);
            frees.pass_on_until(Time::MAX, pool, sink);
            outcome?;
        }
        // Its range of addresses, its live bytes, and its name again.
        body.skip(32)?;
    }
    Ok(())
}

fn read_blocks(
    body: &mut Body,
    pool: PoolId,
    count: u64,
    frees: &mut Frees,
    names: &mut Names,
    sink: &mut impl Sink,
) -> Step<()> {
    let mut clock = 0;
    for _ in 0..count {
        let mut block = body.record::<42>()?;
        let (address, size) = (block.u64(), block.u64());
        let (stack, free_stack) = (names.stacks.id(block.u24(), sink), block.u24());
        let (time, lifetime) = (block.advance(&mut clock), block.i64());
        let track = names.threads.track_at(block.u16(), sink);
        frees.pass_on_until(time, pool, sink);
        sink.allocate(pool, address, size, MemoryCall { time, track, stack });
        if lifetime >= 0 {
            let (track, stack) = (names.threads.track_at(block.u16(), sink), names.stacks.id(free_stack, sink));
            frees.0.push(Reverse(Free { time: time.wrapping_add(lifetime), address, track, stack }));
        }
    }
    Ok(())
}
