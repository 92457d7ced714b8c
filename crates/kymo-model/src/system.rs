//! Locks, memory, scheduling and samples: what a program's zones ran on and waited for.

use serde::{Deserialize, Serialize};

use crate::{CodeId, LockId, NameId, PoolId, SiteId, Span, StackId, Time, TrackId};

/// A mutex or a read-write lock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    /// Where it is declared.
    pub site: SiteId,
    /// This instance's own name, which is shown instead of the site's.
    pub name: Option<String>,
}

/// How a lock is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// By one track alone.
    Exclusive,
    /// By any number of readers.
    Shared,
}

/// One wait for a lock, and the hold that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockHold {
    /// The lock.
    pub lock: LockId,
    /// The track that asked for it.
    pub track: TrackId,
    /// Whether others may hold it at the same time.
    pub access: Access,
    /// When it was asked for.
    pub asked: Time,
    /// When it was obtained; none if it never was, as in a deadlock.
    pub obtained: Option<Time>,
    /// When it was released, or else the last moment at which it was known to be held or waited for.
    pub until: Time,
    /// Whether its release was seen.
    pub released: bool,
    /// The last other track that held it during the wait; none if the wait was uncontended.
    pub blocker: Option<TrackId>,
    /// The place that the program marked while it held the lock.
    pub mark: Option<SiteId>,
}

impl LockHold {
    /// From the asking until it was obtained, or given up on.
    #[inline]
    pub fn wait(&self) -> Span {
        Span::new(self.asked, self.obtained.unwrap_or(self.until))
    }

    /// The time for which it was held, if it was obtained.
    #[inline]
    pub fn hold(&self) -> Option<Span> {
        self.obtained.map(|obtained| Span::new(obtained, self.until))
    }
}

/// An allocator, or any other set of addresses that are given out and taken back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// Its name, unique within its process.
    pub name: String,
    /// The OS's id of its process.
    pub pid: u64,
}

impl Pool {
    /// The name of the pool that an allocation with no pool named belongs to.
    pub const DEFAULT: &str = "default";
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

/// What is known of an OS thread id, whether or not the thread has a track.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OsThread {
    /// Its process.
    pub pid: Option<u64>,
    /// Its name.
    pub name: Option<String>,
}

/// The state in which a thread left a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    /// It could have gone on.
    Runnable,
    /// It waits, and a signal would wake it.
    Sleeping,
    /// It waits, mostly for a disk, and no signal would wake it.
    Uninterruptible,
    /// A signal or a debugger suspended it.
    Stopped,
    /// It has exited.
    Dead,
    /// The source does not say.
    Unknown,
}

impl ThreadState {
    /// Every state. `state as usize` indexes it.
    pub const ALL: [ThreadState; 6] = {
        use ThreadState::*;
        [Runnable, Sleeping, Uninterruptible, Stopped, Dead, Unknown]
    };

    /// The word for it in reports and SQL.
    pub fn as_str(self) -> &'static str {
        ["runnable", "sleeping", "uninterruptible", "stopped", "dead", "unknown"][self as usize]
    }
}

/// A core's change from one thread to another. Threads go by their OS ids, and none is an idle core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The logical CPU.
    pub cpu: u32,
    /// When.
    pub time: Time,
    /// The thread that leaves.
    pub from: Option<u64>,
    /// The state that it leaves in.
    pub state: ThreadState,
    /// What it then waits for, in the OS's words.
    pub wait_reason: Option<NameId>,
    /// The thread that comes.
    pub to: Option<u64>,
}

/// The moment at which a blocked thread became runnable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wakeup {
    /// When.
    pub time: Time,
    /// The OS's id of the thread that woke it, if a thread did.
    pub waker: Option<u64>,
}

/// One stay of a thread on a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoreStay {
    /// The logical CPU.
    pub cpu: u32,
    /// The OS's id of the thread.
    pub tid: u64,
    /// From its switch in to its switch out.
    pub span: Span,
    /// The state that it left in.
    pub end_state: ThreadState,
    /// What it then waited for, in the OS's words.
    pub wait_reason: Option<NameId>,
    /// The wake-up that led to this stay.
    pub wakeup: Option<Wakeup>,
}

/// A thread's wait for a core, and its stay there: blocked, then runnable, then running. Any of the three may be empty.
/// A thread's turns follow one another without gaps, except where scheduling events were lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// The OS's id of the thread.
    pub tid: u64,
    /// When it last left a core, or was first heard of.
    pub left: Time,
    /// The state that it left in.
    pub state: ThreadState,
    /// What it waited for, in the OS's words.
    pub wait_reason: Option<NameId>,
    /// When it became runnable. If the source has no wake-ups, that is taken to be when it ran.
    pub ready: Time,
    /// The thread that took its core, if it left runnable, and otherwise the one that woke it.
    pub cause: Option<u64>,
    /// From its switch in to its switch out.
    pub running: Span,
    /// Where it ran; none if the trace ends while it waits.
    pub cpu: Option<u32>,
    /// Whether its stay before was on another CPU.
    pub migrated: bool,
}

impl Turn {
    /// The time for which it could not run.
    #[inline]
    pub fn blocked(&self) -> Span {
        Span::new(self.left, self.ready)
    }

    /// The time for which it waited for a core.
    #[inline]
    pub fn runnable(&self) -> Span {
        Span::new(self.ready, self.running.start)
    }

    /// Whether it was taken off its core while it could have gone on.
    #[inline]
    pub fn was_preempted(&self) -> bool {
        self.state == ThreadState::Runnable
    }
}

/// Where a logical CPU sits in the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuPlace {
    /// Its socket.
    pub package: u32,
    /// Its die in that.
    pub die: u32,
    /// Its physical core, which it may share with others.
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
    /// The instruction.
    pub code: CodeId,
}
