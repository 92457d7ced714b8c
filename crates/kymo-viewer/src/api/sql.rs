//! Runs the SQL panel's queries. The engine is read-only, and reaches no file but the trace.
//!
//! A query is held between its pages. It is cancelled when a request for a page is abandoned, when the page closes it,
//! or when newer ones take its place.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::response::Response;
use axum::{Json, Router, routing};
use kymo_sql::{Cancel, Engine, Nanoseconds, Page, ResultColumn, Rows, SqlError, SqlType, Value};

use super::inspect::brief;
use super::sql_types::*;
use super::{get, post, run_blocking};
use crate::session::{Session, lock};

const PAGE_ROWS: usize = 100;
/// Each may hold as much memory as the engine's limit. A browser tab holds at most one.
const MOST_QUERIES: usize = 4;
const GONE: &str = "The rest of this result is no longer held. Run the query again.";

pub(super) fn routes() -> Router<Arc<Session>> {
    Router::new()
        .route("/sql/reference", get(reference))
        .route("/sql/run", routing::post(run))
        .route("/sql/next", routing::post(next))
        .route("/sql/close", post(|session, cursor| session.queries.close(cursor)))
}

/// The queries that are running, or have rows left, oldest first.
#[derive(Default)]
pub(crate) struct Queries {
    started: AtomicU64,
    held: Mutex<VecDeque<Arc<Query>>>,
}

struct Query {
    cursor: SqlCursor,
    cancel: Cancel,
    /// The rows to come, and the first of them, which was read to learn that there are any.
    rest: Mutex<Option<(Rows, Page)>>,
}

impl Queries {
    fn open(&self) -> Arc<Query> {
        let cursor = SqlCursor { query: self.started.fetch_add(1, Ordering::Relaxed) };
        let query = Arc::new(Query { cursor, cancel: Cancel::default(), rest: Mutex::default() });
        let mut held = lock(&self.held);
        held.push_back(Arc::clone(&query));
        if held.len() > MOST_QUERIES {
            held.pop_front().inspect(|oldest| oldest.cancel.cancel());
        }
        query
    }

    fn find(&self, cursor: SqlCursor) -> Option<Arc<Query>> {
        lock(&self.held).iter().find(|query| query.cursor == cursor).cloned()
    }

    fn close(&self, cursor: SqlCursor) {
        self.find(cursor).inspect(|query| query.cancel.cancel());
        lock(&self.held).retain(|query| query.cursor != cursor);
    }
}

impl Query {
    fn read_page(&self, mut rows: Rows, first: Option<Page>) -> Result<SqlPage, SqlError> {
        let others = rows.next_page(PAGE_ROWS - first.as_ref().map_or(0, Page::rows))?;
        let ahead = rows.next_page(1)?;
        let page = SqlPage {
            columns: rows.columns().iter().map(column).collect(),
            rows: first.iter().chain(&others).flat_map(texts).collect(),
            next: ahead.is_some().then_some(self.cursor),
        };
        *lock(&self.rest) = ahead.map(|ahead| (rows, ahead));
        Ok(page)
    }
}

/// Closes a query unless it is disarmed. The server drops a handler, and with it this, when its connection closes.
struct Abandonment(Arc<Session>, Option<SqlCursor>);

impl Drop for Abandonment {
    fn drop(&mut self) {
        self.1.inspect(|&cursor| self.0.queries.close(cursor));
    }
}

async fn answer(
    session: Arc<Session>,
    cursor: SqlCursor,
    read: impl FnOnce(&Session) -> Result<SqlPage, SqlFailure> + Send + 'static,
) -> Response {
    let mut abandonment = Abandonment(Arc::clone(&session), Some(cursor));
    let response = run_blocking(move || {
        let page = read(&session);
        if !page.as_ref().is_ok_and(|page| page.next.is_some()) {
            session.queries.close(cursor);
        }
        Json(page.map_or_else(SqlReply::Error, SqlReply::Page))
    });
    let response = response.await;
    abandonment.1 = None;
    response
}

async fn run(State(session): State<Arc<Session>>, Json(request): Json<SqlRequest>) -> Response {
    let query = session.queries.open();
    answer(session, query.cursor, move |session| {
        let rows = Engine::new(&[session.trace()]).query(&request.sql, &query.cancel)?;
        Ok(query.read_page(rows, None)?)
    })
    .await
}

async fn next(State(session): State<Arc<Session>>, Json(cursor): Json<SqlCursor>) -> Response {
    answer(session, cursor, move |session| {
        let gone = || SqlFailure { message: GONE.to_owned(), position: None };
        let query = session.queries.find(cursor).ok_or_else(gone)?;
        let (rows, first) = lock(&query.rest).take().ok_or_else(gone)?;
        Ok(query.read_page(rows, Some(first))?)
    })
    .await
}

impl From<SqlError> for SqlFailure {
    fn from(error: SqlError) -> SqlFailure {
        let position = match error {
            SqlError::Query { position, .. } => position.map(|at| (at.line, at.column)),
            _ => None,
        };
        SqlFailure { message: error.to_string(), position }
    }
}

fn column(column: &ResultColumn) -> SqlColumn {
    let holds = match (column.nanoseconds, column.sql_type) {
        (Some(Nanoseconds::Time), _) => SqlValues::Times,
        (Some(Nanoseconds::Length), _) => SqlValues::Durations,
        (None, SqlType::BigInt | SqlType::Double) => SqlValues::Numbers,
        (None, SqlType::Boolean | SqlType::Varchar) => SqlValues::Text,
    };
    SqlColumn { name: column.name.clone(), holds }
}

fn texts(page: &Page) -> impl Iterator<Item = Vec<Option<String>>> {
    let text = |value| match value {
        Value::Null => None,
        Value::Bool(value) => Some(value.to_string()),
        Value::Int(value) => Some(value.to_string()),
        Value::Float(value) => Some(format!("{value:?}")),
        Value::Text(text) => Some(brief(text)),
    };
    (0..page.rows()).map(move |row| page.row(row).map(text).collect())
}

fn reference(_: &Session) -> Json<SqlReference> {
    let word = |name: &str, detail: &str, description: &str| SqlWord {
        name: name.to_owned(),
        detail: detail.to_owned(),
        description: description.to_owned(),
    };
    let tables = kymo_sql::tables().into_iter().map(|table| {
        let columns = table.columns.iter().map(|it| word(it.name, it.sql_type.as_str(), it.description));
        (word(table.name, "table", table.description), columns.collect())
    });
    let functions = kymo_sql::functions().into_iter().map(|it| word(&it.name, &it.usage, &it.description));
    Json(SqlReference { tables: tables.collect(), functions: functions.collect() })
}
