//! The questions that the page asks. Each module holds the types of a request and its reply, and presents an answer
//! that `kymo_analysis` computed.

mod arrows;
mod events;
mod frames;
mod inspect;
mod machine;
pub(crate) mod notes;
mod picture;
pub(crate) mod resources;
mod search;
#[cfg(feature = "sql")]
pub(crate) mod sql;
#[cfg(any(test, feature = "sql"))]
mod sql_types;
mod stack;
mod status;
mod time;
mod tracks;
#[cfg(test)]
mod typescript;
mod work;
pub(crate) mod zones;

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{self, MethodRouter};
use axum::{Json, Router};
use serde::de::DeserializeOwned;

use self::work::answer;
use crate::session::Session;

pub(crate) fn routes() -> Router<Arc<Session>> {
    let routes = Router::new()
        .route("/status", get(status::status))
        .route("/tracks", get(tracks::tracks))
        .route("/picture", post(picture::picture))
        .route("/item", post(inspect::item))
        .route("/messages", post(inspect::messages))
        .route("/image", post(inspect::image))
        .route("/place", post(inspect::place))
        .route("/arrows/view", answer(arrows::in_view))
        .route("/arrows/item", answer(arrows::of_item))
        .route("/search", answer(search::search))
        .route("/step", answer(search::step))
        .route("/frames/times", answer(frames::times))
        .route("/frames/near", post(frames::near))
        .route("/notes", get(notes::list).merge(post(notes::change)))
        .nest("/zones", zones::routes())
        .nest("/resources", resources::routes());
    #[cfg(feature = "sql")]
    let routes = routes.merge(sql::routes());
    routes
}

fn get<Reply: IntoResponse + 'static>(query: fn(&Session) -> Reply) -> MethodRouter<Arc<Session>> {
    routing::get(move |State(session): State<Arc<Session>>| run_blocking(move || query(&session)))
}

fn post<Request, Reply>(query: fn(&Session, Request) -> Reply) -> MethodRouter<Arc<Session>>
where
    Request: DeserializeOwned + Send + 'static,
    Reply: IntoResponse + 'static,
{
    routing::post(move |State(session): State<Arc<Session>>, Json(request)| {
        run_blocking(move || query(&session, request))
    })
}

/// Runs a query, and encodes its reply, on a thread where it holds up no other request.
async fn run_blocking<Reply: IntoResponse>(query: impl FnOnce() -> Reply + Send + 'static) -> Response {
    let outcome = tokio::task::spawn_blocking(|| query().into_response()).await;
    outcome.unwrap_or_else(|error| failure(format!("A query failed: {error}")).into_response())
}

/// A reply whose text the page shows.
pub(crate) type Failure = (StatusCode, String);

pub(crate) fn failure(message: String) -> Failure {
    (StatusCode::INTERNAL_SERVER_ERROR, message)
}

/// The beginning of a text that may be megabytes long, where the page has room for `most_chars`.
fn abridged(text: &str, most_chars: usize) -> String {
    text.char_indices().nth(most_chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
