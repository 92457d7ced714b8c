//! Keeps a process alive when the file of a ring that it has mapped is truncated, which would raise SIGBUS.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Any further rings that a process reads at the same time go unguarded.
const MOST_GUARDS: usize = 1024;

struct Slot {
    /// 0 while the slot is free.
    start: AtomicUsize,
    end: AtomicUsize,
    was_hit: AtomicBool,
}

static SLOTS: [Slot; MOST_GUARDS] =
    [const { Slot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), was_hit: AtomicBool::new(false) } };
        MOST_GUARDS];

/// While it lives, a page of a reader's mapping that loses its place in the file turns to zeros.
pub(crate) struct Guard(&'static Slot);

impl Guard {
    pub fn over(addresses: Range<usize>) -> Option<Guard> {
        #[cfg(target_os = "linux")]
        linux::install();
        let slot = SLOTS.iter().find(|slot| slot.start.compare_exchange(0, addresses.start, SeqCst, SeqCst).is_ok())?;
        slot.was_hit.store(false, SeqCst);
        slot.end.store(addresses.end, SeqCst);
        Some(Guard(slot))
    }

    pub fn was_hit(&self) -> bool {
        self.0.was_hit.load(SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.end.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
    }
}

#[cfg(target_os = "linux")]
pub(crate) mod linux {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;
    use std::{mem, ptr};

    use libc::{SIGBUS, sigaction, siginfo_t};

    use super::{SLOTS, SeqCst};

    static EARLIER: OnceLock<sigaction> = OnceLock::new();

    pub(super) fn install() {
        // SAFETY: a `sigaction` is valid as zeros, and the handler has the type that the flags say.
        EARLIER.get_or_init(|| unsafe {
            let [mut ours, mut earlier]: [sigaction; 2] = mem::zeroed();
            ours.sa_sigaction = handle as extern "C" fn(_, _, _) as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(SIGBUS, &ours, &mut earlier);
            earlier
        });
    }

    extern "C" fn handle(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
        // SAFETY: it is null or the kernel's, and one that comes from a fault has an address.
        let fault = unsafe { info.as_ref().filter(|info| info.si_code > 0).map(|info| info.si_addr().addr()) };
        if let Some(address) = fault
            && let Some(slot) = SLOTS.iter().find(|it| (it.start.load(SeqCst)..it.end.load(SeqCst)).contains(&address))
            // SAFETY: a slot covers only a ring that is mapped.
            && unsafe { replace_page(address) }
        {
            return slot.was_hit.store(true, SeqCst);
        }
        // Any other goes to whoever had the signal before. A fault happens again when this returns.
        // SAFETY: the action is the one that was there.
        unsafe {
            EARLIER.get().inspect(|&earlier| _ = libc::sigaction(SIGBUS, earlier, ptr::null_mut()));
            if fault.is_none() {
                libc::raise(SIGBUS);
            }
        }
    }

    /// Puts plain memory in place of the page at `address`, and says whether it could. A signal handler may call it.
    ///
    /// # Safety
    /// The address must lie in a [`Ring`](crate::Ring), which is all atomics and may turn to zeros at any time.
    pub unsafe fn replace_page(address: usize) -> bool {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: left to the caller.
        unsafe {
            let bytes = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = ptr::without_provenance_mut(address / bytes * bytes);
            libc::mmap(page, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) != libc::MAP_FAILED
        }
    }
}
