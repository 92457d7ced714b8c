//! `overlaps`: the engine merges both sides into one sorted stream, spilling if it must, and a [`Sweep`] pairs them.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Column, ScalarValue, plan_err};
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder, TableType, cast, ident, lit};
use datafusion::logical_expr_common::type_coercion::binary::comparison_coercion;
use datafusion::physical_plan::ExecutionPlan;

use super::relations::{column, prepare, trace_column};
use super::sweep::{Output, Sweep};
use crate::input::Inputs;
use crate::scan::{Leaf, Size, asked_for};
use crate::tables::TRACE;

const PREFIXES: [&str; 2] = ["a_", "b_"];
/// The merged stream has these columns, which the sweep reads by place, then the keys, then what is asked for.
const START: &str = "start_ns";
const LENGTH: &str = "dur_ns";
const IS_SECOND: &str = "is second";

#[derive(Debug)]
struct Side {
    plan: LogicalPlan,
    /// The start, the length, whether it is the second side, and the keys.
    leading: Vec<Expr>,
}

#[derive(Debug)]
pub struct Overlaps {
    sides: [Side; 2],
    keys: Vec<Field>,
    /// The start and length of the overlap, the keys, and the columns of each side.
    schema: SchemaRef,
}

fn interval(plan: &LogicalPlan) -> Result<[Expr; 2]> {
    let has = |name| plan.schema().has_column_with_unqualified_name(name);
    let (start, length) = match (has(START) && has(LENGTH), has("ts_ns")) {
        (true, _) => (column(plan, START)?, column(plan, LENGTH)?),
        (false, true) => (column(plan, "ts_ns")?, lit(0)),
        (false, false) => return plan_err!("each side of overlaps needs the columns start_ns and dur_ns, or ts_ns"),
    };
    Ok([cast(start, DataType::Int64).alias(START), cast(length, DataType::Int64).alias(LENGTH)])
}

impl Overlaps {
    pub fn new(plans: [LogicalPlan; 2], mut key_names: Vec<String>, inputs: &Inputs) -> Result<Overlaps> {
        key_names.retain(|name| name != TRACE);
        key_names.push(TRACE.into());
        let side = |(index, plan): (usize, LogicalPlan)| -> Result<Side> {
            let leading = interval(&plan)?.into_iter().chain([lit(index == 1).alias(IS_SECOND)]).collect();
            Ok(Side { plan, leading })
        };
        let [first, second] = plans;
        let (mut sides, mut keys) = ([side((0, first))?, side((1, second))?], Vec::new());
        for name in key_names {
            let typed = |Side { plan, .. }: &Side| -> Result<(Expr, DataType)> {
                let key = if name == TRACE { trace_column(plan, inputs) } else { column(plan, &name) }?;
                key.get_type(plan.schema()).map(|data_type| (key, data_type))
            };
            let typed = [typed(&sides[0])?, typed(&sides[1])?];
            let Some(common) = comparison_coercion(&typed[0].1, &typed[1].1) else {
                return plan_err!("the key {name} is {} on one side and {} on the other", typed[0].1, typed[1].1);
            };
            for (side, (key, _)) in sides.iter_mut().zip(typed) {
                side.leading.push(cast(key, common.clone()).alias(&name));
            }
            keys.push(Field::new(name, common, true));
        }
        let own = sides.iter().zip(PREFIXES).flat_map(|(side, prefix)| {
            side.plan
                .schema()
                .fields()
                .iter()
                .map(move |it| Field::new(format!("{prefix}{}", it.name()), it.data_type().clone(), true))
        });
        let shared =
            [START, LENGTH].map(|name| Field::new(name, DataType::Int64, true)).into_iter().chain(keys.clone());
        let schema = Arc::new(Schema::new(shared.chain(own).collect::<Vec<_>>()));
        Ok(Overlaps { sides, keys, schema })
    }

    /// The side that a column of the result comes from, and its name there.
    fn origin(&self, result_column: usize) -> Option<(usize, Column)> {
        let mut own = self
            .sides
            .iter()
            .enumerate()
            .flat_map(|(index, side)| side.plan.schema().columns().into_iter().map(move |column| (index, column)));
        own.nth(result_column.checked_sub(2 + self.keys.len())?)
    }

    /// One side's part of the merged stream. The other side's columns are null in it.
    fn part(&self, index: usize, asked: &[usize]) -> Result<LogicalPlanBuilder> {
        let Side { plan, leading } = &self.sides[index];
        let mut columns = leading.clone();
        for (field, (side, own)) in asked.iter().filter_map(|&it| Some((self.schema.field(it), self.origin(it)?))) {
            let value = if side == index { own.into() } else { lit(ScalarValue::try_from(field.data_type())?) };
            columns.push(value.alias(field.name()));
        }
        let given = self.keys.iter().map(|key| ident(key.name())).chain([ident(START)]).map(Expr::is_not_null);
        LogicalPlanBuilder::from(plan.clone())
            .project(columns)?
            .filter(given.fold(ident(LENGTH).gt_eq(lit(0i64)), Expr::and))
    }
}

#[async_trait]
impl TableProvider for Overlaps {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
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
        let asked = asked_for(projection, self.schema.fields().len());
        let order = self.keys.iter().map(|key| ident(key.name())).chain([ident(START)]);
        let merged = self.part(0, &asked)?.union(self.part(1, &asked)?.build()?)?.sort_by(order)?.build()?;
        let output = |&column: &usize| {
            let place = merged.schema().as_arrow().index_of(self.schema.field(column).name())?;
            Ok(match column {
                0 => Output::Start,
                1 => Output::Length,
                _ => Output::Column { side: self.origin(column).map_or(0, |(side, _)| side), place },
            })
        };
        let outputs: Vec<Output> = asked.iter().map(output).collect::<Result<_>>()?;
        let (merged, keys) = (prepare(session, &merged).await?, self.keys.len());
        let (schema, size) = (Arc::new(self.schema.project(&asked)?), Size { partitions: 1, rows: None });
        Ok(Leaf::plan("Overlaps".into(), Arc::clone(&schema), size, move |_, context| {
            let memory = MemoryConsumer::new("overlaps").register(context.memory_pool());
            Ok(Sweep { keys, outputs: outputs.clone(), schema: Arc::clone(&schema), memory }.pairs(merged(context)?))
        }))
    }
}
