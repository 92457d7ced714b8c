//! Plans what follows `FROM`, for the functions that take tables and subqueries, and for a table that does not exist.

use std::sync::Arc;

use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Column, DFSchema, Diagnostic, Span, plan_datafusion_err, plan_err};
use datafusion::datasource::provider_as_source;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::execute_stream;
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::sql::sqlparser::ast::{self, FunctionArg, FunctionArgExpr, ObjectName, Spanned, TableFactor};

use super::family::{Direction, Family};
use super::overlaps::Overlaps;
use crate::error::{unknown_table, unknown_table_function};
use crate::input::Inputs;
use crate::query::ensure_read_only;
use crate::scan::{Batches, Provider};
use crate::tables::{self, TRACE};

#[derive(Debug)]
pub struct Relations(pub Inputs);

/// The column of this name, whatever table it came from.
pub fn column(plan: &LogicalPlan, name: &str) -> Result<Expr> {
    Ok(Column::from(plan.schema().qualified_field_with_unqualified_name(name)?).into())
}

/// The `trace` column, which may be left out if there is only one trace.
pub fn trace_column(plan: &LogicalPlan, inputs: &Inputs) -> Result<Expr> {
    match &inputs[..] {
        _ if plan.schema().has_column_with_unqualified_name(TRACE) => column(plan, TRACE),
        [only] => Ok(datafusion::logical_expr::lit(&only.name)),
        _ => plan_err!("with several files, each argument needs its `trace` too"),
    }
}

/// Plans a function's argument by itself, and returns what runs it.
pub async fn prepare(
    session: &dyn Session,
    plan: &LogicalPlan,
) -> Result<impl Fn(Arc<TaskContext>) -> Result<Batches> + Send + Sync + use<>> {
    ensure_read_only(plan)?;
    let plan = session.create_physical_plan(plan).await?;
    Ok(move |context| Ok(execute_stream(reset_plan_states(Arc::clone(&plan))?, context)? as Batches))
}

fn arguments(given: &[FunctionArg]) -> Result<Vec<&ast::Expr>> {
    let expr = |argument| match argument {
        &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref expr)) => Ok(expr),
        other => plan_err!("{other} is not an argument that this function takes"),
    };
    given.iter().map(expr).collect()
}

/// None if the argument is neither a table's name nor a subquery.
fn relation(argument: &ast::Expr, context: &mut dyn RelationPlannerContext) -> Option<Result<LogicalPlan>> {
    Some(context.plan(match argument {
        ast::Expr::Subquery(query) => {
            TableFactor::Derived { lateral: false, subquery: query.clone(), alias: None, sample: None }
        }
        ast::Expr::Identifier(name) => TableFactor::Table {
            name: ObjectName::from(vec![name.clone()]),
            alias: None,
            args: None,
            with_hints: Vec::new(),
            version: None,
            with_ordinality: false,
            partitions: Vec::new(),
            json_path: None,
            sample: None,
            index_hints: Vec::new(),
        },
        _ => return None,
    }))
}

fn key_name(argument: &ast::Expr, context: &dyn RelationPlannerContext) -> Result<String> {
    let name = match argument {
        ast::Expr::Identifier(name) => Some(context.normalize_ident(name.clone())),
        ast::Expr::Value(value) => value.clone().into_string(),
        _ => None,
    };
    name.ok_or_else(|| plan_datafusion_err!("{argument} is not the name of a column"))
}

impl Relations {
    fn family(
        &self,
        direction: Direction,
        arguments: &[&ast::Expr],
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Family> {
        let zones = match (arguments.first().and_then(|first| relation(first, context)), arguments.len()) {
            (Some(zones), 1) => zones?,
            (None, 1 | 2) => {
                let named = arguments.iter().zip(["id", TRACE]);
                let row =
                    named.map(|(&value, name)| Ok(context.sql_to_expr(value.clone(), &DFSchema::empty())?.alias(name)));
                LogicalPlanBuilder::empty(true).project(row.collect::<Result<Vec<_>>>()?)?.build()?
            }
            _ => {
                return plan_err!(
                    "this function takes a zone's id and perhaps its trace, or one table or subquery of them"
                );
            }
        };
        Family::new(direction, zones, &self.0)
    }

    fn overlaps(&self, arguments: &[&ast::Expr], context: &mut dyn RelationPlannerContext) -> Result<Overlaps> {
        let mut side = |index: usize| {
            let side = arguments.get(index).and_then(|side| relation(side, context));
            side.unwrap_or_else(|| plan_err!("overlaps takes two tables, or subqueries in brackets of their own"))
        };
        let sides = [side(0)?, side(1)?];
        let keys = arguments[2..].iter().map(|key| key_name(key, context)).collect::<Result<_>>()?;
        Overlaps::new(sides, keys, &self.0)
    }

    /// None if the engine can plan it.
    fn function(
        &self,
        name: &ObjectName,
        given: Option<&[FunctionArg]>,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Option<LogicalPlan>> {
        let name = context.object_name_to_table_reference(name.clone())?;
        let provider: Arc<dyn TableProvider> = match (name.table(), given) {
            (_, None) if context.get_cte(&name).is_some() => return Ok(None),
            (_, None) if context.context_provider().get_table_source(name.clone()).is_ok() => return Ok(None),
            // The engine has not looked up a table that is named only as an argument.
            (table, None) => match tables::named(table).filter(|_| name.schema().is_none()) {
                Some(table) => Arc::new(Provider { table, inputs: Arc::clone(&self.0) }),
                None => return Err(unknown_table(&name.to_string())),
            },
            ("ancestors", Some(given)) => Arc::new(self.family(Direction::Ancestors, &arguments(given)?, context)?),
            ("descendants", Some(given)) => {
                Arc::new(self.family(Direction::Descendants, &arguments(given)?, context)?)
            }
            ("overlaps", Some(given)) => Arc::new(self.overlaps(&arguments(given)?, context)?),
            ("range" | "generate_series", Some(_)) => return Ok(None),
            (other, Some(_)) => return Err(unknown_table_function(other)),
        };
        LogicalPlanBuilder::scan(name, provider_as_source(provider), None)?.build().map(Some)
    }
}

impl RelationPlanner for Relations {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        if let TableFactor::Table { name, args, alias, .. } = &relation {
            let placed = |error: DataFusionError| match error.diagnostic() {
                Some(_) => error,
                None => error.with_diagnostic(Diagnostic::new_error("", Span::try_from_sqlparser_span(name.span()))),
            };
            if let Some(plan) =
                self.function(name, args.as_ref().map(|args| &args.args[..]), context).map_err(placed)?
            {
                return Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(plan, alias.clone()))));
            }
        }
        Ok(RelationPlanning::Original(Box::new(relation)))
    }
}
