//! `ancestors` and `descendants`: for each zone that is given, a scan of `zones` that keeps to its family.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableType, cast};
use datafusion::physical_plan::ExecutionPlan;
use futures::{StreamExt, TryStreamExt, stream};
use kymo_analysis::family::{self, Stretch};
use kymo_model::{Span, ZoneId};

use super::relations::{column, prepare, trace_column};
use crate::input::{Input, Inputs};
use crate::scan::{Leaf, Scan, Size, Wanted, asked_for};
use crate::tables::{self, Projection, TRACE};

#[derive(Clone, Copy, Debug)]
pub enum Direction {
    Ancestors,
    Descendants,
}

#[derive(Debug)]
pub struct Family {
    direction: Direction,
    /// The `trace` and `id` of each zone to start from.
    starts: LogicalPlan,
    inputs: Inputs,
}

impl Family {
    pub fn new(direction: Direction, zones: LogicalPlan, inputs: &Inputs) -> Result<Family> {
        let id = match &zones.schema().columns()[..] {
            [only] => only.clone().into(),
            _ => column(&zones, "id")?,
        };
        let trace = cast(trace_column(&zones, inputs)?, DataType::Utf8View).alias(TRACE);
        let starts =
            LogicalPlanBuilder::from(zones).project([trace, cast(id, DataType::Int64).alias("id")])?.build()?;
        Ok(Family { direction, starts, inputs: Arc::clone(inputs) })
    }
}

/// What a query asks of each zone's family.
struct Search {
    direction: Direction,
    inputs: Inputs,
    of_zones: Projection,
    /// The place of `from_id` among the columns, if it is asked for.
    from_id: Option<usize>,
    schema: SchemaRef,
}

impl Search {
    fn wanted(&self, input: &Input, id: i64) -> Option<Wanted> {
        let start = family::find(&input.trace, ZoneId::from_number(id)?)?;
        Some(Wanted::during(Span::ALL).within(match self.direction {
            Direction::Ancestors => family::ancestors(&input.trace, &start).iter().map(Stretch::from).collect(),
            Direction::Descendants => vec![family::descendants(&input.trace, &start)],
        }))
    }

    /// The family of one row of `starts`. The first batch is empty, so that even a search in vain can be cancelled.
    fn batches(self: Arc<Self>, starts: &RecordBatch, row: usize) -> impl Iterator<Item = Result<RecordBatch>> + use<> {
        let (trace, id) =
            (starts.column(0).as_string_view().value(row), starts.column(1).as_primitive::<Int64Type>().value(row));
        let is_given = starts.columns().iter().all(|column| column.is_valid(row));
        let input = self.inputs.iter().find(|input| is_given && input.name == trace);
        let part = input.and_then(|input| Some((input.clone(), Arc::new(self.wanted(input, id)?))));
        let scan =
            Scan { table: tables::zones(), projection: self.of_zones.clone(), parts: part.into_iter().collect() };
        let empty = RecordBatch::new_empty(Arc::clone(&self.schema));
        std::iter::once(Ok(empty)).chain(scan.batches(0, 1).map(move |zones| {
            let (_, mut columns, rows) = zones?.into_parts();
            if let Some(place) = self.from_id {
                columns.insert(place, Arc::new(Int64Array::from_value(id, rows)) as ArrayRef);
            }
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), columns, &options)?)
        }))
    }
}

#[async_trait]
impl TableProvider for Family {
    fn schema(&self) -> SchemaRef {
        let fields = tables::zones().headings.iter().map(|heading| heading.field());
        Arc::new(Schema::new(fields.chain([Field::new("from_id", DataType::Int64, true)]).collect::<Vec<_>>()))
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let from_id = tables::zones().headings.len();
        let asked = asked_for(projection, from_id + 1);
        let search = Arc::new(Search {
            direction: self.direction,
            inputs: Arc::clone(&self.inputs),
            of_zones: tables::zones().project(asked.iter().copied().filter(|&column| column != from_id)),
            from_id: asked.iter().position(|&column| column == from_id),
            schema: Arc::new(self.schema().project(&asked)?),
        });
        let (starts, size) = (prepare(session, &self.starts).await?, Size { partitions: 1, rows: None });
        Ok(Leaf::plan(format!("{:?}", self.direction), Arc::clone(&search.schema), size, move |_, context| {
            let search = Arc::clone(&search);
            let families = starts(context)?.map_ok(move |starts| {
                let search = Arc::clone(&search);
                stream::iter((0..starts.num_rows()).flat_map(move |row| Arc::clone(&search).batches(&starts, row)))
            });
            Ok(families.try_flatten().boxed())
        }))
    }
}
