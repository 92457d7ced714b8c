use std::fmt;

/// The value of a typed field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// True or false.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    Uint(u64),
    /// A floating-point number, which need not be finite.
    Float(f64),
    /// An address in the traced program.
    Pointer(u64),
    /// Text, kept as it came: it need not be UTF-8.
    Text(&'a [u8]),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Uint(value) => value.fmt(f),
            Value::Float(value) => value.fmt(f),
            Value::Pointer(address) => write!(f, "{address:#x}"),
            Value::Text(bytes) => String::from_utf8_lossy(bytes).fmt(f),
        }
    }
}
