//! Telemetry logs of the Memory Pool System.

use std::io::BufRead;
use std::path::Path;

use kymo_model::{Ending, Sink};

use crate::Fault;

/// Whether a file that starts with these bytes is of this format.
pub fn recognises(_start: &[u8]) -> bool {
    false
}

/// Decodes a whole file, and says how its recording ended if it tells.
pub fn decode(_input: impl BufRead + Send, _scratch: &Path, _sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    Err(Fault::Input("this format cannot be read yet".into()))
}
