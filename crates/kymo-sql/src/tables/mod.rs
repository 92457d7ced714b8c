//! The tables. Each is a list of [`Column`]s over a [`Batch`] of rows, from which its schema, its pushdown, its Parquet
//! files and its documentation all follow.

mod arrays;
mod column;
mod list;
mod zones;

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::error::Result;
use kymo_store::{Entry, Row, Trace};

pub use self::arrays::repeated;
use self::column::Column;
pub use self::column::{Heading, Owner, Role, SqlType};
use crate::input::Input;
use crate::scan::Wanted;

/// The column that every table has, last, as in a partitioned data set.
pub const TRACE: &str = "trace";

/// Every table.
pub static TABLES: LazyLock<Vec<Table>> = LazyLock::new(list::all);

pub fn zones() -> &'static Table {
    named("zones").expect("the list of tables has zones")
}

pub fn named(name: &str) -> Option<&'static Table> {
    TABLES.iter().find(|table| table.name == name)
}

/// Rows that become one batch of arrays.
pub trait Batch: Default + Send + 'static {
    type Row<'a>;

    fn rows(&self) -> impl ExactSizeIterator<Item = Self::Row<'_>>;
}

impl<R: Send + 'static> Batch for Vec<R> {
    type Row<'a> = &'a R;

    fn rows(&self) -> impl ExactSizeIterator<Item = &R> {
        self.iter()
    }
}

/// A batch that is a page of the store.
pub trait StoredBatch: Batch {
    const TABLE: kymo_store::Table;

    /// Replaces its rows with the wanted ones of a page.
    fn load(&mut self, trace: &Trace, page: &Entry, wanted: &Wanted);
    /// Each row's key or site.
    fn ids(&self, owner: Owner) -> Vec<u32>;
}

impl<R: Row> StoredBatch for Vec<R> {
    const TABLE: kymo_store::Table = R::TABLE;

    fn load(&mut self, trace: &Trace, page: &Entry, wanted: &Wanted) {
        trace.read_page(page, self);
        self.retain(|row| wanted.admits(row.span()) && wanted.keys.contains(row.key()));
    }

    fn ids(&self, _: Owner) -> Vec<u32> {
        self.iter().map(R::key).collect()
    }
}

/// Some of a table's columns, and their schema.
#[derive(Clone, Debug)]
pub struct Projection {
    columns: Vec<usize>,
    pub schema: SchemaRef,
}

impl Projection {
    fn batch(&self, rows: usize, array: impl Fn(usize) -> ArrayRef) -> Result<RecordBatch> {
        let arrays = self.columns.iter().map(|&column| array(column)).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), arrays, &options)?)
    }
}

/// Reads a page, into buffers that it keeps for the next.
pub type PageReader = Box<dyn FnMut(&Input, &Entry, &Wanted, &Projection) -> Result<RecordBatch> + Send>;
type ListReader = Box<dyn Fn(&Input, &Projection) -> Result<RecordBatch> + Send + Sync>;

/// Where a table's rows come from.
pub enum Source {
    Pages(kymo_store::Table, Box<dyn Fn() -> PageReader + Send + Sync>),
    List(ListReader),
}

pub struct Table {
    pub name: &'static str,
    pub description: &'static str,
    pub headings: Vec<Arc<Heading>>,
    pub source: Source,
}

fn with_trace<B: Batch>(mut columns: Vec<Column<B>>) -> (Vec<Arc<Heading>>, Arc<[Column<B>]>) {
    columns.push(Column::trace());
    (columns.iter().map(Column::heading).collect(), columns.into())
}

impl Table {
    /// A table over the store's pages, such as `Vec<Frame>`.
    fn stored<B: StoredBatch>(name: &'static str, description: &'static str, columns: Vec<Column<B>>) -> Table {
        let (headings, columns) = with_trace(columns);
        let new_reader = move || -> PageReader {
            let (columns, mut batch) = (Arc::clone(&columns), B::default());
            Box::new(move |input, page, wanted, projection| {
                batch.load(&input.trace, page, wanted);
                projection.batch(batch.rows().len(), |index| columns[index].array(&batch, input, |of| batch.ids(of)))
            })
        };
        Table { name, description, headings, source: Source::Pages(B::TABLE, Box::new(new_reader)) }
    }

    /// A table whose rows are in memory while a trace is open.
    fn listed<R: Send + 'static>(
        name: &'static str,
        description: &'static str,
        list: fn(&Arc<Trace>) -> Vec<R>,
        columns: Vec<Column<Vec<R>>>,
    ) -> Table {
        let (headings, columns) = with_trace(columns);
        let read = move |input: &Input, projection: &Projection| {
            let rows = list(&input.trace);
            projection.batch(rows.len(), |index| columns[index].array(&rows, input, |_| Vec::new()))
        };
        Table { name, description, headings, source: Source::List(Box::new(read)) }
    }

    /// A table that no source fills.
    fn empty(
        name: &'static str,
        description: &'static str,
        columns: &[(&'static str, SqlType, &'static str)],
    ) -> Table {
        let columns = columns.iter().map(|&(name, sql_type, description)| Column::null(name, sql_type, description));
        Table::listed::<()>(name, description, |_| Vec::new(), columns.collect())
    }

    pub fn heading(&self, name: &str) -> Option<&Heading> {
        self.headings.iter().find(|heading| heading.name == name).map(|heading| &**heading)
    }

    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Projection {
        let columns: Vec<usize> = columns.into_iter().collect();
        let fields: Vec<_> = columns.iter().map(|&column| self.headings[column].field()).collect();
        Projection { columns, schema: Arc::new(Schema::new(fields)) }
    }

    pub fn schema(&self) -> SchemaRef {
        self.project(0..self.headings.len()).schema
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
