//! Opens the traces that a command reads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use kymo_import::{Cache, Opened};
use kymo_model::AnomalyKind;
use kymo_store::{Reader, Trace};

use crate::report::tell;

const DEFAULT_CACHE_MB: u64 = 10_000;
/// A conversion that ends sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(200);

fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn cache() -> anyhow::Result<Option<Cache>> {
    let megabytes = setting("KYMO_CACHE_MB").map_or(Some(DEFAULT_CACHE_MB), |text| text.to_str()?.parse().ok());
    let bytes = megabytes.context("KYMO_CACHE_MB must be a whole number of megabytes")?.saturating_mul(1_000_000);
    let folder = setting("KYMO_CACHE").map(PathBuf::from).or_else(Cache::default_folder);
    Ok(folder.filter(|_| bytes > 0).map(|folder| Cache::new(folder, bytes)))
}

/// Opens a file of any format, and shows the progress of a conversion if stderr is a terminal.
pub fn reader(path: &Path) -> anyhow::Result<Reader> {
    let style = ProgressStyle::with_template("importing {wide_bar} {decimal_bytes} of {decimal_total_bytes}")?;
    let (bar, cache) = (ProgressBar::no_length().with_style(style), cache()?);
    let opened = kymo_import::open(path, cache.as_ref(), &|read, length| {
        if bar.elapsed() > QUIET_TIME {
            bar.set_length(length);
            bar.set_position(read);
        }
    });
    if bar.length().is_some() {
        bar.finish_and_clear();
    }
    let Opened { reader, cache_failure } = opened?;
    if let Some((error, cache)) = cache_failure.zip(cache) {
        let (path, folder) = (path.display(), cache.folder().display());
        tell(format_args!("warning: {path} is not cached, as {folder} cannot be written: {error}. Set KYMO_CACHE"));
    }
    Ok(reader)
}

pub fn trace(path: &Path) -> anyhow::Result<Arc<Trace>> {
    Ok(reader(path)?.trace())
}

/// Says if data is missing from an answer. Damage shows only once it has been read, so this comes after the query.
pub fn warn_of_losses(trace: &Trace) {
    use AnomalyKind::*;
    let losses = [
        FileCut,
        DamagedBlock,
        LostEvents,
        LostKernelEvents,
        MalformedData,
        ProcessNotRecorded,
        SitesMerged,
        TooDeep,
        TooManyLanes,
        TooManySpans,
        WaitedForRecorder,
    ];
    for anomaly in trace.anomalies().iter().filter(|anomaly| losses.iter().any(|loss| loss.name() == anomaly.kind)) {
        let (path, kind, count) = (trace.path().display(), &anomaly.kind, anomaly.count);
        tell(format_args!("warning: {path}: {kind} ({count}): {}", anomaly.detail()));
    }
}
