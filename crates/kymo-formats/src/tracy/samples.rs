//! Stack samples. On Windows, a sample's kernel half and then its user half come as two, with one time.

use kymo_model::code::MAX_STACK_DEPTH;
use kymo_model::system::Sample;
use kymo_model::{Sink, Time, TrackId};
use rustc_hash::FxHashMap;

use super::queries::Queries;
use super::stacks::Stacks;

/// A sample without its stack.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub track: TrackId,
    pub time: Time,
    pub blocking: bool,
}

impl Moment {
    /// Passes it on with the latest stack.
    fn deliver(self, stacks: &mut Stacks, queries: &mut Queries, sink: &mut impl Sink) {
        if let Some(stack) = stacks.take(queries, sink) {
            sink.sample(Sample { track: self.track, time: self.time, stack, blocking: self.blocking });
        }
    }
}

pub(super) struct Samples {
    /// Each track's latest sample, which may be a first half, and its addresses. None if samples come whole.
    halves: Option<FxHashMap<TrackId, (Moment, Vec<u8>)>>,
}

impl Samples {
    pub fn new(are_split: bool) -> Samples {
        Samples { halves: are_split.then(FxHashMap::default) }
    }

    /// Takes a sample of the latest stack.
    pub fn add(&mut self, moment: Moment, stacks: &mut Stacks, queries: &mut Queries, sink: &mut impl Sink) {
        let Some(halves) = &mut self.halves else { return moment.deliver(stacks, queries, sink) };
        let mut addresses = std::mem::take(&mut stacks.native);
        addresses.truncate(MAX_STACK_DEPTH * size_of::<u64>());
        let Some((earlier, earlier_addresses)) = halves.remove(&moment.track) else {
            halves.insert(moment.track, (moment, addresses));
            return;
        };
        stacks.native = earlier_addresses;
        if earlier.time == moment.time {
            stacks.native.extend(addresses);
        } else {
            halves.insert(moment.track, (moment, addresses));
        }
        earlier.deliver(stacks, queries, sink);
    }

    /// Passes on the samples that wait for a second half.
    pub fn flush(&mut self, stacks: &mut Stacks, queries: &mut Queries, sink: &mut impl Sink) {
        // A payload may be waiting for its event in the next block.
        let pending = (std::mem::take(&mut stacks.native), std::mem::take(&mut stacks.script));
        for (_, (moment, addresses)) in self.halves.iter_mut().flat_map(FxHashMap::drain) {
            stacks.native = addresses;
            moment.deliver(stacks, queries, sink);
        }
        (stacks.native, stacks.script) = pending;
    }
}
