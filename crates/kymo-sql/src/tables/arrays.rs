//! Makes Arrow arrays of a column's values. All text is `Utf8View`, whose cost does not grow with the catalog.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::builder::make_view;
use datafusion::arrow::array::{ArrayRef, Int64Array, StringViewArray};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};

/// A view holds this many bytes itself.
const INLINE_BYTES: usize = 12;
const REMEMBERED_NAME_BITS: u32 = 11;

/// A value of a BIGINT column.
pub trait Integer {
    fn bigint(self) -> Option<i64>;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            #[inline]
            fn bigint(self) -> Option<i64> {
                Some(self as i64)
            }
        }
    )*};
}

integers!(i64, u64, u32, u16);

impl<T: Integer> Integer for Option<T> {
    #[inline]
    fn bigint(self) -> Option<i64> {
        self?.bigint()
    }
}

/// Collects values, leaving the default where there is none. Validity costs nothing until the first null.
#[inline]
fn with_nulls<T: Default>(values: impl ExactSizeIterator<Item = Option<T>>) -> (Vec<T>, Option<NullBuffer>) {
    let (rows, mut validity) = (values.len(), Vec::new());
    let mut null_at = |row: usize| {
        if validity.is_empty() {
            validity = vec![u8::MAX; rows.div_ceil(8)];
        }
        validity[row / 8] &= !(1 << (row % 8));
        T::default()
    };
    let values = values.enumerate().map(|(row, value)| value.unwrap_or_else(|| null_at(row))).collect();
    (values, (!validity.is_empty()).then(|| BooleanBuffer::new(validity.into(), 0, rows).into()))
}

pub fn integers(values: impl ExactSizeIterator<Item = impl Integer>) -> ArrayRef {
    let (values, nulls) = with_nulls(values.map(Integer::bigint));
    Arc::new(Int64Array::new(values.into(), nulls))
}

/// The text of one array, in a single buffer: the engine's sorts and joins slow down with the count of buffers.
#[derive(Default)]
struct Texts(Vec<u8>);

impl Texts {
    #[inline]
    fn view(&mut self, text: &str) -> Option<u128> {
        let offset = u32::try_from(self.0.len()).ok()?;
        if text.len() > INLINE_BYTES {
            self.0.extend_from_slice(text.as_bytes());
        }
        Some(make_view(text.as_bytes(), 0, offset))
    }

    /// # Safety
    /// Each view must be empty, or one that this gave.
    unsafe fn into_array(mut self, (views, nulls): (Vec<u128>, Option<NullBuffer>)) -> ArrayRef {
        self.0.shrink_to_fit();
        let buffers = if self.0.is_empty() { Arc::default() } else { [self.0.into()].into() };
        // SAFETY: each view was made of a whole `str`, which if it is not inline lies at that offset of buffer 0.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) })
    }
}

/// Text that recurs, from the same address each time. A name is mostly copied once, and its view after that.
pub fn names<'a>(names: impl ExactSizeIterator<Item = Option<&'a str>>) -> ArrayRef {
    let (mut texts, mut remembered) = (Texts::default(), vec![("", 0); 1 << REMEMBERED_NAME_BITS]);
    let mut view = |name: &'a str| {
        let hash = (name.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - REMEMBERED_NAME_BITS);
        let slot = &mut remembered[hash as usize];
        if !std::ptr::eq(slot.0, name) {
            *slot = (name, texts.view(name)?);
        }
        Some(slot.1)
    };
    let views = with_nulls(names.map(|name| view(name?)));
    // SAFETY: every view is the default or came from `texts`.
    unsafe { texts.into_array(views) }
}

pub fn repeated(name: &str, rows: usize) -> ArrayRef {
    names(std::iter::repeat_n(Some(name), rows))
}

/// Text that `write` gives for each row, or null if it gives `None`. Bytes that are not UTF-8 are replaced.
pub fn texts<R>(rows: impl ExactSizeIterator<Item = R>, write: impl Fn(R, &mut Vec<u8>) -> Option<()>) -> ArrayRef {
    let (mut texts, mut text) = (Texts::default(), Vec::new());
    let views = with_nulls(rows.map(|row| {
        text.clear();
        write(row, &mut text)?;
        texts.view(&str::from_utf8(&text).map_or_else(|_| String::from_utf8_lossy(&text), Cow::Borrowed))
    }));
    // SAFETY: every view is the default or came from `texts`.
    unsafe { texts.into_array(views) }
}
