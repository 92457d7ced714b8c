//! What the kernel gave and what it refused.

/// One thing that the kernel can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// When the program's threads come on and off cores.
    Switches,
    /// Call stacks, on a timer.
    Samples,
    /// The kernel's part of those stacks.
    KernelStacks,
    /// A thread's stack as it blocks.
    BlockingStacks,
    /// The switches of every other process.
    OtherProcesses,
    /// When a thread becomes runnable, and who woke it.
    Wakeups,
    /// Samples of the processor's own counters.
    Counters,
}

impl Part {
    /// The words for it.
    pub fn name(self) -> &'static str {
        match self {
            Part::Switches => "context switches",
            Part::Samples => "stack samples",
            Part::KernelStacks => "samples in the kernel",
            Part::BlockingStacks => "stacks at blocking",
            Part::OtherProcesses => "other processes' threads",
            Part::Wakeups => "wake-ups",
            Part::Counters => "hardware counters",
        }
    }
}

/// Why a part cannot be had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What stands in the way.
    pub reason: String,
    /// What would allow it; none if this machine simply lacks it.
    pub remedy: Option<String>,
}

/// What came of asking for a part.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What was asked for.
    pub part: Part,
    /// None if it works.
    pub refusal: Option<Refusal>,
}

/// One line on the parts that something could be done about.
pub(crate) fn missing(findings: &[Finding]) -> Option<String> {
    let curable =
        findings.iter().filter_map(|it| Some((it.part, it.refusal.as_ref().filter(|it| it.remedy.is_some())?)));
    let (parts, refusals): (Vec<_>, Vec<_>) = curable.map(|(part, refusal)| (part.name(), refusal)).unzip();
    let reason = &refusals.first()?.reason;
    Some(format!("not recording {} ({reason}); `kymo doctor` says how to allow them", parts.join(", ")))
}
