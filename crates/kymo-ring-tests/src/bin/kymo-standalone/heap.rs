//! The global allocator: `kymo::Allocator` if the variable `RECORD_HEAP` is set, and otherwise the system's.

use std::alloc::{GlobalAlloc, Layout, System};

struct Chosen;

#[global_allocator]
static HEAP: Chosen = Chosen;

fn chosen() -> &'static dyn GlobalAlloc {
    static RECORDED: kymo::Allocator = kymo::Allocator::new(System);
    // SAFETY: the name is a C string, and nothing changes the environment.
    if unsafe { libc::getenv(c"RECORD_HEAP".as_ptr()) }.is_null() { &System } else { &RECORDED }
}

// SAFETY: every call is passed on unchanged, and ends in the system's allocator.
unsafe impl GlobalAlloc for Chosen {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        unsafe { chosen().alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { chosen().dealloc(block, layout) }
    }
}
