//! Events that mean nothing until the text at some address is known: plots, frames, pools, literal messages and the like.
//!
//! Equal text can live at several addresses, so an address cannot stand in for a name. Such events wait in one queue,
//! which keeps a frame's begin and end in order even if they use two copies of its name.

use std::collections::{BTreeMap, VecDeque};

use kymo_model::rows::{Crash, Parameter, ParameterKey, ParameterKind};
use kymo_model::system::{MemoryCall, Pool};
use kymo_model::{
    AnomalyKind, Colour, FrameSetId, Message, PlotId, PlotStyle, PoolId, Series, Severity, Sink, StackId, Time, TrackId,
};
use rustc_hash::FxHashMap;

use super::event::{Fields, FrameEdge};
use super::frames::add_edge;
use super::meaning::{chosen_colour, crash_reason, message_text, plot_unit, power_plot};
use super::queries::Queries;

/// Beyond this many waiting events, they go out under placeholders. A client that is connected to late sends all the
/// allocations and frame marks that it has kept before it answers anything.
const MAX_HELD: usize = 1 << 20;

/// All of a message but its text.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub track: TrackId,
    pub time: Time,
    pub colour: Option<Colour>,
    pub stack: Option<StackId>,
    pub severity: Severity,
    pub source: u8,
}

impl Envelope {
    pub fn deliver(self, text: &[u8], sink: &mut impl Sink) {
        let Envelope { track, time, colour, stack, severity, source } = self;
        sink.message(Message { track, time, severity, colour, stack, text: message_text(source, text) });
    }
}

/// What happens to a pool.
#[derive(Clone, Copy)]
pub(super) enum PoolChange {
    Allocate { address: u64, size: u64 },
    Free { address: u64 },
    Discard,
}

impl PoolChange {
    #[inline(always)]
    fn deliver(self, pool: PoolId, call: MemoryCall, sink: &mut impl Sink) {
        match self {
            PoolChange::Allocate { address, size } => sink.allocate(pool, address, size, call),
            PoolChange::Free { address } => sink.free(pool, address, call),
            PoolChange::Discard => sink.discard(pool, call),
        }
    }
}

/// Reads the fields that follow the name in a plot's configuration.
pub(super) fn plot_style(mut fields: Fields<'_>) -> PlotStyle {
    let unit = plot_unit(fields.u8());
    PlotStyle { unit, stepped: fields.u8() != 0, hollow: fields.u8() == 0, colour: chosen_colour(fields.u32()) }
}

/// Reads a parameter's declaration, and gives the address of its name too.
pub(super) fn parameter(mut fields: Fields<'_>) -> (u64, Use) {
    let (index, name) = (fields.u32(), fields.u64());
    let kind = match fields.u8() {
        1 => ParameterKind::Switch,
        2 => ParameterKind::Trigger,
        _ => ParameterKind::Integer,
    };
    (name, Use::Parameter { index, kind, value: fields.i32() })
}

/// What a text is needed for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    PlotPoint(Time, f64),
    PlotStyle(PlotStyle),
    Power(Time, f64),
    Frame(FrameEdge, Time),
    Message(Envelope),
    Pool(PoolChange, MemoryCall),
    FiberName(TrackId),
    Parameter { index: u32, kind: ParameterKind, value: i32 },
    Crash(TrackId, Time, Option<StackId>),
}

impl Use {
    /// Whether it belongs to a [`Series`], which can still be renamed afterwards.
    fn is_of_series(self) -> bool {
        matches!(self, Use::PlotPoint(..) | Use::PlotStyle(_) | Use::Frame(..) | Use::Pool(..))
    }

    fn subject(self) -> &'static str {
        match self {
            Use::PlotPoint(..) | Use::PlotStyle(_) | Use::Power(..) => "plots",
            Use::Frame(..) => "frames",
            Use::Message(_) => "messages",
            Use::Pool(..) => "pools",
            Use::FiberName(_) => "fibers",
            Use::Parameter { .. } => "parameters",
            Use::Crash(..) => "crash report",
        }
    }
}

#[derive(Default)]
pub(super) struct NamedEvents {
    pid: u64,
    held: VecDeque<(u64, Use)>,
    plots: FxHashMap<u64, PlotId>,
    frame_sets: FxHashMap<u64, FrameSetId>,
    default_pool: Option<PoolId>,
    pools: FxHashMap<u64, PoolId>,
    /// The series that have a placeholder for a name, by its address and their subject, with their count of events.
    unnamed: BTreeMap<(u64, &'static str), (Series, u64)>,
    pub parameters: FxHashMap<u32, Parameter>,
    pub crash: Option<String>,
}

impl NamedEvents {
    pub fn new(pid: u64) -> NamedEvents {
        NamedEvents { pid, ..NamedEvents::default() }
    }

    /// Passes on an event as soon as the text at `address` is known.
    #[inline(never)]
    pub fn add(&mut self, address: u64, event: Use, queries: &mut Queries, sink: &mut impl Sink) {
        if self.held.is_empty() && queries.text(address).is_some() {
            return self.deliver(address, event, true, queries, sink);
        }
        queries.ask_text(address);
        self.held.push_back((address, event));
        self.release(MAX_HELD, queries, sink);
        if self.held.len() >= MAX_HELD {
            self.make_room(queries, sink);
        }
    }

    #[cold]
    fn make_room(&mut self, queries: &Queries, sink: &mut impl Sink) {
        for (address, event) in std::mem::take(&mut self.held) {
            if event.is_of_series() {
                self.deliver(address, event, queries.text(address).is_some(), queries, sink);
            } else {
                self.held.push_back((address, event));
            }
        }
        self.release(MAX_HELD / 2, queries, sink);
    }

    /// Changes the pool whose name is at `address`. The default one is at 0, and waits for nothing.
    #[inline(always)]
    pub fn change_pool(
        &mut self,
        address: u64,
        change: PoolChange,
        call: MemoryCall,
        queries: &mut Queries,
        sink: &mut impl Sink,
    ) {
        if address != 0 {
            return self.add(address, Use::Pool(change, call), queries, sink);
        }
        let pool = *self.default_pool.get_or_insert_with(|| sink.pool(self.pid, Pool::DEFAULT));
        change.deliver(pool, call, sink);
    }

    /// Passes on the events whose texts have come.
    pub fn release_known(&mut self, queries: &Queries, sink: &mut impl Sink) {
        let named = self.unnamed.extract_if(.., |&(address, _), _| queries.text(address).is_some());
        named.for_each(|((address, _), (series, _))| {
            sink.rename(self.pid, series, &queries.name_or_placeholder(address))
        });
        self.release(MAX_HELD, queries, sink);
    }

    /// Passes on every event, with placeholders for the texts that never came.
    pub fn release_all(&mut self, queries: &Queries, sink: &mut impl Sink) {
        self.release(0, queries, sink);
        for ((_, subject), (_, count)) in std::mem::take(&mut self.unnamed) {
            sink.anomaly(AnomalyKind::UnresolvedName, subject, count, None);
        }
    }

    /// Notes a parameter's new value, and says whether the program has such a parameter.
    pub fn set_parameter(&mut self, index: u32, value: i32, sink: &mut impl Sink) -> bool {
        let Some(parameter) = self.parameters.get_mut(&index) else { return false };
        parameter.value = value;
        sink.parameter(ParameterKey { pid: self.pid, index }, parameter.clone());
        true
    }

    fn release(&mut self, most_to_keep: usize, queries: &Queries, sink: &mut impl Sink) {
        while let Some(&(address, event)) = self.held.front() {
            let known = queries.text(address).is_some();
            if !known && self.held.len() <= most_to_keep {
                return;
            }
            self.held.pop_front();
            self.deliver(address, event, known, queries, sink);
        }
    }

    fn deliver(&mut self, address: u64, event: Use, known: bool, queries: &Queries, sink: &mut impl Sink) {
        let name = || queries.name_or_placeholder(address);
        match event {
            Use::PlotPoint(time, value) => {
                let plot = self.plot(address, queries, sink);
                sink.plot_point(plot, time, value);
            }
            Use::PlotStyle(style) => {
                let plot = self.plot(address, queries, sink);
                sink.style_plot(plot, style);
            }
            Use::Power(time, watts) => {
                let plot = *self.plots.entry(address).or_insert_with(|| power_plot(self.pid, &name(), sink));
                sink.plot_point(plot, time, watts);
            }
            Use::Frame(edge, time) => {
                let set = *self.frame_sets.entry(address).or_insert_with(|| sink.frame_set(self.pid, &name()));
                add_edge(set, edge, time, sink);
            }
            Use::Message(envelope) => envelope.deliver(&queries.text_or_placeholder(address), sink),
            Use::Pool(change, call) => {
                let pool = *self.pools.entry(address).or_insert_with(|| sink.pool(self.pid, &name()));
                change.deliver(pool, call, sink);
            }
            Use::FiberName(track) => sink.name_track(track, &name()),
            Use::Parameter { index, kind, value } => {
                self.parameters.insert(index, Parameter { name: name(), kind, value });
                self.set_parameter(index, value, sink);
            }
            Use::Crash(track, time, stack) => {
                let reason = self.crash.insert(crash_reason(&queries.text_or_placeholder(address))).clone();
                sink.crash(Crash { track, time, reason, stack });
            }
        }
        if !known {
            self.count_unnamed(address, event, sink);
        }
    }

    fn count_unnamed(&mut self, address: u64, event: Use, sink: &mut impl Sink) {
        let series = match event {
            Use::PlotPoint(..) | Use::PlotStyle(_) => Series::Plot(self.plots[&address]),
            Use::Frame(..) => Series::FrameSet(self.frame_sets[&address]),
            Use::Pool(..) => Series::Pool(self.pools[&address]),
            _ => return sink.anomaly(AnomalyKind::UnresolvedName, event.subject(), 1, None),
        };
        self.unnamed.entry((address, event.subject())).or_insert((series, 0)).1 += 1;
    }

    fn plot(&mut self, address: u64, queries: &Queries, sink: &mut impl Sink) -> PlotId {
        *self.plots.entry(address).or_insert_with(|| sink.plot(self.pid, &queries.name_or_placeholder(address)))
    }
}
