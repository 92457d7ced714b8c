//! A step of a plan that has no inputs of the engine's: its batches come from a function.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use futures::stream::BoxStream;

pub type Batches = BoxStream<'static, Result<RecordBatch>>;

/// How large a [`Leaf`] is.
pub struct Size {
    pub partitions: usize,
    /// A guess, by which the engine picks the side of a join to hold in memory.
    pub rows: Option<usize>,
}

pub struct Leaf {
    /// What `EXPLAIN` shows.
    label: String,
    rows: Option<usize>,
    properties: Arc<PlanProperties>,
    open: Box<dyn Fn(usize, Arc<TaskContext>) -> Result<Batches> + Send + Sync>,
}

impl Leaf {
    /// `open` gives the batches of one partition, and may be called again for it, as by a recursive query.
    pub fn plan(
        label: String,
        schema: SchemaRef,
        size: Size,
        open: impl Fn(usize, Arc<TaskContext>) -> Result<Batches> + Send + Sync + 'static,
    ) -> Arc<dyn ExecutionPlan> {
        let (columns, partitioning) =
            (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(size.partitions));
        let properties = PlanProperties::new(columns, partitioning, EmissionType::Incremental, Boundedness::Bounded)
            .with_scheduling_type(SchedulingType::Cooperative);
        Arc::new(Leaf { label, rows: size.rows, properties: properties.into(), open: Box::new(open) })
    }
}

impl fmt::Debug for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl DisplayAs for Leaf {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl ExecutionPlan for Leaf {
    fn name(&self) -> &str {
        "kymo"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(self.schema(), (self.open)(partition, context)?))))
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let parts = args.partition().map_or(1, |_| self.properties.partitioning.partition_count());
        let rows = self.rows.map_or(Precision::Absent, |rows| Precision::Inexact(rows / parts));
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(rows)))
    }
}
