//! A column: its name, type and description, how to get its values, and what a filter on it tells a scan.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, Float64Array, new_null_array};
use datafusion::arrow::datatypes::{DataType, Field};
use kymo_model::Catalog;

use super::arrays::{self, Integer};
use super::{Batch, TRACE};
use crate::input::Input;

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlType {
    /// True or false.
    Boolean,
    /// An integer.
    BigInt,
    /// A floating-point number.
    Double,
    /// Text.
    Varchar,
}

impl SqlType {
    /// Its name in SQL.
    pub fn as_str(self) -> &'static str {
        ["BOOLEAN", "BIGINT", "DOUBLE", "VARCHAR"][self as usize]
    }

    pub(crate) fn arrow(self) -> DataType {
        match self {
            SqlType::Boolean => DataType::Boolean,
            SqlType::BigInt => DataType::Int64,
            SqlType::Double => DataType::Float64,
            SqlType::Varchar => DataType::Utf8View,
        }
    }
}

type Builder<B> = Box<dyn Fn(&B, &Catalog) -> ArrayRef + Send + Sync>;

/// An id that a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The [key](kymo_store::Row::key) by which the index finds it.
    Key,
    /// A zone's site.
    Site,
}

/// The values of a column that depends on one id alone. A filter on such columns is tried on the catalog first.
pub struct Lookup {
    pub owner: Owner,
    /// How many such ids there are.
    pub count: fn(&Catalog) -> usize,
    pub build: Builder<Vec<u32>>,
}

/// What a filter on a column tells a scan.
pub enum Role {
    Plain,
    Trace,
    /// The start of the row's [span](kymo_store::Row::span), or another time within it.
    Time,
    /// The length of the row's span, or of a part of it.
    Length,
    ZoneId,
    ParentId,
    Lookup(Lookup),
}

/// All that is known of a column without its rows.
pub struct Heading {
    pub name: &'static str,
    pub sql_type: SqlType,
    pub description: &'static str,
    pub role: Role,
}

impl Heading {
    pub fn field(&self) -> Field {
        Field::new(self.name, self.sql_type.arrow(), true)
    }
}

pub struct Column<B> {
    heading: Arc<Heading>,
    /// None where the heading says it all.
    build: Option<Builder<B>>,
}

impl<B: Batch> Column<B> {
    fn new(
        name: &'static str,
        sql_type: SqlType,
        description: &'static str,
        role: Role,
        build: Option<Builder<B>>,
    ) -> Self {
        Column { heading: Arc::new(Heading { name, sql_type, description, role }), build }
    }

    fn built(
        name: &'static str,
        sql_type: SqlType,
        description: &'static str,
        build: impl Fn(&B, &Catalog) -> ArrayRef + Send + Sync + 'static,
    ) -> Self {
        Column::new(name, sql_type, description, Role::Plain, Some(Box::new(build)))
    }

    pub(super) fn trace() -> Self {
        Column::new(TRACE, SqlType::Varchar, "The file that the row came from.", Role::Trace, None)
    }

    pub fn int<I: Integer>(
        name: &'static str,
        description: &'static str,
        get: impl Fn(B::Row<'_>, &Catalog) -> I + Send + Sync + 'static,
    ) -> Self {
        Column::built(name, SqlType::BigInt, description, move |batch: &B, catalog| {
            arrays::integers(batch.rows().map(|row| get(row, catalog)))
        })
    }

    pub fn float(
        name: &'static str,
        description: &'static str,
        get: impl Fn(B::Row<'_>) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Column::built(name, SqlType::Double, description, move |batch: &B, _| {
            Arc::new(Float64Array::from_iter_values(batch.rows().map(&get)))
        })
    }

    pub fn boolean(
        name: &'static str,
        description: &'static str,
        get: impl Fn(B::Row<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        Column::built(name, SqlType::Boolean, description, move |batch: &B, _| {
            Arc::new(BooleanArray::new(batch.rows().map(&get).collect(), None))
        })
    }

    /// Text from the catalog, or a fixed word.
    pub fn name(
        name: &'static str,
        description: &'static str,
        get: impl for<'c> Fn(B::Row<'_>, &'c Catalog) -> Option<&'c str> + Send + Sync + 'static,
    ) -> Self {
        Column::built(name, SqlType::Varchar, description, move |batch: &B, catalog| {
            arrays::names(batch.rows().map(|row| get(row, catalog)))
        })
    }

    /// A row's own text, which need not be UTF-8. `write` gives `None` for null.
    pub fn text(
        name: &'static str,
        description: &'static str,
        write: impl Fn(B::Row<'_>, &Catalog, &mut Vec<u8>) -> Option<()> + Send + Sync + 'static,
    ) -> Self {
        Column::built(name, SqlType::Varchar, description, move |batch: &B, catalog| {
            arrays::texts(batch.rows(), |row, out| write(row, catalog, out))
        })
    }

    /// A column of a stored table that depends only on each row's key or site, of which there are `count`.
    pub fn by(owner: Owner, count: fn(&Catalog) -> usize, column: Column<Vec<u32>>) -> Self {
        let Heading { name, sql_type, description, .. } = *column.heading;
        let role = column.build.map_or(Role::Plain, |build| Role::Lookup(Lookup { owner, count, build }));
        Column::new(name, sql_type, description, role, None)
    }

    pub fn role(self, role: Role) -> Self {
        Column::new(self.heading.name, self.heading.sql_type, self.heading.description, role, self.build)
    }

    pub(super) fn heading(&self) -> Arc<Heading> {
        Arc::clone(&self.heading)
    }

    pub(super) fn array(&self, batch: &B, input: &Input, ids: impl Fn(Owner) -> Vec<u32>) -> ArrayRef {
        match (&self.build, &self.heading.role) {
            (Some(build), _) => build(batch, input.trace.catalog()),
            (None, Role::Lookup(lookup)) => (lookup.build)(&ids(lookup.owner), input.trace.catalog()),
            (None, Role::Trace) => arrays::repeated(&input.name, batch.rows().len()),
            (None, _) => new_null_array(&self.heading.sql_type.arrow(), batch.rows().len()),
        }
    }
}
