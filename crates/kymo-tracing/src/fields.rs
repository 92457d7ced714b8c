//! The values of fields.

use std::fmt;

use kymo::{Name, ToValue, Value};
use smallvec::SmallVec;
use tracing_core::field::{Field, Visit};

/// Gives each field to a function, as one of kymo's values.
pub(crate) struct Each<F>(F);

pub(crate) fn each<F: FnMut(&Field, Value<'_>)>(take: F) -> Each<F> {
    Each(take)
}

macro_rules! visit {
    ($($method:ident($value:ident: $type:ty) => $converted:expr,)+) => {$(
        #[inline]
        fn $method(&mut self, field: &Field, $value: $type) {
            self.0(field, $converted)
        }
    )+};
}

impl<F: FnMut(&Field, Value<'_>)> Visit for Each<F> {
    visit! {
        record_bool(value: bool) => Value::Bool(value),
        record_i64(value: i64) => Value::Int(value),
        record_u64(value: u64) => Value::Uint(value),
        record_f64(value: f64) => Value::Float(value),
        record_i128(value: i128) => value.try_into().map_or(Value::Format(format_args!("{value}")), Value::Int),
        record_u128(value: u128) => value.try_into().map_or(Value::Format(format_args!("{value}")), Value::Uint),
        record_str(value: &str) => value.to_value(),
        record_debug(value: &dyn fmt::Debug) => Value::Format(format_args!("{value:?}")),
    }
}

/// A value that outlasts the call that gave it.
pub(crate) enum Kept {
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f64),
    Text(String),
}

impl Kept {
    #[inline]
    pub fn of(value: Value<'_>) -> Kept {
        match value {
            Value::Bool(value) => Kept::Bool(value),
            Value::Int(value) => Kept::Int(value),
            Value::Uint(value) => Kept::Uint(value),
            Value::Float(value) => Kept::Float(value),
            text => Kept::Text(to_string(text)),
        }
    }
}

fn to_string(value: Value<'_>) -> String {
    let mut text = String::new();
    match value {
        Value::Text(bytes) => text.push_str(&String::from_utf8_lossy(bytes)),
        // Unlike `to_string`, this does not panic if a formatter fails.
        Value::Format(arguments) => _ = fmt::write(&mut text, arguments),
        _ => {}
    }
    text
}

impl ToValue for Kept {
    #[inline]
    fn to_value(&self) -> Value<'_> {
        match self {
            Kept::Bool(value) => value.to_value(),
            Kept::Int(value) => value.to_value(),
            Kept::Uint(value) => value.to_value(),
            Kept::Float(value) => value.to_value(),
            Kept::Text(text) => text.to_value(),
        }
    }
}

pub(crate) type Fields = SmallVec<[(&'static Name, Kept); 2]>;
