//! Every event of the newest protocol, in the order of their tags.

use kymo_model::code::BlobKind;
use kymo_model::system::Access::{Exclusive, Shared};

use super::event::Kind::{self, *};
use super::event::Location::{self, Inline, Static};
use super::event::Width::{self, I64, Only, U16, U32};
use super::event::{Answer, FrameEdge, GpuEvent, Layout, Number, Queue, Tail};

pub(super) const fn fixed(kind: Kind, size: u8) -> Layout {
    tailed(kind, size, Tail::None)
}

pub(super) const fn tailed(kind: Kind, size: u8, tail: Tail) -> Layout {
    Layout { kind, size, tail }
}

pub(super) const fn begin(width: Width, stacked: bool) -> Kind {
    ZoneBegin { width, location: Static, stacked }
}

pub(super) const fn sample(width: Width, blocking: bool) -> Kind {
    Sample { width, blocking }
}

pub(super) const fn message(coloured: bool, stacked: bool) -> Kind {
    Message { literal: false, coloured, stacked }
}

const fn literal(coloured: bool, stacked: bool) -> Kind {
    Message { literal: true, coloured, stacked }
}

const fn gpu_begin(queue: Queue, location: Location, stacked: bool) -> Kind {
    Gpu(GpuEvent::Begin { queue, location, stacked })
}

/// Each event goes by the name in the client's header, so that a test can compare the two.
pub(super) const NEWEST: &[(&str, Layout)] = &[
    ("ZoneText", fixed(ZoneText, 0)),
    ("ZoneName", fixed(ZoneName, 0)),
    ("Message", fixed(message(false, false), 9)),
    ("MessageColor", fixed(message(true, false), 12)),
    ("MessageCallstack", fixed(message(false, true), 9)),
    ("MessageColorCallstack", fixed(message(true, true), 12)),
    ("MessageAppInfo", fixed(AppInfo, 8)),
    ("ZoneBeginAllocSrcLoc", fixed(ZoneBegin { width: Only, location: Inline, stacked: false }, 8)),
    ("ZoneBeginAllocSrcLocCallstack", fixed(ZoneBegin { width: Only, location: Inline, stacked: true }, 8)),
    ("CallstackSerial", fixed(Stack(Queue::Serial), 0)),
    ("Callstack", fixed(Stack(Queue::Thread), 0)),
    ("CallstackAlloc", fixed(Stack(Queue::Thread), 0)),
    ("CallstackSample", fixed(sample(I64, false), 12)),
    ("CallstackSample32", fixed(sample(U32, false), 8)),
    ("CallstackSample16", fixed(sample(U16, false), 6)),
    ("CallstackSampleContextSwitch", fixed(sample(I64, true), 12)),
    ("CallstackSampleContextSwitch32", fixed(sample(U32, true), 8)),
    ("CallstackSampleContextSwitch16", fixed(sample(U16, true), 6)),
    ("FrameImage", fixed(FrameImage, 9)),
    ("ZoneBegin", fixed(begin(I64, false), 16)),
    ("ZoneBegin32", fixed(begin(U32, false), 12)),
    ("ZoneBegin16", fixed(begin(U16, false), 10)),
    ("ZoneBeginCallstack", fixed(begin(I64, true), 16)),
    ("ZoneBeginCallstack32", fixed(begin(U32, true), 12)),
    ("ZoneBeginCallstack16", fixed(begin(U16, true), 10)),
    ("ZoneEnd", fixed(ZoneEnd(I64), 8)),
    ("ZoneEnd32", fixed(ZoneEnd(U32), 4)),
    ("ZoneEnd16", fixed(ZoneEnd(U16), 2)),
    ("LockWait", fixed(LockWait(Exclusive), 16)),
    ("LockObtain", fixed(LockObtain(Exclusive), 16)),
    ("LockRelease", fixed(LockRelease(Exclusive), 12)),
    ("LockSharedWait", fixed(LockWait(Shared), 16)),
    ("LockSharedObtain", fixed(LockObtain(Shared), 16)),
    ("LockSharedRelease", fixed(LockRelease(Shared), 16)),
    ("LockName", fixed(LockName, 4)),
    ("MemAlloc", fixed(Allocate { pooled: false, stacked: false }, 26)),
    ("MemAllocNamed", fixed(Allocate { pooled: true, stacked: false }, 26)),
    ("MemFree", fixed(Free { pooled: false, stacked: false }, 20)),
    ("MemFreeNamed", fixed(Free { pooled: true, stacked: false }, 20)),
    ("MemAllocCallstack", fixed(Allocate { pooled: false, stacked: true }, 26)),
    ("MemAllocCallstackNamed", fixed(Allocate { pooled: true, stacked: true }, 26)),
    ("MemFreeCallstack", fixed(Free { pooled: false, stacked: true }, 20)),
    ("MemFreeCallstackNamed", fixed(Free { pooled: true, stacked: true }, 20)),
    ("MemDiscard", fixed(Discard { stacked: false }, 20)),
    ("MemDiscardCallstack", fixed(Discard { stacked: true }, 20)),
    ("GpuZoneBegin", fixed(gpu_begin(Queue::Thread, Static, false), 23)),
    ("GpuZoneBeginCallstack", fixed(gpu_begin(Queue::Thread, Static, true), 23)),
    ("GpuZoneBeginAllocSrcLoc", fixed(gpu_begin(Queue::Thread, Inline, false), 15)),
    ("GpuZoneBeginAllocSrcLocCallstack", fixed(gpu_begin(Queue::Thread, Inline, true), 15)),
    ("GpuZoneEnd", fixed(Gpu(GpuEvent::End(Queue::Thread)), 15)),
    ("GpuZoneBeginSerial", fixed(gpu_begin(Queue::Serial, Static, false), 23)),
    ("GpuZoneBeginCallstackSerial", fixed(gpu_begin(Queue::Serial, Static, true), 23)),
    ("GpuZoneBeginAllocSrcLocSerial", fixed(gpu_begin(Queue::Serial, Inline, false), 15)),
    ("GpuZoneBeginAllocSrcLocCallstackSerial", fixed(gpu_begin(Queue::Serial, Inline, true), 15)),
    ("GpuZoneEndSerial", fixed(Gpu(GpuEvent::End(Queue::Serial)), 15)),
    ("PlotDataInt", fixed(PlotPoint(Number::I64), 24)),
    ("PlotDataFloat", fixed(PlotPoint(Number::F32), 20)),
    ("PlotDataDouble", fixed(PlotPoint(Number::F64), 24)),
    ("ContextSwitch", fixed(Switch, 22)),
    ("ThreadWakeup", fixed(Wakeup { has_cpu: true }, 15)),
    ("GpuTime", fixed(Gpu(GpuEvent::Time), 11)),
    ("GpuContextName", fixed(Gpu(GpuEvent::ContextName), 1)),
    ("GpuAnnotationName", fixed(Gpu(GpuEvent::NoteName), 9)),
    ("CallstackFrameSize", fixed(Answers(Answer::Code), 9)),
    ("SymbolInformation", fixed(Chatter, 12)),
    ("ExternalNameMetadata", fixed(Chatter, 0)),
    ("SymbolCodeMetadata", fixed(Chatter, 0)),
    ("SourceCodeMetadata", fixed(Chatter, 0)),
    ("FiberEnter", fixed(FiberEnter, 24)),
    ("FiberLeave", fixed(FiberLeave, 12)),
    ("SectionEnter", fixed(SectionEnter, 14)),
    ("SectionLeave", fixed(SectionLeave, 12)),
    ("SectionSetup", fixed(SectionCategory, 2)),
    ("Terminate", fixed(Terminate, 0)),
    ("KeepAlive", fixed(Chatter, 0)),
    ("ThreadContext", fixed(Thread, 4)),
    ("GpuCalibration", fixed(Gpu(GpuEvent::Calibration), 25)),
    ("GpuTimeSync", fixed(Gpu(GpuEvent::Sync), 17)),
    ("Crash", fixed(Chatter, 0)),
    ("CrashReport", fixed(CrashReport, 16)),
    ("ZoneValidation", fixed(ZoneId, 4)),
    ("ZoneColor", fixed(ZoneColour, 3)),
    ("ZoneValue", fixed(ZoneValue, 8)),
    ("FrameMarkMsg", fixed(Frame(FrameEdge::Mark), 16)),
    ("FrameMarkMsgStart", fixed(Frame(FrameEdge::Begin), 16)),
    ("FrameMarkMsgEnd", fixed(Frame(FrameEdge::End), 16)),
    ("FrameVsync", fixed(Vsync, 12)),
    ("SourceLocation", fixed(Answers(Answer::Location), 31)),
    ("LockAnnounce", fixed(LockMade, 21)),
    ("LockTerminate", fixed(LockDestroyed, 12)),
    ("LockMark", fixed(LockMark, 16)),
    ("MessageLiteral", fixed(literal(false, false), 16)),
    ("MessageLiteralColor", fixed(literal(true, false), 19)),
    ("MessageLiteralCallstack", fixed(literal(false, true), 16)),
    ("MessageLiteralColorCallstack", fixed(literal(true, true), 19)),
    ("GpuNewContext", fixed(Gpu(GpuEvent::Context), 27)),
    ("CallstackFrame", fixed(Answers(Answer::CodeLine), 16)),
    ("SysTimeReport", fixed(CpuLoad, 12)),
    ("SysPowerReport", fixed(Power, 24)),
    ("TidToPid", fixed(Answers(Answer::ThreadProcess), 16)),
    ("HwSampleCpuCycle", fixed(HardwareSample(0), 16)),
    ("HwSampleInstructionRetired", fixed(HardwareSample(1), 16)),
    ("HwSampleCacheReference", fixed(HardwareSample(2), 16)),
    ("HwSampleCacheMiss", fixed(HardwareSample(3), 16)),
    ("HwSampleBranchRetired", fixed(HardwareSample(4), 16)),
    ("HwSampleBranchMiss", fixed(HardwareSample(5), 16)),
    ("PlotConfig", fixed(PlotStyle, 15)),
    ("ParamSetup", fixed(Parameter, 17)),
    ("AckServerQueryNoop", fixed(Answers(Answer::Empty), 0)),
    ("AckSourceCodeNotAvailable", fixed(Answers(Answer::Empty), 4)),
    ("AckSymbolCodeNotAvailable", fixed(Answers(Answer::Empty), 0)),
    ("CpuTopology", fixed(CpuTopology { has_die: true }, 16)),
    ("SingleStringData", tailed(Text, 0, Tail::U16Plus256)),
    ("SecondStringData", tailed(SecondText, 0, Tail::U16Plus256)),
    ("SingleStringData8", tailed(Text, 0, Tail::U8)),
    ("SecondStringData8", tailed(SecondText, 0, Tail::U8)),
    ("MemNamePayload", fixed(PoolName, 8)),
    ("ThreadGroupHint", fixed(Chatter, 8)),
    ("GpuZoneAnnotation", fixed(Gpu(GpuEvent::Note), 23)),
    ("StringData", tailed(Answers(Answer::Text), 8, Tail::U16)),
    ("ThreadName", tailed(Answers(Answer::ThreadName), 8, Tail::U16)),
    ("PlotName", tailed(Answers(Answer::Text), 8, Tail::U16)),
    ("SourceLocationPayload", tailed(InlineLocation, 8, Tail::U16)),
    ("CallstackPayload", tailed(NativeStack, 8, Tail::U16)),
    ("CallstackAllocPayload", tailed(ScriptStack, 8, Tail::U16)),
    ("FrameName", tailed(Answers(Answer::Text), 8, Tail::U16)),
    ("FrameImageData", tailed(Pixels, 8, Tail::U32)),
    ("ExternalName", tailed(Answers(Answer::ExternalProcessName), 8, Tail::U16)),
    ("ExternalThreadName", tailed(Answers(Answer::ExternalThreadName), 8, Tail::U16)),
    ("SymbolCode", tailed(Answers(Answer::Blob(BlobKind::MachineCode)), 8, Tail::U32)),
    ("SourceCode", tailed(Answers(Answer::Blob(BlobKind::Source)), 8, Tail::U32)),
    ("FiberName", tailed(Answers(Answer::Text), 8, Tail::U16)),
];
