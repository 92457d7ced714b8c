use std::io;

/// Why a file could not be converted.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// It would fail anywhere. The text names the cause, and follows `cannot read FILE: `.
    #[error("{0}")]
    Input(String),
    /// Writing failed, so it may succeed in another folder.
    #[error(transparent)]
    Output(io::Error),
}
