//! A connection as its recorder sees it: blocks in, queries out.

use kymo_model::{AnomalyKind, Sink};

use super::blocks::{LENGTH_BYTES, Window, first_block};
use super::session::Session;
use super::{Clock, Malformed, Protocol, Welcome};

/// How a connection fits into its trace.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// From the client's counter to the trace's time.
    pub clock: Clock,
    /// The program's pid in the trace.
    pub pid: u64,
    /// [`Finished::frame_marks`] of the program's last connection in this trace, or 0.
    pub earlier_frame_marks: u64,
    /// Whether to ask for source files and machine code.
    pub embed_source: bool,
}

impl Setup {
    /// For a trace of this connection alone, in which time 0 is the program's start.
    pub fn alone(welcome: &Welcome) -> Setup {
        Setup { clock: welcome.clock, pid: welcome.pid, earlier_frame_marks: 0, embed_source: false }
    }
}

/// What a trace takes from another source instead, such as the kernel or another client that reports every core.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeftOut {
    /// Context switches and wake-ups.
    pub switches: bool,
    /// Samples of stacks and of hardware counters.
    pub samples: bool,
}

/// What outlasts a connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    /// The program's crash report, if it sent one.
    pub crash: Option<String>,
    /// How many marks the program's default frame set has in the trace.
    pub frame_marks: u64,
}

/// Turns the bytes that follow a [`Welcome`] into calls on a sink. Give every call the same sink.
///
/// Its memory grows with the distinct sites, names, addresses and threads in the stream, up to a limit, and not with
/// the count of events.
pub struct Decoder {
    window: Window,
    session: Session,
}

impl Decoder {
    /// Begins a connection.
    pub fn new(protocol: &Protocol, welcome: &Welcome, setup: Setup, sink: &mut impl Sink) -> Decoder {
        Decoder { window: Window::new(), session: Session::new(protocol, welcome, setup, sink) }
    }

    /// Decodes the first block of `input`, and says how many bytes that used: 0 if the block is not whole yet.
    ///
    /// An error is also counted as an anomaly. After one, only [`Decoder::finish`] is of use.
    pub fn decode_block(&mut self, input: &[u8], sink: &mut impl Sink) -> Result<usize, Malformed> {
        let used = first_block(input).and_then(|block| {
            let Some(block) = block else { return Ok(0) };
            self.session.decode(self.window.decompress(block)?, sink)?;
            Ok(LENGTH_BYTES + block.len())
        });
        used.inspect_err(|error| sink.anomaly(AnomalyKind::MalformedData, &error.to_string(), 1, None))
    }

    /// Appends the queries that should go to the client now. Answers make room for more.
    pub fn write_queries(&mut self, output: &mut Vec<u8>) {
        self.session.queries.write(output);
    }

    /// Gives a parameter a new value, in the program and in the trace. One that the program lacks is ignored.
    pub fn set_parameter(&mut self, index: u32, value: i32, sink: &mut impl Sink) {
        if !self.session.exiting && self.session.named.set_parameter(index, value, sink) {
            self.session.queries.change_parameter(index, value);
        }
    }

    /// Whether it has passed on any context switch.
    pub fn has_scheduling(&self) -> bool {
        self.session.scheduling.has_switches()
    }

    /// Sets what it drops from now on.
    pub fn leave_out(&mut self, left_out: LeftOut) {
        self.session.left_out = left_out;
    }

    /// The clock that it converts times with.
    pub fn clock_mut(&mut self) -> &mut Clock {
        &mut self.session.tracks.clock
    }

    /// Asks the last questions of a connection. It happens by itself when the program exits.
    pub fn wind_up(&mut self, sink: &mut impl Sink) {
        self.session.wind_up(sink);
    }

    /// Whether the last questions about names have their answers. Symbols may still be missing.
    pub fn has_last_names(&self) -> bool {
        self.session.winding_up && !self.session.queries.awaits_names()
    }

    /// Whether all the last questions have their answers, so that hanging up loses nothing.
    pub fn is_wound_up(&self) -> bool {
        self.has_last_names() && !self.session.queries.awaits_symbols()
    }

    /// Whether the program has said that it is exiting. It then waits for the recorder to hang up.
    pub fn is_exiting(&self) -> bool {
        self.session.exiting
    }

    /// Passes on all that it holds, with placeholders for missing names, and ends the program's tracks.
    pub fn finish(self, sink: &mut impl Sink) -> Finished {
        self.session.finish(sink)
    }
}
