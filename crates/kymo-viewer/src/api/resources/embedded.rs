//! How much code travels with the trace.

use kymo_analysis::Embedded;
use kymo_store::{Entry, Table, Trace};
use serde::Serialize;
use ts_rs::TS;

use crate::api::work::{Stop, Work};
use crate::session::Session;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct EmbeddedCode {
    source_files: u64,
    functions: u64,
    bytes: u64,
}

pub(super) fn blob_count(trace: &Trace) -> u64 {
    trace.roots(Table::BLOBS).iter().map(Entry::rows).fold(0, u64::saturating_add)
}

/// It takes a read of all the code, so it is counted again only when there is more.
pub(super) fn embedded(session: &Session, (): (), _: &Work) -> Result<EmbeddedCode, Stop> {
    let trace = session.trace();
    let Embedded { source_files, functions, bytes } =
        *session.resources.embedded.get(blob_count(&trace), || kymo_analysis::embedded(&trace));
    Ok(EmbeddedCode { source_files, functions, bytes })
}
