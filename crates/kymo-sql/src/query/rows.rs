//! A query's result, a page at a time, in types of this crate's own.

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Decimal128Array, Float64Array, RecordBatch, StringViewArray,
};
use datafusion::arrow::compute::{cast, concat_batches};
use datafusion::arrow::datatypes::{DataType, FieldRef, Int64Type};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::common::{Column, DFSchema};
use datafusion::error::Result;
use futures::TryStreamExt;

use super::Cancel;
use super::memory::SpillFolder;
use crate::scan::Batches;
use crate::{SqlError, SqlType};

/// The last word before `_ns` in the name of a column that holds points in time.
const TIME_WORDS: [&str; 11] =
    ["start", "end", "ts", "first", "last", "submit", "obtain", "alloc", "free", "wakeup", "unix"];

/// What a column of nanoseconds holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nanoseconds {
    /// Points in time, which people need exactly: `start_ns`, `ts_ns` and the like.
    Time,
    /// Lengths of time: any other number whose name ends in `_ns`.
    Length,
}

/// A column of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultColumn {
    /// Its name, with its table's in front if another column has the same.
    pub name: String,
    /// The type of its values. Those of any type that is not listed are given as text.
    pub sql_type: SqlType,
    /// Whether its name says that it holds nanoseconds.
    pub nanoseconds: Option<Nanoseconds>,
}

fn sql_type(data_type: &DataType) -> SqlType {
    match data_type {
        DataType::Boolean => SqlType::Boolean,
        DataType::Decimal128(_, 0) => SqlType::BigInt,
        other if other.is_integer() => SqlType::BigInt,
        other if other.is_numeric() => SqlType::Double,
        _ => SqlType::Varchar,
    }
}

impl ResultColumn {
    pub(super) fn all(schema: &DFSchema) -> Vec<ResultColumn> {
        let column = |(column, field): (Column, &FieldRef)| {
            let is_shared = schema.fields().iter().filter(|other| other.name() == field.name()).count() > 1;
            let sql_type = sql_type(field.data_type());
            let stem =
                field.name().strip_suffix("_ns").filter(|_| matches!(sql_type, SqlType::BigInt | SqlType::Double));
            let is_time = |stem: &str| stem.rsplit('_').next().is_some_and(|word| TIME_WORDS.contains(&word));
            let nanoseconds = stem.map(|stem| if is_time(stem) { Nanoseconds::Time } else { Nanoseconds::Length });
            ResultColumn { name: if is_shared { column.flat_name() } else { column.name }, sql_type, nanoseconds }
        };
        schema.columns().into_iter().zip(schema.fields()).map(column).collect()
    }
}

/// One value of a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// SQL's NULL.
    Null,
    /// Of a [`SqlType::Boolean`].
    Bool(bool),
    /// Of a [`SqlType::BigInt`]. Some functions give unsigned or wider integers.
    Int(i128),
    /// Of a [`SqlType::Double`]. It need not be finite.
    Float(f64),
    /// Of a [`SqlType::Varchar`]. It may hold anything, controls and markup included.
    Text(&'a str),
}

/// Some consecutive rows of a result.
#[derive(Clone, Debug)]
pub struct Page {
    columns: Vec<Values>,
    rows: usize,
}

#[derive(Clone, Debug)]
enum Values {
    Bool(BooleanArray),
    Int(Decimal128Array),
    Float(Float64Array),
    Text(StringViewArray),
}

fn formatted(array: &ArrayRef) -> Result<StringViewArray> {
    let (formatter, nulls) = (ArrayFormatter::try_new(array, &FormatOptions::new())?, array.logical_nulls());
    let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    (0..array.len()).map(|row| Ok(is_valid(row).then(|| formatter.value(row).try_to_string()).transpose()?)).collect()
}

impl Values {
    fn new(array: &ArrayRef) -> Result<Values> {
        Ok(match sql_type(array.data_type()) {
            SqlType::Boolean => Values::Bool(array.as_boolean().clone()),
            SqlType::BigInt => Values::Int(match array.as_primitive_opt::<Int64Type>() {
                Some(common) => common.unary(i128::from),
                None => cast(array, &DataType::Decimal128(38, 0))?.as_primitive().clone(),
            }),
            SqlType::Double => Values::Float(cast(array, &DataType::Float64)?.as_primitive().clone()),
            SqlType::Varchar => Values::Text(array.as_string_view_opt().cloned().map_or_else(|| formatted(array), Ok)?),
        })
    }

    #[inline]
    fn get(&self, row: usize) -> Value<'_> {
        match self {
            Values::Bool(array) if array.is_valid(row) => Value::Bool(array.value(row)),
            Values::Int(array) if array.is_valid(row) => Value::Int(array.value(row)),
            Values::Float(array) if array.is_valid(row) => Value::Float(array.value(row)),
            Values::Text(array) if array.is_valid(row) => Value::Text(array.value(row)),
            _ => Value::Null,
        }
    }
}

impl Page {
    fn new(batches: &[RecordBatch]) -> Result<Option<Page>> {
        let Some(first) = batches.first() else { return Ok(None) };
        let batch = concat_batches(first.schema_ref(), batches)?;
        Ok(Some(Page {
            columns: batch.columns().iter().map(Values::new).collect::<Result<_>>()?,
            rows: batch.num_rows(),
        }))
    }

    /// How many rows it has: at least one.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The values of one of its rows, a column after another.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.columns.iter().map(move |column| column.get(row))
    }
}

/// A running query. It works only a little ahead of its reader. Dropping it stops it, and removes what it spilled.
pub struct Rows {
    columns: Vec<ResultColumn>,
    warning: Option<String>,
    /// What the last page left of its last batch.
    rest: Option<RecordBatch>,
    /// None once it has ended.
    running: Option<(Batches, Option<SpillFolder>)>,
    cancel: Cancel,
}

impl Rows {
    pub(super) fn new(
        columns: Vec<ResultColumn>,
        warning: Option<String>,
        batches: Batches,
        cancel: Cancel,
        folder: Option<SpillFolder>,
    ) -> Rows {
        Rows { columns, warning, rest: None, running: Some((batches, folder)), cancel }
    }

    /// Its columns.
    pub fn columns(&self) -> &[ResultColumn] {
        &self.columns
    }

    /// A sentence on a likely mistake in the query.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, SqlError> {
        let Some((batches, _)) = self.running.as_mut().filter(|_| self.rest.is_none()) else {
            return Ok(self.rest.take());
        };
        let batch = self.cancel.wait(batches.try_next()).and_then(|batch| batch.map_err(SqlError::of_engine));
        if !matches!(batch, Ok(Some(_))) {
            self.running = None;
        }
        batch
    }

    /// Blocks until it has the next `rows` rows; only the last page has fewer. None after that, or after an error.
    pub fn next_page(&mut self, rows: usize) -> Result<Option<Page>, SqlError> {
        let (mut batches, mut missing) = (Vec::new(), rows.max(1));
        while missing > 0 {
            let Some(batch) = self.next_batch()? else { break };
            let taken = batch.num_rows().min(missing);
            self.rest = (taken < batch.num_rows()).then(|| batch.slice(taken, batch.num_rows() - taken));
            batches.push(batch.slice(0, taken));
            missing -= taken;
        }
        Page::new(&batches).map_err(SqlError::of_engine)
    }
}
