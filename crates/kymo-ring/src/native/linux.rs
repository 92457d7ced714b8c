//! Stacks from the unwinder that Rust's panics use, which needs no frame pointers, and images from the loader.

use std::ffi::{CStr, c_int, c_void};
use std::slice;

use super::Image;
use crate::site::TEXT_BYTES;

const GO_ON: c_int = 0;
const END_OF_STACK: c_int = 5;
const NT_GNU_BUILD_ID: u32 = 3;

unsafe extern "C" {
    fn _Unwind_Backtrace(step: extern "C" fn(*mut c_void, *mut c_void) -> c_int, state: *mut c_void) -> c_int;
    fn _Unwind_GetIPInfo(context: *mut c_void, is_interrupted: *mut c_int) -> usize;
}

struct Walk<'a> {
    skip: usize,
    from_signal: bool,
    calls: &'a mut [u64],
    count: usize,
}

/// Fills `calls` with an address inside each call that led here, leaving out the innermost `skip`, and counts them.
/// With `from_signal`, a stack that passes through a signal handler starts at the code that was interrupted.
#[inline(never)]
pub fn walk(skip: usize, from_signal: bool, calls: &mut [u64]) -> usize {
    let mut walk = Walk { skip: skip + 1, from_signal, calls, count: 0 };
    // SAFETY: `step` takes the pointer for what it is, and only until this returns.
    unsafe { _Unwind_Backtrace(step, (&raw mut walk).cast()) };
    walk.count
}

extern "C" fn step(context: *mut c_void, walk: *mut c_void) -> c_int {
    let mut is_interrupted = 0;
    // SAFETY: the context is the unwinder's, and the state is the `Walk` that nothing else uses meanwhile.
    let (address, walk) = unsafe { (_Unwind_GetIPInfo(context, &mut is_interrupted), &mut *walk.cast::<Walk<'_>>()) };
    if is_interrupted != 0 && std::mem::take(&mut walk.from_signal) {
        (walk.skip, walk.count) = (0, 0);
    }
    if walk.skip > 0 {
        walk.skip -= 1;
        return GO_ON;
    }
    let Some(slot) = walk.calls.get_mut(walk.count).filter(|_| address != 0) else { return END_OF_STACK };
    *slot = address as u64 - u64::from(is_interrupted == 0);
    walk.count += 1;
    GO_ON
}

struct Visit<'a> {
    known_changes: u64,
    changes: u64,
    visit: &'a mut dyn FnMut(Image<'_>),
}

/// Gives the loader's count of changes and, unless that is `known_changes`, visits all executable code.
pub(super) fn visit_images(known_changes: u64, visit: &mut dyn FnMut(Image<'_>)) -> u64 {
    let mut state = Visit { known_changes, changes: known_changes, visit };
    // SAFETY: `visit_object` takes the pointer for what it is, and only until this returns.
    unsafe { libc::dl_iterate_phdr(Some(visit_object), (&raw mut state).cast()) };
    state.changes
}

extern "C" fn visit_object(object: *mut libc::dl_phdr_info, _size: usize, state: *mut c_void) -> c_int {
    // SAFETY: the loader describes a live object, and the state is the `Visit` that nothing else uses meanwhile.
    let (object, state) = unsafe { (&*object, &mut *state.cast::<Visit<'_>>()) };
    state.changes = object.dlpi_adds.wrapping_add(object.dlpi_subs);
    if state.changes == state.known_changes {
        return 1;
    }
    if !object.dlpi_phdr.is_null() && !object.dlpi_name.is_null() {
        visit_segments(object, state.visit);
    }
    0
}

#[cold]
#[allow(clippy::unnecessary_cast)] // The loader's numbers are narrower on 32-bit systems.
fn visit_segments(object: &libc::dl_phdr_info, visit: &mut dyn FnMut(Image<'_>)) {
    // SAFETY: the loader keeps the object's name and headers while it is being visited.
    let (name, segments) = unsafe {
        (CStr::from_ptr(object.dlpi_name), slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()))
    };
    let of_type = |kind| segments.iter().filter(move |segment| segment.p_type == kind);
    let build_id = of_type(libc::PT_NOTE).find_map(|notes| {
        of_type(libc::PT_LOAD).find(|loaded| {
            let end = loaded.p_vaddr + loaded.p_filesz;
            loaded.p_flags & libc::PF_R != 0 && loaded.p_vaddr <= notes.p_vaddr && notes.p_vaddr + notes.p_filesz <= end
        })?;
        let start = object.dlpi_addr.wrapping_add(notes.p_vaddr) as *const u8;
        // SAFETY: the notes lie inside a readable segment of the object.
        build_id(unsafe { slice::from_raw_parts(start, notes.p_filesz as usize) }, (notes.p_align as usize).clamp(4, 8))
    });
    let mut buffer = [0; TEXT_BYTES];
    let path = full_path(name.to_bytes(), &mut buffer).unwrap_or(name.to_bytes());
    for code in of_type(libc::PT_LOAD).filter(|segment| segment.p_flags & libc::PF_X != 0) {
        let start = object.dlpi_addr.wrapping_add(code.p_vaddr) as u64;
        let (addresses, file_offset) = (start..start + code.p_memsz as u64, code.p_offset as u64);
        visit(Image { previous: 0, addresses, file_offset, path, build_id: build_id.unwrap_or_default() });
    }
}

fn build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
    loop {
        let [name_length, length, kind] = notes.as_chunks().0.first_chunk()?.map(u32::from_ne_bytes);
        let start = (12 + name_length as usize).next_multiple_of(alignment);
        let content = notes.get(start..)?.get(..length as usize)?;
        if kind == NT_GNU_BUILD_ID && notes[12..].starts_with(b"GNU\0") {
            return Some(content);
        }
        notes = notes.get((start + content.len()).next_multiple_of(alignment)..)?;
    }
}

/// The loader has no name for the program itself, and keeps a relative path as it was given.
fn full_path<'a>(name: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let link = match name {
        [] => c"/proc/self/exe",
        [first, ..] if *first != b'/' && name.contains(&b'/') => c"/proc/self/cwd",
        _ => return None,
    };
    // SAFETY: the link is a C string, and the call writes at most the buffer's length.
    let length = unsafe { libc::readlink(link.as_ptr(), buffer.as_mut_ptr().cast(), buffer.len()) };
    let length = usize::try_from(length).ok()?;
    if name.is_empty() {
        return Some(&buffer[..length]);
    }
    let path = buffer.get_mut(..length + 1 + name.len())?;
    path[length] = b'/';
    path[length + 1..].copy_from_slice(name);
    Some(path)
}
