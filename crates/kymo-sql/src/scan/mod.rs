//! Streams a table from the store, a page at a time.
//!
//! Each partition walks the index by itself and takes every n-th page, so partitions share nothing. A page with no
//! wanted row still makes a batch, an empty one: between batches is where a query can be cancelled.

mod leaf;
mod pushdown;
mod wanted;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::StreamExt;

pub use self::leaf::{Batches, Leaf, Size};
use self::pushdown::Pushdown;
pub use self::wanted::Wanted;
use crate::input::{Input, Inputs};
use crate::tables::{Projection, Source, Table};

/// Fewer rows than this are not worth a thread.
const PARTITION_ROWS: usize = 1 << 16;

/// The wanted rows and columns of one table, in some traces.
#[derive(Clone)]
pub struct Scan {
    pub table: &'static Table,
    pub projection: Projection,
    pub parts: Vec<(Input, Arc<Wanted>)>,
}

impl Scan {
    /// How many rows it reads, if it is not stopped at `limit`, and by how many threads it is best read.
    pub fn size(&self, limit: Option<usize>, threads: usize) -> Size {
        let rows = |(input, wanted): &(Input, Arc<Wanted>), source: &Source| match source {
            Source::Pages(stored, _) => wanted.rows_to_read(&input.trace, *stored) as usize,
            Source::List(guess, _) => guess(&input.trace),
        };
        let counts = self.parts.iter().flat_map(|part| self.table.sources.iter().map(move |source| rows(part, source)));
        let rows = counts.fold(0, usize::saturating_add).min(limit.unwrap_or(usize::MAX));
        Size { partitions: (rows / PARTITION_ROWS).clamp(1, threads), rows: Some(rows) }
    }

    pub fn batches(self, partition: usize, partitions: usize) -> impl Iterator<Item = Result<RecordBatch>> + Send {
        self.table.sources.iter().flat_map(move |source| self.clone().batches_of(source, partition, partitions))
    }

    fn batches_of(
        self,
        source: &'static Source,
        partition: usize,
        partitions: usize,
    ) -> Box<dyn Iterator<Item = Result<RecordBatch>> + Send> {
        let Scan { projection, parts, .. } = self;
        match source {
            Source::List(_, read) => {
                let parts = parts.into_iter().skip(partition).step_by(partitions);
                Box::new(parts.flat_map(move |(input, wanted)| read(input, wanted, projection.clone())))
            }
            Source::Pages(stored, new_reader) => {
                let mut read = new_reader();
                let pages = parts
                    .into_iter()
                    .map(Arc::new)
                    .flat_map(|part| part.1.pages(&part.0.trace, *stored).map(move |page| (Arc::clone(&part), page)));
                let pages = pages.skip(partition).step_by(partitions);
                Box::new(pages.map(move |(part, page)| read(&part.0, &page, &part.1, &projection)))
            }
        }
    }
}

/// The columns that the engine asks for, out of `count`.
pub fn asked_for(projection: Option<&[usize]>, count: usize) -> Vec<usize> {
    projection.map_or_else(|| (0..count).collect(), <[usize]>::to_vec)
}

/// A table as the engine sees it.
#[derive(Debug)]
pub struct Provider {
    pub table: &'static Table,
    pub inputs: Inputs,
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; filters.len()])
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let pushdown = Pushdown { table: self.table, filters, session };
        let parts = self.inputs.iter().filter_map(|input| Some((input.clone(), Arc::new(pushdown.wanted(input)?))));
        let projection = self.table.project(asked_for(projection, self.table.headings.len()));
        let scan = Scan { table: self.table, projection, parts: parts.collect() };
        let size @ Size { partitions, rows } = scan.size(limit, session.config().target_partitions());
        let label = format!("Scan: table={}, traces={}, rows={}", self.table.name, scan.parts.len(), rows.unwrap_or(0));
        Ok(Leaf::plan(label, Arc::clone(&scan.projection.schema), size, move |partition, _| {
            Ok(futures::stream::iter(scan.clone().batches(partition, partitions)).boxed())
        }))
    }
}
