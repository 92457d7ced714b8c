//! Locks, memory, scheduling and samples: what a program's zones ran on and waited for.

use crate::ids::{LockId, PoolId};
use crate::{NameId, SiteId, Span, StackId, Time, TrackId};

/// One function in a call stack. Inlined calls share their caller's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackFrame {
    /// The address in the traced program; 0 in a script.
    pub address: u64,
    /// The function, file and line, once they are resolved.
    pub site: Option<SiteId>,
}

/// A call stack, innermost frame first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stack(pub Vec<StackFrame>);

/// A mutex or a read-write lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// Where it is declared.
    pub site: SiteId,
    /// This instance's own name.
    pub name: Option<String>,
}

/// One wait for a lock, and the hold that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockHold {
    /// The lock.
    pub lock: LockId,
    /// The track that asked for it.
    pub track: TrackId,
    /// Whether others may hold it at the same time.
    pub shared: bool,
    /// When it was asked for.
    pub asked: Time,
    /// When it was obtained; none if it never was, as in a deadlock.
    pub obtained: Option<Time>,
    /// When it was released; none if it never was.
    pub released: Option<Time>,
    /// The place that the program marked while it held the lock.
    pub mark: Option<SiteId>,
}

/// When, by whom and from where memory was allocated or freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryCall {
    /// When.
    pub time: Time,
    /// By whom.
    pub track: TrackId,
    /// From where.
    pub stack: Option<StackId>,
}

/// One block of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The pool that it came from.
    pub pool: PoolId,
    /// Its address in that pool.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its allocation.
    pub allocated: MemoryCall,
    /// Its free; none while it is live.
    pub freed: Option<MemoryCall>,
}

/// A name for an address, from some time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressLabel {
    /// The address.
    pub address: u64,
    /// When it got the name.
    pub time: Time,
    /// The name.
    pub name: NameId,
}

/// A thread as the OS knows it, whether or not it has a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OsThread {
    /// Its process.
    pub pid: u64,
    /// Its own id.
    pub tid: u64,
}

/// The state in which a thread left a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ThreadState {
    Runnable,
    Sleeping,
    Uninterruptible,
    Stopped,
    Dead,
    Unknown,
}

/// The moment at which a blocked thread became runnable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wakeup {
    /// When.
    pub time: Time,
    /// The thread that woke it, if a thread did.
    pub waker: Option<OsThread>,
}

/// One stay of a thread on a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoreStay {
    /// The logical CPU.
    pub cpu: u32,
    /// The thread.
    pub thread: OsThread,
    /// From its switch in to its switch out.
    pub span: Span,
    /// The state that it left in.
    pub end_state: ThreadState,
    /// What it then waited for, in the OS's words.
    pub wait_reason: Option<NameId>,
    /// The wake-up that led to this stay.
    pub wakeup: Option<Wakeup>,
}

/// Where a logical CPU sits in the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct CpuPlace {
    pub cpu: u32,
    pub package: u32,
    pub die: u32,
    pub core: u32,
}

/// A call stack taken by a timer, or at the moment a thread blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The sampled thread.
    pub track: TrackId,
    /// When it was taken.
    pub time: Time,
    /// The stack.
    pub stack: StackId,
    /// Whether it was taken as the thread blocked.
    pub blocking: bool,
}

/// An instruction at which a hardware counter overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareSample {
    /// The counter, such as `cache-misses`.
    pub counter: NameId,
    /// When it overflowed.
    pub time: Time,
    /// The instruction's address.
    pub address: u64,
}

/// One garbage collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collection {
    /// From its start to its end.
    pub span: Span,
    /// Why it ran.
    pub reason: NameId,
    /// How long the program was stopped for it, in all.
    pub pause_ns: u64,
    /// How much memory it examined.
    pub condemned_bytes: u64,
    /// How much of that was still in use.
    pub survived_bytes: u64,
}
