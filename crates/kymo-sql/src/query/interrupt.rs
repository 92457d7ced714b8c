//! The engine stops a cancelled query only where it reads, but a join can work for hours without reading anything.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec, NestedLoopJoinExecBuilder};

use super::Cancel;

/// Has a join yield between the batches that it gives, and fail in its condition if that is rejecting every pair.
#[derive(Debug)]
pub struct InterruptibleJoins(pub Cancel);

impl InterruptibleJoins {
    fn checking(&self, filter: &JoinFilter, config: &ConfigOptions) -> Result<Option<JoinFilter>> {
        let cancel = self.0.clone();
        let pass_on = move |arguments: &[ColumnarValue]| match cancel.is_cancelled() {
            true => Err(DataFusionError::Execution("the query was cancelled".into())),
            false => Ok(arguments[0].clone()),
        };
        let (name, boolean) = ("unless_cancelled", DataType::Boolean);
        let check = create_udf(name, vec![boolean.clone()], boolean, Volatility::Volatile, Arc::new(pass_on));
        let condition = vec![Arc::clone(filter.expression())];
        let checked = ScalarFunctionExpr::try_new(check.into(), condition, filter.schema(), config.clone().into())?;
        Ok(Some(JoinFilter::new(Arc::new(checked), filter.column_indices().to_vec(), Arc::clone(filter.schema()))))
    }

    fn interruptible(&self, join: Arc<dyn ExecutionPlan>, config: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let join: Arc<dyn ExecutionPlan> = if let Some(nested) = join.downcast_ref::<NestedLoopJoinExec>()
            && let Some(filter) = nested.filter()
        {
            Arc::new(NestedLoopJoinExecBuilder::from(nested).with_filter(self.checking(filter, config)?).build()?)
        } else if let Some(hashed) = join.downcast_ref::<HashJoinExec>()
            && let Some(filter) = hashed.filter()
        {
            Arc::new(hashed.builder().with_filter(self.checking(filter, config)?).build()?)
        } else {
            join
        };
        Ok(Arc::new(CooperativeExec::new(join)))
    }
}

impl PhysicalOptimizerRule for InterruptibleJoins {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, config: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let wrap = |step: Arc<dyn ExecutionPlan>| match step.name().ends_with("JoinExec") {
            true => self.interruptible(step, config).map(Transformed::yes),
            false => Ok(Transformed::no(step)),
        };
        Ok(plan.transform_up(wrap)?.data)
    }

    fn name(&self) -> &str {
        "interruptible_joins"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
