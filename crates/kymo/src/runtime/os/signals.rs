//! Records a fatal signal, and then does what would have been done without kymo.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use kymo_ring::Fate;
use libc::{SIG_DFL, SIG_IGN, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, sigaction, siginfo_t};

use crate::process::{self, Process};

/// Walking a stack takes more than the signal stacks that programs, and std, set aside.
const STACK_BYTES: usize = 256 << 10;

struct Signal {
    number: c_int,
    name: &'static str,
    handler: Handler,
    earlier: OnceLock<sigaction>,
    /// Whether the program's handler has had it before. One that it survives, as a virtual machine does, is no crash.
    was_handled: AtomicBool,
}

const fn signal<const INDEX: usize>(number: c_int, name: &'static str) -> Signal {
    extern "C" fn handler<const INDEX: usize>(_: c_int, info: *mut siginfo_t, context: *mut c_void) {
        handle(&SIGNALS[INDEX], info, context);
    }
    Signal { number, name, handler: handler::<INDEX>, earlier: OnceLock::new(), was_handled: AtomicBool::new(false) }
}

/// std looks at SIGSEGV's handler, allocates, and then sets its own, so it replaces one that the allocation installed.
/// The last entry then goes over std's. It has a handler of its own, in case the one that it covers calls the first.
static SIGNALS: [Signal; 7] = [
    signal::<0>(SIGABRT, "SIGABRT (abort)"),
    signal::<1>(SIGSEGV, "SIGSEGV (segmentation fault)"),
    signal::<2>(SIGBUS, "SIGBUS (bus error)"),
    signal::<3>(SIGILL, "SIGILL (illegal instruction)"),
    signal::<4>(SIGFPE, "SIGFPE (arithmetic error)"),
    signal::<5>(SIGTRAP, "SIGTRAP (breakpoint)"),
    signal::<6>(SIGSEGV, "SIGSEGV (segmentation fault)"),
];

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

impl Signal {
    fn action(&self) -> sigaction {
        // SAFETY: a `sigaction` is valid as zeros, and this call only fills it in.
        unsafe {
            let mut action = mem::zeroed();
            libc::sigaction(self.number, ptr::null(), &mut action);
            action
        }
    }

    fn set_action(&self, action: &sigaction) {
        // SAFETY: the action is ours, the default, or the one that was there.
        unsafe { libc::sigaction(self.number, action, ptr::null_mut()) };
    }

    /// Ours has the earlier handler's mask and flags, so that the kernel prepares the call to it as before.
    fn install(&self) {
        let current = self.action();
        if current.sa_sigaction != SIG_IGN && self.earlier.get_or_init(|| current).sa_sigaction == current.sa_sigaction
        {
            let sa_flags = current.sa_flags | libc::SA_SIGINFO | libc::SA_ONSTACK;
            let mut ours = current;
            (ours.sa_sigaction, ours.sa_flags) = (self.handler as usize, sa_flags);
            self.set_action(&ours);
        }
    }

    fn uninstall(&self) {
        if let Some(earlier) = self.earlier.get().filter(|_| self.action().sa_sigaction == self.handler as usize) {
            self.set_action(earlier);
        }
    }

    fn record(&self, process: &Process, address: Option<usize>) {
        let mut record = || {
            // A panic that aborts has been recorded already.
            let is_news = !(self.number == SIGABRT && std::thread::panicking());
            crate::thread::crashing(|| match address {
                Some(address) => crate::crash::record(format_args!("{} at address {address:#x}", self.name)),
                None if is_news => crate::crash::record(format_args!("{}", self.name)),
                None => {}
            });
            process.ring.set_fate(Fate::Signalled(self.number));
            crate::runtime::flush(process);
        };
        // Away from the signal stack, the kernel would take that for empty, and put the next signal over this one.
        super::blocking(&[], || on_fresh_stack(&mut record));
    }
}

pub fn install() {
    SIGNALS[..6].iter().for_each(Signal::install);
}

/// Covers a handler of SIGSEGV that has replaced ours, if ours was the first.
pub fn install_again() {
    let (first, second) = (&SIGNALS[1], &SIGNALS[6]);
    let is_replaced = || ![SIG_DFL, first.handler as usize].contains(&first.action().sa_sigaction);
    if first.earlier.get().is_some_and(|it| it.sa_sigaction == SIG_DFL)
        && second.earlier.get().is_none()
        && is_replaced()
    {
        second.install();
    }
}

/// Before this code is unloaded.
pub fn uninstall() {
    SIGNALS.iter().rev().for_each(Signal::uninstall);
}

fn handle(signal: &Signal, info: *mut siginfo_t, context: *mut c_void) {
    let (number, Some(earlier)) = (signal.number, signal.earlier.get()) else { return };
    // SAFETY: it is null or the kernel's, and one that comes from a fault has an address. `errno` is this thread's.
    let (fault, errno) = unsafe {
        (info.as_ref().filter(|info| info.si_code > 0).map(|info| info.si_addr().addr()), *libc::__errno_location())
    };
    // SAFETY: as above.
    let restore_errno = || unsafe { *libc::__errno_location() = errno };
    let process = process::running();
    let in_ring = fault.filter(|&address| number == SIGBUS && process.is_some_and(|it| it.ring.contains(address)));
    // The ring's file has no room for this page, or was truncated. The program goes on with plain memory there.
    // SAFETY: the address is the ring's.
    if in_ring.is_some_and(|address| unsafe { kymo_ring::replace_page(address) }) {
        return restore_errno();
    }

    // The program's handler may never return, so the first time the crash is recorded ahead of it.
    let is_default = earlier.sa_sigaction == SIG_DFL;
    let has_come_round =
        |process: &Process| SIGNALS[6].earlier.get().is_some() && process.ring.fate() == Fate::Signalled(number);
    let recorded =
        process.filter(|it| if is_default { !has_come_round(it) } else { !signal.was_handled.swap(true, Relaxed) });
    recorded.inspect(|process| signal.record(process, fault));
    restore_errno();
    if is_default {
        signal.set_action(earlier);
        // A fault happens again when this returns, with its own details for a core file.
        if fault.is_none() || number == SIGTRAP {
            // SAFETY: the call takes only an integer.
            unsafe { libc::raise(number) };
        }
        return;
    }
    // std aborts after a stack overflow, on a signal stack with no room for a second handler.
    let lets_abort_pass = recorded.is_some() && number != SIGABRT;
    if lets_abort_pass {
        SIGNALS[0].uninstall();
    }
    // SAFETY: it is a handler, of the type that its flags say.
    unsafe {
        match earlier.sa_flags & libc::SA_SIGINFO {
            0 => mem::transmute::<usize, extern "C" fn(c_int)>(earlier.sa_sigaction)(number),
            _ => mem::transmute::<usize, Handler>(earlier.sa_sigaction)(number, info, context),
        }
    }
    // A handler that gives up restores the default, and lets the signal come again.
    let is_fatal = number == SIGABRT || signal.action().sa_sigaction == SIG_DFL;
    match (process, recorded) {
        (Some(process), None) if is_fatal => signal.record(process, fault),
        (_, Some(process)) if !is_fatal => {
            process.ring.set_fate(Fate::Unknown);
            SIGNALS[0].install();
        }
        _ => {}
    }
}

fn on_fresh_stack(mut work: &mut dyn FnMut()) {
    extern "C" fn run(work: &mut &mut dyn FnMut()) {
        work();
    }
    let flags = libc::MAP_STACK | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the memory is new, its end is aligned for a stack, and nothing is left on it when the call returns.
    unsafe {
        let stack = libc::mmap(ptr::null_mut(), STACK_BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if stack != libc::MAP_FAILED {
            call_on(&mut work, run, stack.byte_add(STACK_BYTES));
            libc::munmap(stack, STACK_BYTES);
        }
    }
}

type Run = extern "C" fn(&mut &mut dyn FnMut());

/// Calls `run(work)` with the stack pointer at `top`. Its unwind tables lead back to the caller's stack.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
// SAFETY: both bodies follow the C calling convention, and restore what they change.
#[unsafe(naked)]
unsafe extern "C" fn call_on(work: &mut &mut dyn FnMut(), run: Run, top: *mut c_void) {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "mov rsp, rdx; call rsi",
        "leave; .cfi_def_cfa rsp, 8",
        "ret; .cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8",
        "mov x29, sp; .cfi_def_cfa_register x29",
        "mov sp, x2; blr x1; mov sp, x29",
        "ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0",
        "ret; .cfi_endproc",
    );
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
unsafe fn call_on(work: &mut &mut dyn FnMut(), run: Run, _top: *mut c_void) {
    run(work);
}
