//! A trace, a query and its rows. These are one binary because each would link the whole engine.

#![allow(clippy::unwrap_used)]

mod docs;
mod engine;
mod events;
mod functions;
mod parquet;
mod pushdown;
mod summaries;
mod system;
mod tables;
mod traces;

use std::sync::Arc;

use kymo_sql::{Cancel, Engine, SqlError, Value};
use kymo_store::Trace;

fn text(value: Value<'_>) -> String {
    match value {
        Value::Null => "NULL".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}"),
        Value::Text(text) => text.to_owned(),
    }
}

/// Each row, with `|` between its values.
fn run(engine: &Engine, sql: &str) -> Result<Vec<String>, SqlError> {
    let (mut result, mut rows) = (engine.query(sql, &Cancel::default())?, Vec::new());
    while let Some(page) = result.next_page(1000)? {
        rows.extend((0..page.rows()).map(|row| page.row(row).map(text).collect::<Vec<_>>().join("|")));
    }
    Ok(rows)
}

#[track_caller]
fn rows_of_all(traces: &[Arc<Trace>], sql: &str) -> Vec<String> {
    run(&Engine::new(traces), sql).unwrap_or_else(|error| panic!("{error}\n{sql}"))
}

#[track_caller]
fn rows(trace: &Arc<Trace>, sql: &str) -> Vec<String> {
    rows_of_all(std::slice::from_ref(trace), sql)
}

#[track_caller]
fn error(traces: &[Arc<Trace>], sql: &str) -> String {
    run(&Engine::new(traces), sql).expect_err(sql).to_string()
}
