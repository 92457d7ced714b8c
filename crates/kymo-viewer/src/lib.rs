//! kymo's viewer: a browser app, and the HTTP API that it asks for what a viewport or a table page needs.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let reader = kymo_store::Reader::open("game.kymo".as_ref())?;
//! let viewer = kymo_viewer::Viewer::bind(reader, 0)?;
//! println!("{}", viewer.url());
//! viewer.serve()?;
//! # Ok(())
//! # }
//! ```
//!
//! Every request passes `guard`, and is then answered by `api` or, for the app's own files, by `assets`. The app's
//! source is in `web/`.

mod api;
mod assets;
mod guard;
mod session;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use axum::serve::ListenerExt;
use axum::{Router, middleware};
use kymo_model::rows::ParameterKey;
use kymo_store::Reader;

use crate::guard::Token;
use crate::session::Session;

/// A server for one trace, which may still be growing.
pub struct Viewer {
    listener: TcpListener,
    session: Session,
    token: Token,
    url: String,
}

impl Viewer {
    /// Listens on `port` of the loopback address, or on any free port if it is 0.
    pub fn bind(reader: Reader, port: u16) -> io::Result<Viewer> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let token = Token::random()?;
        let url = format!("http://{}/{token}/", listener.local_addr()?);
        Ok(Viewer { listener, session: Session::new(reader), token, url })
    }

    /// Lets the user change the program's parameters while the trace is live. Each change is sent to `changes`. The
    /// page shows the values in the trace, so the recorder should state the new one there once it has passed it on.
    pub fn with_parameters(mut self, changes: Sender<(ParameterKey, i32)>) -> Viewer {
        self.session.parameter_changes = Some(changes);
        self
    }

    /// The page's address. Whoever knows it, and can reach this machine's loopback, can read the trace.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers requests for ever, on a runtime of its own.
    pub fn serve(self) -> io::Result<()> {
        let router = Router::new()
            .nest(&format!("/{}/api", self.token), api::routes().with_state(Arc::new(self.session)))
            .fallback(assets::serve)
            .layer(middleware::from_fn_with_state(self.token, guard::admit));
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?.tap_io(|connection| {
                // Without it the end of a reply can wait 40 ms for an acknowledgement. Failing costs only that.
                connection.set_nodelay(true).ok();
            });
            axum::serve(listener, router).await
        })
    }
}
