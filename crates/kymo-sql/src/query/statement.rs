//! Turns a statement into a plan, if it only reads.

use datafusion::common::plan_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, ident, lit};
use datafusion::prelude::SQLOptions;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::Statement as Sql;

use crate::error::unknown_table;
use crate::reference;
use crate::tables::{self, TRACE};

const READ_ONLY: &str = "SQL over a trace is read-only: it takes SELECT, WITH, VALUES, EXPLAIN, SHOW and DESCRIBE";

fn only_reads(statement: &Sql) -> bool {
    match statement {
        Sql::Explain { statement, .. } => only_reads(statement),
        Sql::Query(_) | Sql::ShowColumns { .. } | Sql::ShowVariable { .. } => true,
        _ => false,
    }
}

fn check(statement: &Statement) -> Result<()> {
    match statement {
        Statement::Explain(explain) => check(&explain.statement),
        Statement::Statement(statement) if only_reads(statement) => Ok(()),
        _ => plan_err!("{READ_ONLY}"),
    }
}

/// A query can hide a change, as `SELECT INTO` does.
pub fn ensure_read_only(plan: &LogicalPlan) -> Result<()> {
    let options = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    options.verify_plan(plan).or_else(|_| plan_err!("{READ_ONLY}"))
}

fn listing<const N: usize>(names: [&str; N], rows: impl Iterator<Item = [impl AsRef<str>; N]>) -> Result<LogicalPlan> {
    let values =
        LogicalPlanBuilder::values(rows.map(|row| row.iter().map(|text| lit(text.as_ref())).collect()).collect())?;
    values.project((1..).zip(names).map(|(place, name)| ident(format!("column{place}")).alias(name)))?.build()
}

/// The engine's own answers to these have no descriptions, and give Arrow's names for types.
fn described(statement: &Statement) -> Option<Result<LogicalPlan>> {
    let Statement::Statement(statement) = statement else { return None };
    Some(match &**statement {
        Sql::ShowTables { .. } => {
            listing(["table_name", "description"], tables::TABLES.iter().map(|table| [table.name, table.description]))
        }
        Sql::ShowFunctions { .. } => listing(
            ["name", "usage", "description"],
            reference::functions().into_iter().map(|it| [it.name, it.usage, it.description]),
        ),
        Sql::ExplainTable { table_name, .. } => {
            let name = table_name.0.last()?.as_ident()?.value.to_lowercase();
            let Some(table) = tables::named(&name) else { return Some(Err(unknown_table(&name))) };
            let headings = table.headings.iter();
            listing(
                ["column_name", "data_type", "description"],
                headings.map(|it| [it.name, it.sql_type.as_str(), it.description]),
            )
        }
        _ => return None,
    })
}

pub async fn plan(session: &SessionState, sql: &str) -> Result<LogicalPlan> {
    let statement = session.sql_to_statement(sql, &session.config_options().sql_parser.dialect)?;
    if let Some(plan) = described(&statement) {
        return plan;
    }
    check(&statement)?;
    let plan = session.statement_to_plan(statement).await?;
    ensure_read_only(&plan).map(|()| plan)
}

/// A warning if the plan joins on an id but not on `trace`: ids are unique only within one trace.
pub fn mixing_of_traces(optimized: &LogicalPlan) -> Result<Option<String>> {
    let name = |key: &Expr| key.try_as_col().map_or(String::new(), |column| column.name.clone());
    let mut warning = None;
    optimized.apply_with_subqueries(|step| {
        if let LogicalPlan::Join(join) = step {
            let keys: Vec<String> = join.on.iter().flat_map(|(left, right)| [name(left), name(right)]).collect();
            let id = keys.iter().find(|key| *key == "id" || key.ends_with("_id"));
            if let Some(id) = id.filter(|_| !keys.iter().any(|key| key.ends_with(TRACE))) {
                warning = Some(format!("a join on {id} but not on trace may pair the rows of different files"));
            }
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(warning)
}
