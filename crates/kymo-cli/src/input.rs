//! Opens the traces that a command reads.

use std::path::Path;
use std::sync::Arc;

use kymo_model::AnomalyKind;
use kymo_store::{Reader, Trace};

use crate::report::tell;

pub fn reader(path: &Path) -> anyhow::Result<Reader> {
    Ok(Reader::open(path)?)
}

pub fn trace(path: &Path) -> anyhow::Result<Arc<Trace>> {
    Ok(reader(path)?.trace())
}

/// Says if data is missing from an answer. Damage shows only once it has been read, so this comes after the query.
pub fn warn_of_losses(trace: &Trace) {
    use AnomalyKind::*;
    let losses = [FileCut, DamagedBlock, LostEvents, MalformedData, ProcessNotRecorded, TooDeep, WaitedForRecorder];
    for anomaly in trace.anomalies().iter().filter(|anomaly| losses.iter().any(|loss| loss.name() == anomaly.kind)) {
        let (path, kind, count) = (trace.path().display(), &anomaly.kind, anomaly.count);
        tell(format_args!("warning: {path}: {kind} ({count}): {}", anomaly.detail()));
    }
}
