//! Puts events from all threads back in the order of their serials, which come from one wrapping 24-bit counter.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// With this many events behind a missing serial, it is taken to be lost.
const MOST_WAITING: usize = 1 << 20;
const SERIAL_BITS: u32 = 24;

struct Waiting<T> {
    /// Its serial, unwrapped.
    place: i64,
    item: Option<T>,
}

impl<T> Ord for Waiting<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.place.cmp(&self.place)
    }
}

impl<T> PartialOrd for Waiting<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Waiting<T> {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl<T> Eq for Waiting<T> {}

pub(super) struct Order<T> {
    waiting: BinaryHeap<Waiting<T>>,
    /// The place that is due. A trace that joins a running program starts anywhere, so it is unknown at first.
    next: Option<i64>,
    /// The highest place so far, and what that was at the last sync packet.
    highest: Option<i64>,
    highest_at_sync: Option<i64>,
    /// How many items came after their serials were given up on.
    pub late: u64,
}

impl<T> Default for Order<T> {
    fn default() -> Self {
        Order { waiting: BinaryHeap::new(), next: None, highest: None, highest_at_sync: None, late: 0 }
    }
}

impl<T> Order<T> {
    /// Notes a serial, with an item if its event needs ordering, and passes on the items that are now due.
    #[inline]
    pub fn add(&mut self, serial: u32, item: Option<T>, mut pass: impl FnMut(T)) {
        let near = self.next.or(self.highest).unwrap_or(serial.into());
        let unused = i64::BITS - SERIAL_BITS;
        let place = near + ((i64::from(serial) - near) << unused >> unused);
        self.highest = self.highest.max(Some(place));
        if place == self.next.unwrap_or(0) {
            item.into_iter().for_each(&mut pass);
            self.next = Some(place + 1);
        } else {
            self.late += u64::from(item.is_some() && Some(place) < self.next);
            self.waiting.push(Waiting { place, item });
        }
        self.release(None, pass);
    }

    /// A serial that was missing at one sync packet and still is at the next was dropped before the trace began.
    pub fn synchronise(&mut self, pass: impl FnMut(T)) {
        let settled = std::mem::replace(&mut self.highest_at_sync, self.highest);
        self.release(settled, pass);
    }

    pub fn finish(&mut self, pass: impl FnMut(T)) {
        self.release(self.highest, pass);
    }

    #[inline]
    fn release(&mut self, settled: Option<i64>, mut pass: impl FnMut(T)) {
        while let (count, Some(first)) = (self.waiting.len(), self.waiting.peek_mut())
            && (Some(first.place) <= self.next.max(settled) || count > MOST_WAITING)
        {
            let Waiting { place, item } = PeekMut::pop(first);
            self.next = self.next.max(Some(place + 1));
            item.into_iter().for_each(&mut pass);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(order: &mut Order<u32>, serials: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut passed = Vec::new();
        serials.into_iter().for_each(|serial| order.add(serial, Some(serial), |item| passed.push(item)));
        passed
    }

    #[test]
    fn a_late_start_settles_at_the_second_sync_and_serials_wrap() {
        let (mut order, last, mut passed) = (Order::default(), (1 << SERIAL_BITS) - 1, Vec::new());
        assert_eq!(add(&mut order, [last - 2, last - 9]), []);
        order.synchronise(|item| passed.push(item));
        assert_eq!(add(&mut order, [last - 5, 1]), []);
        order.synchronise(|item| passed.push(item));
        assert_eq!(passed, [last - 9, last - 5, last - 2]);
        assert_eq!(add(&mut order, [0, last, last - 1]), [last - 1, last, 0, 1]);
    }

    #[test]
    fn a_missing_serial_holds_back_a_bounded_count() {
        let (mut order, most) = (Order::default(), MOST_WAITING as u32);
        assert_eq!(add(&mut order, [0].into_iter().chain(2..most + 2)), [0]);
        assert_eq!(add(&mut order, [most + 2]).len(), MOST_WAITING + 1);
    }
}
