//! Answers counts and sums by site from the `sites` table, which reads summaries, and so reads no zones.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::catalog::default_table_source::{provider_as_source, source_as_provider};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::functions_aggregate::expr_fn::{max, min, sum};
use datafusion::logical_expr::expr::{AggregateFunction, AggregateFunctionParams};
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, LogicalPlanBuilder, cast, ident, lit, when};
use datafusion::optimizer::AnalyzerRule;

use crate::scan::Provider;
use crate::tables::{self, SITES, TRACE};

/// The columns that `zones` and `sites` share.
const OF_A_SITE: [&str; 5] = ["name", "function", "file", "line", TRACE];
type Combine = fn(Expr) -> Expr;
/// The other columns of `sites`, and how several rows' values make one.
const SUMS: [(&str, Combine); 6] =
    [("count", sum), ("incomplete", sum), ("total_ns", sum), ("self_ns", sum), ("min_ns", min), ("max_ns", max)];

#[derive(Debug)]
pub struct Summarise;

impl AnalyzerRule for Summarise {
    fn name(&self) -> &str {
        "summarise"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let mut has_changed = false;
        let rewritten = plan.transform_up_with_subqueries(|plan| {
            let summarised = if let LogicalPlan::Aggregate(aggregate) = &plan { summarised(aggregate) } else { None };
            has_changed |= summarised.is_some();
            match summarised {
                Some(summarised) => summarised.map(Transformed::yes),
                None if has_changed => plan.recompute_schema().map(Transformed::yes),
                None => Ok(Transformed::no(plan)),
            }
        });
        Ok(rewritten?.data)
    }
}

fn summarised(aggregate: &Aggregate) -> Option<Result<LogicalPlan>> {
    let Aggregate { input, group_expr, aggr_expr, schema, .. } = aggregate;
    let sites = over_sites(input).filter(|_| group_expr.iter().all(is_about_the_site))?;
    let results = aggr_expr.iter().map(from_sums).collect::<Option<Vec<_>>>()?;
    let mut columns = schema.columns().into_iter();
    let groups: Vec<Expr> = columns.by_ref().take(group_expr.len()).map(Expr::Column).collect();
    let results = results.into_iter().zip(columns).map(|(result, column)| result.alias(column.name));
    let sums = SUMS.map(|(column, combine)| combine(ident(column)).alias(combined_name(column)));
    Some(
        sites.aggregate(group_expr.clone(), sums).and_then(|it| it.project(groups.into_iter().chain(results))?.build()),
    )
}

/// The same plan with `sites` in place of `zones`, if it takes or leaves each site's zones together.
fn over_sites(plan: &LogicalPlan) -> Option<LogicalPlanBuilder> {
    match plan {
        LogicalPlan::Filter(filter) if is_about_the_site(&filter.predicate) => {
            over_sites(&filter.input)?.filter(filter.predicate.clone()).ok()
        }
        LogicalPlan::SubqueryAlias(alias) => over_sites(&alias.input)?.alias(alias.alias.clone()).ok(),
        LogicalPlan::TableScan(scan) => {
            let provider: Arc<dyn TableProvider> = source_as_provider(&scan.source).ok()?;
            let zones = provider.downcast_ref::<Provider>().filter(|it| it.table.name == tables::zones().name)?;
            let sites = Provider { table: tables::named(SITES)?, inputs: Arc::clone(&zones.inputs) };
            LogicalPlanBuilder::scan(scan.table_name.clone(), provider_as_source(Arc::new(sites)), None).ok()
        }
        _ => None,
    }
}

fn is_about_the_site(expr: &Expr) -> bool {
    let varies_within_a_site = |part: &Expr| match part {
        Expr::Column(column) => !OF_A_SITE.contains(&column.name()),
        // A subquery may look at any column of the row.
        Expr::Exists(_) | Expr::InSubquery(_) | Expr::ScalarSubquery(_) | Expr::SetComparison(_) => true,
        Expr::OuterReferenceColumn(..) | Expr::GroupingSet(_) => true,
        _ => part.is_volatile_node(),
    };
    matches!(expr.exists(|part| Ok(varies_within_a_site(part))), Ok(false))
}

fn combined_name(column: &str) -> String {
    format!("{column} of sites")
}

/// An aggregate of zones, in terms of the combined [`SUMS`].
fn from_sums(aggregate: &Expr) -> Option<Expr> {
    let Expr::AggregateFunction(AggregateFunction { func, params }) = aggregate.clone().unalias() else { return None };
    let AggregateFunctionParams { args, distinct: false, filter: None, .. } = params else { return None };
    let combined = |column| ident(combined_name(column));
    let counted = |count: Expr| when(count.clone().is_not_null(), count).otherwise(lit(0i64)).ok();
    let mean = |column| cast(combined(column), DataType::Float64) / cast(combined("count"), DataType::Float64);
    let column = match (func.name(), &args[..]) {
        ("count", [Expr::Literal(one, _)]) if !one.is_null() => {
            return counted(combined("count") + combined("incomplete"));
        }
        ("avg", [Expr::Cast(cast)]) if cast.field.data_type() == &DataType::Float64 => cast.expr.try_as_col()?,
        (_, [Expr::Column(column)]) => column,
        _ => return None,
    };
    match (func.name(), column.name()) {
        ("count", "dur_ns" | "self_ns") => counted(combined("count")),
        ("sum", "dur_ns") => Some(combined("total_ns")),
        ("sum", "self_ns") => Some(combined("self_ns")),
        ("avg", "dur_ns") => Some(mean("total_ns")),
        ("avg", "self_ns") => Some(mean("self_ns")),
        ("min", "dur_ns") => Some(combined("min_ns")),
        ("max", "dur_ns") => Some(combined("max_ns")),
        _ => None,
    }
}
