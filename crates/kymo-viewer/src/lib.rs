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
//! Every request passes `guard`, and is then answered by `api`, for the trace that is on the `stage`, or by `assets`.
//! The app's source is in `web/`.

mod api;
mod assets;
mod guard;
mod session;
mod stage;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use axum::serve::ListenerExt;
use axum::{Router, middleware};
use kymo_model::rows::ParameterKey;
use kymo_store::Reader;

use crate::guard::Token;
use crate::session::Session;
use crate::stage::Stage;

/// Opens a file that the page has sent, or says why it cannot.
pub type Importer = fn(&Path) -> Result<Reader, String>;

/// What holds for every trace that a viewer serves.
struct Settings {
    importer: Importer,
    /// The only folders whose source files may be shown.
    source_roots: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { importer: |path| Reader::open(path).map_err(|error| error.to_string()), source_roots: Vec::new() }
    }
}

/// A server for one trace at a time, which may still be growing.
pub struct Viewer {
    listener: TcpListener,
    reader: Option<Reader>,
    baseline: Option<Reader>,
    parameter_changes: Option<Sender<(ParameterKey, i32)>>,
    settings: Settings,
    token: Token,
    url: String,
}

impl Viewer {
    /// Listens on `port` of the loopback address, or on any free port if it is 0. Without a trace, the page offers to
    /// open one.
    pub fn bind(reader: impl Into<Option<Reader>>, port: u16) -> io::Result<Viewer> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let token = Token::random()?;
        let url = format!("http://{}/{token}/", listener.local_addr()?);
        let settings = Settings::default();
        Ok(Viewer { listener, reader: reader.into(), baseline: None, parameter_changes: None, settings, token, url })
    }

    /// Lets the page open files in other formats than kymo's own.
    pub fn with_importer(mut self, importer: Importer) -> Viewer {
        self.settings.importer = importer;
        self
    }

    /// Lets the page show the source files that lie under these folders.
    pub fn with_source_roots(mut self, roots: Vec<PathBuf>) -> Viewer {
        self.settings.source_roots = roots;
        self
    }

    /// Gives the trace another to be compared with.
    pub fn with_baseline(mut self, baseline: Option<Reader>) -> Viewer {
        self.baseline = baseline;
        self
    }

    /// Lets the user change the program's parameters while the trace is live. Each change is sent to `changes`. The
    /// page shows the values in the trace, so the recorder should state the new one there once it has passed it on.
    pub fn with_parameters(mut self, changes: Sender<(ParameterKey, i32)>) -> Viewer {
        self.parameter_changes = Some(changes);
        self
    }

    /// The page's address. Whoever knows it, and can reach this machine's loopback, can read the trace.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers requests for ever, on a runtime of its own.
    pub fn serve(self) -> io::Result<()> {
        let settings = Arc::new(self.settings);
        let session = self.reader.map(|reader| {
            let mut session = Session::new(reader, Arc::clone(&settings));
            session.parameter_changes = self.parameter_changes;
            self.baseline.into_iter().for_each(|it| session.set_baseline(Session::new(it, Arc::clone(&settings))));
            session
        });
        let router = Router::new()
            .nest_service(&format!("/{}/api", self.token), Stage::routes(session, settings))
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
