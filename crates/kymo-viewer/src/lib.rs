//! kymo's viewer: the HTTP API and the browser app.
