//! The tables. Each is a list of [`Column`]s over a [`Batch`] of rows, from which its schema, its pushdown, its Parquet
//! files and its documentation all follow.

mod arrays;
mod attachments;
mod column;
mod events;
mod list;
mod sites;
mod system;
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

/// The table of sums by site.
pub const SITES: &str = "sites";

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
    fn load(&mut self, trace: &Arc<Trace>, page: &Entry, wanted: &Wanted);
    /// Each row's key or site.
    fn ids(&self, owner: Owner) -> Vec<u32>;
}

impl<R: Row> StoredBatch for Vec<R> {
    const TABLE: kymo_store::Table = R::TABLE;

    fn load(&mut self, trace: &Arc<Trace>, page: &Entry, wanted: &Wanted) {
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
type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;
type ListReader = Box<dyn Fn(Input, Arc<Wanted>, Projection) -> Batches + Send + Sync>;
type Columns<B> = Arc<[Column<B>]>;

/// Rows of a list that make one batch. Few, since an image or a file may be large.
const LIST_BATCH_ROWS: usize = 1024;

/// Where some of a table's rows come from.
pub enum Source {
    Pages(kymo_store::Table, Box<dyn Fn() -> PageReader + Send + Sync>),
    /// Rows that one thread makes in turn, and a guess at their count.
    List(fn(&Trace) -> usize, ListReader),
}

impl Source {
    fn pages<B: StoredBatch>(
        columns: &Columns<B>,
        table: kymo_store::Table,
        load: fn(&mut B, &Arc<Trace>, &Entry, &Wanted),
    ) -> Source {
        let columns = Arc::clone(columns);
        let new_reader = move || -> PageReader {
            let (columns, mut batch) = (Arc::clone(&columns), B::default());
            Box::new(move |input, page, wanted, projection| {
                load(&mut batch, &input.trace, page, wanted);
                projection.batch(batch.rows().len(), |index| columns[index].array(&batch, input, |of| batch.ids(of)))
            })
        };
        Source::Pages(table, Box::new(new_reader))
    }

    fn list<R: Send + 'static, Rows: Iterator<Item = R> + Send + 'static>(
        columns: &Columns<Vec<R>>,
        guess: fn(&Trace) -> usize,
        list: impl Fn(Arc<Trace>, Arc<Wanted>) -> Rows + Send + Sync + 'static,
        key: fn(&R) -> u32,
    ) -> Source {
        let columns = Arc::clone(columns);
        let read = move |input: Input, wanted, projection: Projection| -> Batches {
            let (columns, mut rows) = (Arc::clone(&columns), list(Arc::clone(&input.trace), wanted).fuse());
            Box::new(std::iter::from_fn(move || {
                let batch: Vec<R> = rows.by_ref().take(LIST_BATCH_ROWS).collect();
                let array = |index: usize| columns[index].array(&batch, &input, |_| batch.iter().map(key).collect());
                (!batch.is_empty()).then(|| projection.batch(batch.len(), array))
            }))
        };
        Source::List(guess, Box::new(read))
    }
}

pub struct Table {
    pub name: &'static str,
    pub description: &'static str,
    pub headings: Vec<Arc<Heading>>,
    pub sources: Vec<Source>,
}

impl Table {
    fn new<B: Batch>(
        name: &'static str,
        description: &'static str,
        mut columns: Vec<Column<B>>,
        sources: impl FnOnce(&Columns<B>) -> Vec<Source>,
    ) -> Table {
        columns.push(Column::trace());
        let headings = columns.iter().map(Column::heading).collect();
        Table { name, description, headings, sources: sources(&columns.into()) }
    }

    /// A table over the store's pages, such as `Vec<Frame>`.
    fn stored<B: StoredBatch>(name: &'static str, description: &'static str, columns: Vec<Column<B>>) -> Table {
        Table::new(name, description, columns, |columns| vec![Source::pages(columns, B::TABLE, B::load)])
    }

    /// A table whose rows are in memory while a trace is open.
    fn listed<R: Send + 'static>(
        name: &'static str,
        description: &'static str,
        list: fn(&Arc<Trace>) -> Vec<R>,
        columns: Vec<Column<Vec<R>>>,
    ) -> Table {
        let rows = move |trace, _| list(&trace).into_iter();
        Table::new(name, description, columns, |columns| vec![Source::list(columns, |_| 1, rows, |_| 0)])
    }

    /// The store's tables that it reads by page.
    pub fn stored_in(&self) -> impl Iterator<Item = kymo_store::Table> {
        self.sources.iter().filter_map(|source| if let Source::Pages(table, _) = source { Some(*table) } else { None })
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
