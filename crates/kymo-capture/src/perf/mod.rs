//! Context switches and stack samples, from Linux's perf events.

mod findings;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod linux;
        use self::linux as os;
    }
    _ => {
        mod unsupported;
        use self::unsupported as os;
    }
}

pub(crate) use self::findings::missing;
pub use self::findings::{Finding, Part, Refusal};
pub(crate) use self::os::PerfSource;
pub use self::os::examine;

/// What to ask of the kernel.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Whose context switches and wake-ups to take, if anybody's.
    pub scheduling: Option<Scope>,
    /// Stack samples for each second that a thread runs, or 0.
    pub sample_rate: u32,
    /// The most stacks a second to take of threads as they block, or 0. They need `scheduling`.
    pub blocking_rate: u32,
    /// How much of a thread's stack is copied for unwinding. By default, what suits the kernel's buffers.
    pub stack_bytes: Option<u16>,
    /// The counters to sample, where the machine has them.
    pub counters: Vec<&'static Counter>,
}

impl Settings {
    /// Asks for nothing.
    pub const OFF: Settings =
        Settings { scheduling: None, sample_rate: 0, blocking_rate: 0, stack_bytes: None, counters: Vec::new() };
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            scheduling: Some(Scope::Machine),
            sample_rate: 1000,
            blocking_rate: 1000,
            stack_bytes: None,
            counters: Counter::ALL.iter().filter(|counter| counter.is_hardware).collect(),
        }
    }
}

/// A set of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those of the program and its children.
    Program,
    /// Those of every process.
    Machine,
}

/// Something that the processor or the kernel counts.
#[derive(Debug, PartialEq, Eq)]
pub struct Counter {
    /// Its name in `perf list`, and in the trace.
    pub name: &'static str,
    /// An instruction is sampled once in this many. It is prime, so that no loop keeps step with it.
    pub period: u64,
    /// Whether it is the processor's.
    pub is_hardware: bool,
    /// Its number among the kernel's generic events of that kind.
    pub number: u64,
}

impl Counter {
    /// Every counter that kymo can sample.
    pub const ALL: &[Counter] = &[
        Counter { name: "cycles", period: 10_000_019, is_hardware: true, number: 0 },
        Counter { name: "instructions", period: 10_000_019, is_hardware: true, number: 1 },
        Counter { name: "cache-misses", period: 100_003, is_hardware: true, number: 3 },
        Counter { name: "branch-misses", period: 100_003, is_hardware: true, number: 5 },
        Counter { name: "page-faults", period: 101, is_hardware: false, number: 2 },
    ];
}
