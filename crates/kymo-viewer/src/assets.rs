//! The browser app's files, which are embedded in the binary.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "$KYMO_VIEWER_APP"]
struct App;

/// Serves `/TOKEN/FILE`.
pub(crate) async fn serve(uri: Uri) -> Response {
    let name = match uri.path().splitn(3, '/').nth(2) {
        // The page's relative addresses keep the token only after a slash.
        None => return Redirect::temporary(&format!("{}/", uri.path())).into_response(),
        Some("") => "index.html",
        Some(name) => name,
    };
    match App::get(name) {
        Some(file) => ([(header::CONTENT_TYPE, content_type(name))], file.data).into_response(),
        None => (StatusCode::NOT_FOUND, "The viewer has no such file.").into_response(),
    }
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    }
}
