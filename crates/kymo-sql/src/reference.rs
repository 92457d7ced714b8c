//! What a query can use, for completion in an editor and for the reference page.

use datafusion::execution::SessionStateDefaults as Defaults;
use datafusion::logical_expr::Documentation;

use crate::SqlType;
use crate::functions::DESCRIBED;
use crate::tables::{Heading, TABLES};

/// A table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableInfo {
    /// Its name.
    pub name: &'static str,
    /// What a row of it is.
    pub description: &'static str,
    /// Its columns, in order.
    pub columns: Vec<ColumnInfo>,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnInfo {
    /// Its name.
    pub name: &'static str,
    /// Its type.
    pub sql_type: SqlType,
    /// What it holds, with code in backticks.
    pub description: &'static str,
}

/// Where a function can be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// In any expression.
    Scalar,
    /// On a group of rows.
    Aggregate,
    /// With `OVER`.
    Window,
    /// After `FROM`.
    Table,
}

/// A function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionInfo {
    /// Its name.
    pub name: String,
    /// Where it can be called.
    pub kind: FunctionKind,
    /// A call of it, with its arguments named.
    pub usage: String,
    /// What it gives, in Markdown.
    pub description: String,
}

/// Every table, with its columns.
pub fn tables() -> Vec<TableInfo> {
    let column = |&Heading { name, sql_type, description, .. }: &Heading| ColumnInfo { name, sql_type, description };
    let tables = TABLES.iter().map(|table| TableInfo {
        name: table.name,
        description: table.description,
        columns: table.headings.iter().map(|heading| column(heading)).collect(),
    });
    tables.collect()
}

/// kymo's own functions, then the engine's by name.
pub fn functions() -> Vec<FunctionInfo> {
    let info = |kind, name: &str, page: Option<&Documentation>| {
        let (usage, description) = page.map(|page| (page.syntax_example.clone(), page.description.clone()))?;
        Some(FunctionInfo { name: name.into(), kind, usage, description })
    };
    let scalar = Defaults::default_scalar_functions().into_iter();
    let aggregate = Defaults::default_aggregate_functions().into_iter();
    let window = Defaults::default_window_functions().into_iter();
    let mut built_in: Vec<FunctionInfo> = (scalar
        .filter_map(|it| info(FunctionKind::Scalar, it.name(), it.documentation())))
    .chain(aggregate.filter_map(|it| info(FunctionKind::Aggregate, it.name(), it.documentation())))
    .chain(window.filter_map(|it| info(FunctionKind::Window, it.name(), it.documentation())))
    .collect();
    built_in.sort_by(|a, b| a.name.cmp(&b.name));
    let own = DESCRIBED.into_iter().map(|(kind, usage, description)| FunctionInfo {
        name: usage.chars().take_while(|&character| character != '(').collect(),
        kind,
        usage: usage.into(),
        description: description.into(),
    });
    own.chain(built_in).collect()
}

const PREAMBLE: &str = "\
# SQL reference

<!-- Generated from crates/kymo-sql. To renew it: UPDATE_REFERENCE=1 cargo test -p kymo-sql reference -->

The tables and functions of [`kymo sql`](sql.md), and the tables of a [Parquet data set](parquet.md). Times are
nanoseconds from the trace's origin. A table is empty if nothing of its kind was recorded.

## Functions

`SHOW FUNCTIONS` lists these and the engine's own.

| Function | Gives |
|---|---|
";

/// The text of `docs/sql-reference.md`.
pub fn reference_markdown() -> String {
    let mut page = String::from(PREAMBLE);
    page.extend(DESCRIBED.map(|(_, usage, description)| format!("| `{usage}` | {description} |\n")));
    for TableInfo { name, description, columns } in tables() {
        page += &format!("\n## `{name}`\n\n{description}\n\n| Column | Type | Holds |\n|---|---|---|\n");
        page.extend(
            columns.iter().map(|it| format!("| `{}` | {} | {} |\n", it.name, it.sql_type.as_str(), it.description)),
        );
    }
    page
}
