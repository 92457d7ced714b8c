//! The phase letters of Chrome's events, which JSON and Perfetto's legacy events both have.

use kymo_model::event::FlowStep;

use super::Binding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Complete,
    Begin,
    End,
    Instant,
    Sample,
    /// Async events of the old kind do not nest, so their name is part of their id.
    Span {
        edge: Edge,
        nests: bool,
    },
    Flow(FlowStep),
    Counter,
    Metadata,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Begin,
    Instant,
    End,
}

impl Phase {
    #[inline(always)]
    pub fn of(letter: u8) -> Option<Phase> {
        Some(match letter {
            b'X' => Phase::Complete,
            b'B' => Phase::Begin,
            b'E' => Phase::End,
            b'i' | b'I' | b'R' => Phase::Instant,
            b'P' => Phase::Sample,
            b'b' | b'S' => Phase::Span { edge: Edge::Begin, nests: letter == b'b' },
            b'n' | b'T' | b'p' => Phase::Span { edge: Edge::Instant, nests: letter == b'n' },
            b'e' | b'F' => Phase::Span { edge: Edge::End, nests: letter == b'e' },
            b's' => Phase::Flow(FlowStep::Begin),
            b't' => Phase::Flow(FlowStep::Step),
            b'f' => Phase::Flow(FlowStep::Branch),
            b'C' => Phase::Counter,
            b'M' => Phase::Metadata,
            _ => return None,
        })
    }
}

/// Which zone a flow event belongs to. Only an end can say that it `encloses`.
pub fn binding(step: FlowStep, encloses: bool) -> Binding {
    if step == FlowStep::Branch && !encloses { Binding::Next } else { Binding::Enclosing }
}

/// Where a slice that has a `bind_id` stands in its flow.
pub fn bound_step(flows_in: bool, flows_out: bool) -> Option<FlowStep> {
    match (flows_in, flows_out) {
        (false, false) => None,
        (false, true) => Some(FlowStep::Begin),
        (true, true) => Some(FlowStep::Step),
        (true, false) => Some(FlowStep::Branch),
    }
}
