//! The versions of the protocol, as data. New tags go in the middle, so a version that adds one needs its own table.

use super::event::Family::*;
use super::event::Kind::{self, *};
use super::event::{FrameEdge, Layout, Number, Tail, Width};

/// A version of Tracy's protocol that kymo can decode.
#[derive(Debug)]
pub struct Protocol {
    /// The number in the handshake.
    pub version: u32,
    /// The releases of Tracy that speak it.
    pub release: &'static str,
    /// Indexed by tag.
    pub(super) layouts: &'static [Layout],
}

impl Protocol {
    /// Every one of them, oldest first.
    pub const ALL: &[Protocol] = &[
        Protocol { version: 82, release: "0.14", layouts: SINCE_82 },
        Protocol { version: 83, release: "0.15", layouts: SINCE_82 },
    ];

    /// The protocol with this number, if it is known.
    pub fn find(version: u32) -> Option<&'static Protocol> {
        Protocol::ALL.iter().find(|protocol| protocol.version == version)
    }

    /// The first tag for events of this kind.
    pub(super) fn tag(&self, kind: Kind) -> Option<u8> {
        self.layouts.iter().position(|layout| layout.kind == kind).map(|tag| tag as u8)
    }
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tracy {} (protocol {})", self.release, self.version)
    }
}

const fn fixed(kind: Kind, size: u8) -> Layout {
    tailed(kind, size, Tail::None)
}

const fn tailed(kind: Kind, size: u8, tail: Tail) -> Layout {
    Layout { kind, size, tail }
}

const SINCE_82: &[Layout] = &[
    fixed(ZoneText, 0),
    fixed(ZoneName, 0),
    fixed(Message { literal: false, coloured: false }, 9),
    fixed(Message { literal: false, coloured: true }, 12),
    fixed(Message { literal: false, coloured: false }, 9), // with a stack
    fixed(Message { literal: false, coloured: true }, 12), // with a stack
    fixed(AppInfo, 8),
    fixed(ZoneBeginInline, 8),
    fixed(ZoneBeginInline, 8),     // with a stack
    fixed(Skipped(CallStacks), 0), // of a serial event
    fixed(Skipped(CallStacks), 0), // of a thread's event
    fixed(Skipped(CallStacks), 0), // of a script
    fixed(Skipped(Samples), 12),   // by timer
    fixed(Skipped(Samples), 8),    // by timer
    fixed(Skipped(Samples), 6),    // by timer
    fixed(Skipped(Samples), 12),   // at a context switch
    fixed(Skipped(Samples), 8),    // at a context switch
    fixed(Skipped(Samples), 6),    // at a context switch
    fixed(Skipped(FrameImages), 9),
    fixed(ZoneBegin(Width::I64), 16),
    fixed(ZoneBegin(Width::U32), 12),
    fixed(ZoneBegin(Width::U16), 10),
    fixed(ZoneBegin(Width::I64), 16), // with a stack
    fixed(ZoneBegin(Width::U32), 12), // with a stack
    fixed(ZoneBegin(Width::U16), 10), // with a stack
    fixed(ZoneEnd(Width::I64), 8),
    fixed(ZoneEnd(Width::U32), 4),
    fixed(ZoneEnd(Width::U16), 2),
    fixed(Skipped(Locks), 16),            // wait
    fixed(Skipped(Locks), 16),            // obtain
    fixed(Skipped(Locks), 12),            // release
    fixed(Skipped(Locks), 16),            // shared wait
    fixed(Skipped(Locks), 16),            // shared obtain
    fixed(Skipped(Locks), 16),            // shared release
    fixed(Chatter, 4),                    // a lock's name
    fixed(Skipped(Allocations), 26),      // allocation
    fixed(Skipped(Allocations), 26),      // named allocation
    fixed(Skipped(Allocations), 20),      // free
    fixed(Skipped(Allocations), 20),      // named free
    fixed(Skipped(Allocations), 26),      // allocation with a stack
    fixed(Skipped(Allocations), 26),      // named allocation with a stack
    fixed(Skipped(Allocations), 20),      // free with a stack
    fixed(Skipped(Allocations), 20),      // named free with a stack
    fixed(Skipped(Allocations), 20),      // discard
    fixed(Skipped(Allocations), 20),      // discard with a stack
    fixed(SkippedOnThreadClock(Gpu), 23), // begin
    fixed(SkippedOnThreadClock(Gpu), 23), // begin with a stack
    fixed(SkippedOnThreadClock(Gpu), 15), // inline begin
    fixed(SkippedOnThreadClock(Gpu), 15), // inline begin with a stack
    fixed(SkippedOnThreadClock(Gpu), 15), // end
    fixed(Skipped(Gpu), 23),              // serial begin
    fixed(Skipped(Gpu), 23),              // serial begin with a stack
    fixed(Skipped(Gpu), 15),              // serial inline begin
    fixed(Skipped(Gpu), 15),              // serial inline begin with a stack
    fixed(Skipped(Gpu), 15),              // serial end
    fixed(PlotPoint(Number::I64), 24),
    fixed(PlotPoint(Number::F32), 20),
    fixed(PlotPoint(Number::F64), 24),
    fixed(Skipped(ContextSwitches), 22), // switch
    fixed(Skipped(ContextSwitches), 15), // wake-up
    fixed(Skipped(Gpu), 11),             // time
    fixed(Chatter, 1),                   // a GPU context's name
    fixed(Chatter, 9),                   // a GPU annotation's name
    fixed(Chatter, 9),                   // how many frames an address has
    fixed(Chatter, 12),                  // symbol
    fixed(Chatter, 0),                   // never leaves the client
    fixed(Chatter, 0),                   // never leaves the client
    fixed(Chatter, 0),                   // never leaves the client
    fixed(FiberEnter, 24),
    fixed(FiberLeave, 12),
    fixed(SkippedOnThreadClock(Sections), 14), // enter
    fixed(SkippedOnThreadClock(Sections), 12), // leave
    fixed(Chatter, 2),                         // a section category's name
    fixed(Terminate, 0),
    fixed(Chatter, 0), // keep-alive
    fixed(Thread, 4),
    fixed(Skipped(Gpu), 25), // calibration
    fixed(Skipped(Gpu), 17), // time sync
    fixed(Chatter, 0),       // follows a crash report
    fixed(CrashReport, 16),
    fixed(ZoneId, 4),
    fixed(ZoneColour, 3),
    fixed(ZoneValue, 8),
    fixed(Frame(FrameEdge::Mark), 16),
    fixed(Frame(FrameEdge::Begin), 16),
    fixed(Frame(FrameEdge::End), 16),
    fixed(Skipped(Vsync), 12),
    fixed(LocationAnswer, 31),
    fixed(Chatter, 21),        // a lock is made
    fixed(Chatter, 12),        // a lock is destroyed
    fixed(Skipped(Locks), 16), // mark
    fixed(Message { literal: true, coloured: false }, 16),
    fixed(Message { literal: true, coloured: true }, 19),
    fixed(Message { literal: true, coloured: false }, 16), // with a stack
    fixed(Message { literal: true, coloured: true }, 19),  // with a stack
    fixed(Chatter, 27),                                    // a GPU context is made
    fixed(Chatter, 16),                                    // stack frame
    fixed(CpuLoad, 12),
    fixed(Skipped(Power), 24),
    fixed(Chatter, 16),                  // a thread's process
    fixed(Skipped(HardwareSamples), 16), // cycle
    fixed(Skipped(HardwareSamples), 16), // instruction
    fixed(Skipped(HardwareSamples), 16), // cache reference
    fixed(Skipped(HardwareSamples), 16), // cache miss
    fixed(Skipped(HardwareSamples), 16), // branch
    fixed(Skipped(HardwareSamples), 16), // branch miss
    fixed(PlotStyle, 15),
    fixed(Skipped(Parameters), 17),
    fixed(Chatter, 0), // empty answer
    fixed(Chatter, 4), // no source code
    fixed(Chatter, 0), // no machine code
    fixed(CpuTopology, 16),
    tailed(Text, 0, Tail::U16Plus256),
    tailed(Chatter, 0, Tail::U16Plus256), // a stack frame's file
    tailed(Text, 0, Tail::U8),
    tailed(Chatter, 0, Tail::U8), // a stack frame's file
    fixed(Chatter, 8),            // the next allocation's pool
    fixed(Chatter, 8),            // a thread's group
    fixed(Skipped(Gpu), 23),      // annotation
    tailed(TextAnswer, 8, Tail::U16),
    tailed(ThreadNameAnswer, 8, Tail::U16),
    tailed(Chatter, 8, Tail::U16), // a plot's name
    tailed(InlineLocation, 8, Tail::U16),
    tailed(Chatter, 8, Tail::U16), // a stack's addresses
    tailed(Chatter, 8, Tail::U16), // a script's stack
    tailed(Chatter, 8, Tail::U16), // a frame set's name
    tailed(Chatter, 8, Tail::U32), // a frame image's pixels
    tailed(Chatter, 8, Tail::U16), // another process's name
    tailed(Chatter, 8, Tail::U16), // another process's thread's name
    tailed(Chatter, 8, Tail::U32), // machine code
    tailed(Chatter, 8, Tail::U32), // source code
    tailed(Chatter, 8, Tail::U16), // a fiber's name
];
