//! `field` and its typed variants.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, BooleanArray, Float64Array, Int64Array, StringViewArray};
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};

use crate::fields;
use crate::tables::SqlType;

fn variant<A: Array + 'static>(
    name: &str,
    gives: SqlType,
    collect: fn(&mut dyn Iterator<Item = Option<Cow<'_, str>>>) -> A,
) -> ScalarUDF {
    let run = move |arguments: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let pairs = arrays[0].as_string_view().iter().zip(arrays[1].as_string_view());
        Ok(ColumnarValue::Array(Arc::new(collect(&mut pairs.map(|(object, key)| fields::read(object?, key?))))))
    };
    create_udf(name, vec![SqlType::Varchar.arrow(); 2], gives.arrow(), Volatility::Immutable, Arc::new(run))
}

/// A labelled address reads `name (0x7f00)`.
fn integer(text: &str) -> Option<i64> {
    let labelled = || Some(text.strip_suffix(')')?.rsplit_once(" (0x")?.1);
    match text.strip_prefix("0x").or_else(labelled) {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None => text.parse().ok(),
    }
}

pub fn all() -> [ScalarUDF; 4] {
    [
        variant::<StringViewArray>("field", SqlType::Varchar, |values| values.collect()),
        variant::<Int64Array>("field_int", SqlType::BigInt, |values| values.map(|text| integer(&text?)).collect()),
        variant::<Float64Array>("field_float", SqlType::Double, |values| {
            values.map(|text| text?.parse::<f64>().ok()).collect()
        }),
        variant::<BooleanArray>("field_bool", SqlType::Boolean, |values| {
            values.map(|text| text?.parse::<bool>().ok()).collect()
        }),
    ]
}
