//! Call stacks, as bare addresses.

use std::cell::Cell;

use kymo_ring::native::{self, Images, MAX_CALLS};
use kymo_ring::word::Subject;

use crate::payload::Payload;
use crate::process;

static IMAGES: Images = Images::none();

thread_local! {
    /// The unwinder may allocate, and may be what crashed.
    static IS_WALKING: Cell<bool> = const { Cell::new(false) };
}

/// Appends the stack of the caller's caller, so the caller must not be inlined. It does not allocate.
#[inline(never)]
pub(crate) fn write(payload: &mut Payload, from_signal: bool) {
    let (mut calls, mut count, mut image) = ([0; MAX_CALLS], 0, 0);
    if !IS_WALKING.replace(true) {
        #[cfg(target_os = "linux")]
        let _walking = crate::runtime::os::Walking::begin();
        image = process::current().map_or(0, |process| IMAGES.note(process.ring.sites()));
        count = native::walk(2, from_signal, &mut calls);
        IS_WALKING.set(false);
    }
    payload.words(&[Subject { id: image, detail: count as u32 }.pack()]);
    payload.words(&calls[..count]);
}
