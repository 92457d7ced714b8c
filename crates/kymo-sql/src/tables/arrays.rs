//! Makes Arrow arrays of a column's values. All text is `Utf8View`, whose cost does not grow with the catalog.

use std::sync::Arc;

use datafusion::arrow::array::builder::make_view;
use datafusion::arrow::array::{ArrayRef, Int64Array, NullBufferBuilder, StringViewArray, StringViewBuilder};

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
fn with_nulls<T: Default>(values: impl ExactSizeIterator<Item = Option<T>>) -> (Vec<T>, NullBufferBuilder) {
    let mut nulls = NullBufferBuilder::new(values.len());
    let mut null_at = |row: usize| {
        nulls.append_n_non_nulls(row - nulls.len());
        nulls.append_null();
        T::default()
    };
    let values: Vec<T> = values.enumerate().map(|(row, value)| value.unwrap_or_else(|| null_at(row))).collect();
    nulls.append_n_non_nulls(values.len() - nulls.len());
    (values, nulls)
}

pub fn integers(values: impl ExactSizeIterator<Item = impl Integer>) -> ArrayRef {
    let (values, mut nulls) = with_nulls(values.map(Integer::bigint));
    Arc::new(Int64Array::new(values.into(), nulls.finish()))
}

/// Text that recurs, from the same address each time. A name is mostly copied once, and its view after that.
pub fn names<'a>(names: impl ExactSizeIterator<Item = Option<&'a str>>) -> ArrayRef {
    let (mut bytes, mut remembered) = (Vec::new(), vec![("", 0); 1 << REMEMBERED_NAME_BITS]);
    let mut view = |name: &'a str| {
        let hash = (name.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - REMEMBERED_NAME_BITS);
        let slot = &mut remembered[hash as usize];
        if !std::ptr::eq(slot.0, name) {
            let offset = u32::try_from(bytes.len() + name.len()).ok()? - name.len() as u32;
            *slot = (name, make_view(name.as_bytes(), 0, offset));
            if name.len() > INLINE_BYTES {
                bytes.extend_from_slice(name.as_bytes());
            }
        }
        Some(slot.1)
    };
    let (views, mut nulls) = with_nulls(names.map(|name| view(name?)));
    let buffers = if bytes.is_empty() { Arc::default() } else { [bytes.into()].into() };
    // SAFETY: each view is empty or was made of a whole `str`, which if it is not inline lies at that offset of buffer 0.
    Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls.finish()) })
}

pub fn repeated(name: &str, rows: usize) -> ArrayRef {
    names(std::iter::repeat_n(Some(name), rows))
}

/// Text that `write` gives for each row, or null if it gives `None`. Bytes that are not UTF-8 are replaced.
pub fn texts<R>(rows: impl ExactSizeIterator<Item = R>, write: impl Fn(R, &mut Vec<u8>) -> Option<()>) -> ArrayRef {
    let (mut array, mut text) = (StringViewBuilder::with_capacity(rows.len()), Vec::new());
    for row in rows {
        text.clear();
        match write(row, &mut text).map(|()| str::from_utf8(&text)) {
            Some(Ok(text)) => array.append_value(text),
            Some(Err(_)) => array.append_value(String::from_utf8_lossy(&text)),
            None => array.append_null(),
        }
    }
    Arc::new(array.finish())
}
