//! Stacks are taken only on Linux: the recorder cannot resolve any other system's addresses.

use super::Image;

/// Finds no calls.
pub fn walk(_skip: usize, _from_signal: bool, _calls: &mut [u64]) -> usize {
    0
}

pub(super) fn visit_images(known_changes: u64, _visit: &mut dyn FnMut(Image<'_>)) -> u64 {
    known_changes
}
