//! Which trace is being served, and the way for the page to hand over another.
//!
//! The page sends a file's bytes, never its path, so it can open only what the browser's user chose.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Router, routing};
use futures_util::StreamExt;
use kymo_store::Reader;
use serde::Deserialize;
use tower_service::Service;

use crate::api::{self, Failure, failure};
use crate::session::{Session, lock};
use crate::{Importer, Settings};

pub(crate) struct Stage {
    current: Mutex<Option<(Arc<Session>, Router)>>,
    settings: Arc<Settings>,
}

#[derive(Deserialize)]
struct Upload {
    /// Only ever shown.
    name: String,
    /// Whether to compare the open trace with it, and not to open it instead.
    #[serde(default)]
    baseline: bool,
}

impl Stage {
    pub(crate) fn routes(session: Option<Session>, settings: Arc<Settings>) -> Router {
        let stage = Arc::new(Stage { current: Mutex::new(session.map(staged)), settings });
        Router::new().route("/open", routing::post(open)).fallback(forward).with_state(stage)
    }
}

fn staged(session: Session) -> (Arc<Session>, Router) {
    let session = Arc::new(session);
    (Arc::clone(&session), api::routes().with_state(session))
}

/// Without a trace, every question is answered with no content.
async fn forward(State(stage): State<Arc<Stage>>, request: Request) -> Response {
    let routes = lock(&stage.current).as_ref().map(|(_, routes)| routes.clone());
    match routes {
        Some(mut routes) => routes.call(request).await.into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn open(State(stage): State<Arc<Stage>>, Query(upload): Query<Upload>, body: Body) -> Result<(), Failure> {
    let (reader, bytes) = receive(body, upload.name, stage.settings.importer).await?;
    let session = Session::uploaded(reader, bytes, Arc::clone(&stage.settings));
    let mut current = lock(&stage.current);
    match &*current {
        Some((open, _)) if upload.baseline => open.set_baseline(session),
        Some((open, _)) if open.parameter_changes.is_some() => {
            return Err((
                StatusCode::CONFLICT,
                "This viewer belongs to a recording. Open the file with `kymo view`.".into(),
            ));
        }
        _ => *current = Some(staged(session)),
    }
    Ok(())
}

/// Keeps the bytes in a private temporary file, whose name is gone once the reader has it open.
async fn receive(body: Body, name: String, importer: Importer) -> Result<(Reader, u64), Failure> {
    let unwritable = |error| failure(format!("The file cannot be kept in the temporary folder: {error}"));
    let mut file = tempfile::Builder::new().prefix("kymo-upload-").tempfile().map_err(unwritable)?;
    let (mut chunks, mut bytes) = (body.into_data_stream(), 0);
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| failure(format!("The file did not arrive whole: {error}")))?;
        file.write_all(&chunk).map_err(unwritable)?;
        bytes += chunk.len() as u64;
    }
    let import = move || match importer(file.path()) {
        Ok(reader) => Ok((reader.named(Path::new(&name)), bytes)),
        Err(reason) => Err((StatusCode::BAD_REQUEST, reason.replace(&file.path().display().to_string(), &name))),
    };
    tokio::task::spawn_blocking(import).await.map_err(|error| failure(format!("The import failed: {error}")))?
}
