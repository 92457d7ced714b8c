//! The few greatest of very many.

/// Keeps the `MOST` items with the greatest sizes. Of equal ones, it keeps those that came first.
#[derive(Clone, Debug)]
pub struct Greatest<T, const MOST: usize>(Vec<(u64, T)>);

impl<T, const MOST: usize> Default for Greatest<T, MOST> {
    fn default() -> Self {
        Greatest(Vec::new())
    }
}

impl<T, const MOST: usize> Greatest<T, MOST> {
    #[inline]
    pub(crate) fn offer(&mut self, size: u64, item: T) {
        if self.0.get(MOST - 1).is_none_or(|least| size > least.0) {
            self.0.truncate(MOST - 1);
            self.0.insert(self.0.partition_point(|kept| kept.0 >= size), (size, item));
        }
    }

    /// The items, the greatest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }
}
