use std::io;

use kymo_model::{Ending, Sink};

/// Why a source cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// The OS refused something.
    #[error("cannot {action}: {error}")]
    Io {
        /// What was tried, such as `connect to 127.0.0.1:8086`.
        action: String,
        /// What the OS said.
        error: io::Error,
    },
    /// The other side is not a client that kymo can record. The text says why, and what to do.
    #[error("{0}")]
    Peer(String),
}

impl CaptureError {
    /// For `map_err`: names the action that an I/O error broke.
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> CaptureError {
        move |error| CaptureError::Io { action: action.into(), error }
    }
}

/// What a [`Source::poll`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// No program is attached now, though one may come.
    Absent,
    /// A program is attached, and a pause of a millisecond or two will not hold it up.
    Idle,
    /// More data is waiting: poll again at once.
    Busy,
    /// The source is over, and every later poll says the same.
    Ended(Ending),
}

impl Activity {
    /// The livelier of two answers.
    pub(crate) fn or(self, other: Activity) -> Activity {
        match (self, other) {
            (Activity::Absent, livelier) | (Activity::Idle, livelier @ Activity::Busy) | (livelier, _) => livelier,
        }
    }
}

/// A running program's events. One thread polls every source of a recording in turn.
///
/// Each source is made with the recording's origin, and reports times from there.
pub trait Source {
    /// Passes on what has arrived. It never waits for the program, and returns within about 50 ms.
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError>;

    /// Passes on what the program has sent so far, reports the anomalies that it still holds, and lets the program
    /// carry on without a recorder. It takes a few seconds at most, whatever the program does.
    fn finish(self, sink: &mut impl Sink);
}

impl<S: Source> Source for Option<S> {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        self.as_mut().map_or(Ok(Activity::Absent), |source| source.poll(sink))
    }

    fn finish(self, sink: &mut impl Sink) {
        self.into_iter().for_each(|source| source.finish(sink));
    }
}
