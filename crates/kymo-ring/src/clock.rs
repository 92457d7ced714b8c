//! The clocks that events are stamped with.

use crate::os;

/// Where ticks come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The processor's [`counter`].
    Counter,
    /// [`os::now`], whose ticks are nanoseconds.
    Os,
}

impl Clock {
    /// The counter if it ticks steadily and alike on every core, and otherwise the OS's clock.
    pub fn best() -> Clock {
        if arch::is_steady() { Clock::Counter } else { Clock::Os }
    }

    /// Its ticks now.
    #[inline]
    pub fn now(self) -> u64 {
        match self {
            Clock::Counter => counter(),
            Clock::Os => os::now(),
        }
    }
}

/// The processor's time counter.
#[inline]
pub fn counter() -> u64 {
    arch::counter()
}

/// Both clocks at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// The counter.
    pub ticks: u64,
    /// The OS's clock.
    pub ns: u64,
}

impl Reading {
    /// Reads both, several times over in case the thread is interrupted between the two.
    pub fn now() -> Reading {
        let attempt = || {
            let (before, ns, after) = (counter(), os::now(), counter());
            (after.wrapping_sub(before), Reading { ticks: before.midpoint(after), ns })
        };
        (0..3).fold(attempt(), |best, _| std::cmp::min_by_key(best, attempt(), |&(width, _)| width)).1
    }
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::{__cpuid, _rdtsc};

    pub fn is_steady() -> bool {
        const POWER_LEAF: u32 = 0x8000_0007;
        const INVARIANT_TSC: u32 = 1 << 8;
        __cpuid(0x8000_0000).eax >= POWER_LEAF
            && __cpuid(POWER_LEAF).edx & INVARIANT_TSC != 0
            && crate::os::trusts_tsc()
    }

    #[inline]
    pub fn counter() -> u64 {
        // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
        unsafe { _rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub fn is_steady() -> bool {
        true
    }

    #[inline]
    pub fn counter() -> u64 {
        let ticks;
        // SAFETY: the OS lets programs read this register, and reading it touches no memory.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack, preserves_flags)) };
        ticks
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    pub fn is_steady() -> bool {
        false
    }

    pub fn counter() -> u64 {
        crate::os::now()
    }
}
