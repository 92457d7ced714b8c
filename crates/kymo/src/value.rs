use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

use kymo_ring::field::Tag;

use crate::Name;
use crate::entry::NONE;

/// The value of a field. Where text is wanted, as for a name, any of them is written as text.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// True or false.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    Uint(u64),
    /// A floating-point number.
    Float(f64),
    /// An address.
    Pointer(usize),
    /// Text, which need not be UTF-8.
    Text(&'a [u8]),
    /// Text that is formatted into the recording, with no allocation.
    Format(fmt::Arguments<'a>),
    /// Text that is sent only once.
    Interned(&'a Name),
}

impl Value<'_> {
    /// It as one word, unless it must be written out as text.
    #[inline]
    pub(crate) fn scalar(self) -> Option<(Tag, u64)> {
        Some(match self {
            Value::Bool(value) => (Tag::Bool, value.into()),
            Value::Int(value) => (Tag::Int, value as u64),
            Value::Uint(value) => (Tag::Uint, value),
            Value::Float(value) => (Tag::Float, value.to_bits()),
            Value::Pointer(address) => (Tag::Pointer, address as u64),
            Value::Interned(name) => (Tag::Name, Some(name.id()).filter(|&id| id != NONE)?.into()),
            Value::Text(_) | Value::Format(_) => return None,
        })
    }
}

/// A type that can be a field, a name or text.
///
/// ```
/// struct Entity(u32);
///
/// impl kymo::ToValue for Entity {
///     fn to_value(&self) -> kymo::Value<'_> {
///         self.0.to_value()
///     }
/// }
///
/// kymo::zone!("spawn", entity = Entity(7));
/// ```
pub trait ToValue {
    /// What is recorded for it.
    fn to_value(&self) -> Value<'_>;
}

macro_rules! to_value {
    (@one [$($generics:tt)*] $type:ty => |$this:ident| $value:expr) => {
        impl<$($generics)*> ToValue for $type {
            #[inline]
            fn to_value(&self) -> Value<'_> {
                let $this = self;
                $value
            }
        }
    };
    ($generics:tt $($type:ty),+ => |$this:ident| $value:expr) => {
        $(to_value!(@one $generics $type => |$this| $value);)+
    };
}

to_value!([] Value<'_> => |value| *value);
to_value!([] Name => |name| Value::Interned(name));
to_value!([] bool => |value| Value::Bool(*value));
to_value!([] i8, i16, i32, i64, isize => |value| Value::Int(*value as _));
to_value!([] u8, u16, u32, u64, usize => |value| Value::Uint(*value as _));
to_value!([] f32, f64 => |value| Value::Float(*value as _));
to_value!([] str, String => |text| Value::Text(text.as_bytes()));
to_value!([] [u8], Vec<u8> => |bytes| Value::Text(bytes));
to_value!([const N: usize] [u8; N] => |bytes| Value::Text(bytes));
to_value!([] CStr, CString => |text| Value::Text(text.to_bytes()));
to_value!([] OsStr, OsString => |text| Value::Text(text.as_encoded_bytes()));
to_value!([] Path, PathBuf => |path| path.as_os_str().to_value());
to_value!([] fmt::Arguments<'_> => |arguments| Value::Format(*arguments));
to_value!([T: ?Sized] *const T, *mut T => |pointer| Value::Pointer(pointer.addr()));
to_value!([T: ?Sized] NonNull<T> => |pointer| Value::Pointer(pointer.addr().get()));
to_value!([T: ?Sized + ToValue] &T, &mut T, Box<T>, Rc<T>, Arc<T> => |inner| T::to_value(inner));
to_value!([T: ?Sized + ToValue + ToOwned] Cow<'_, T> => |inner| T::to_value(inner));
