//! Text, arrays and values, as C passes them.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use kymo::ToValue;

use crate::described::Name;

/// Null, or a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Text(pub *const c_char);

impl Default for Text {
    fn default() -> Text {
        Text(ptr::null())
    }
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the header requires a string that ends in a zero.
        if self.0.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// A copy that outlives the caller's library.
    pub fn leak(&self) -> &'static str {
        self.lossy().into_owned().leak()
    }
}

impl ToValue for Text {
    fn to_value(&self) -> kymo::Value<'_> {
        kymo::Value::Text(self.bytes())
    }
}

/// # Safety
///
/// `first` is null, or the first of `count` items that stay unchanged for `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

pub(crate) fn colour(rgb: u32) -> Option<u32> {
    Some(rgb & 0xff_ffff).filter(|_| rgb != 0)
}

#[repr(C)]
pub(crate) union Content {
    int: i64,
    uint: u64,
    float: f64,
    pointer: *const c_void,
}

#[repr(C)]
pub(crate) struct Value {
    pub kind: u32,
    pub length: u32,
    pub content: Content,
}

impl ToValue for Value {
    #[inline]
    fn to_value(&self) -> kymo::Value<'_> {
        use kymo::Value::*;
        let content = &self.content;
        // SAFETY: the header's constructors set the member that goes with the kind, in the order of its enum.
        unsafe {
            match self.kind {
                0 if !content.pointer.is_null() => Text(CStr::from_ptr(content.pointer.cast()).to_bytes()),
                1 => Text(array(content.pointer.cast(), self.length as usize)),
                2 => content.pointer.cast::<Name>().as_ref().and_then(Name::get).map_or(Text(&[]), Interned),
                3 => Bool(content.uint != 0),
                4 => Int(content.int),
                5 => Uint(content.uint),
                6 => Float(content.float),
                7 => Pointer(content.pointer.addr()),
                _ => Text(&[]),
            }
        }
    }
}

#[repr(C)]
pub(crate) struct Field {
    pub key: Text,
    pub value: Value,
}
