//! What the SQL panel asks and is told. These stand apart from `sql`, so that the app's types are the same in a build
//! without it.

#![cfg_attr(not(feature = "sql"), allow(dead_code))]

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What an editor can complete.
#[derive(Serialize, TS)]
pub(super) struct SqlReference {
    pub tables: Vec<(SqlWord, Vec<SqlWord>)>,
    pub functions: Vec<SqlWord>,
}

#[derive(Serialize, TS)]
pub(super) struct SqlWord {
    pub name: String,
    /// A column's type, or a call of a function.
    pub detail: String,
    pub description: String,
}

#[derive(Deserialize, TS)]
pub(super) struct SqlRequest {
    pub sql: String,
}

/// Names a query whose later rows the server holds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
pub(super) struct SqlCursor {
    pub query: u64,
}

#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum SqlReply {
    Page(SqlPage),
    Error(SqlFailure),
}

#[derive(Serialize, TS)]
pub(super) struct SqlPage {
    pub columns: Vec<SqlColumn>,
    /// Every value is text, because JavaScript rounds numbers beyond 2^53.
    pub rows: Vec<Vec<Option<String>>>,
    /// Null on the last page.
    pub next: Option<SqlCursor>,
}

#[derive(Serialize, TS)]
pub(super) struct SqlFailure {
    pub message: String,
    /// The line and the column, from 1.
    pub position: Option<(u64, u64)>,
}

#[derive(Serialize, TS)]
pub(super) struct SqlColumn {
    pub name: String,
    pub holds: SqlValues,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum SqlValues {
    Text,
    Numbers,
    Times,
    Durations,
}
