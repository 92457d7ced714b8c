//! The traces of a query or an export, and the names that tell them apart.

use std::collections::HashSet;
use std::path::{Component, Path};
use std::sync::Arc;

use kymo_store::Trace;

/// A trace, and its value in the `trace` column.
#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    pub trace: Arc<Trace>,
}

pub type Inputs = Arc<[Input]>;

/// A path that is given twice counts once.
pub fn inputs(traces: &[Arc<Trace>]) -> Inputs {
    let mut seen = HashSet::new();
    let named = traces.iter().map(|trace| Input { name: name(trace.path()), trace: Arc::clone(trace) });
    named.filter(|input| seen.insert(input.name.clone())).collect()
}

/// The path as it was given. It does not depend on the other traces, so it is the same in every query and export.
fn name(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    // Readers of Parquet would take a name such as `007`, `2027-01-02` or `NULL` for a number, a date or no name.
    let has_extension = path
        .extension()
        .is_some_and(|it| it.as_encoded_bytes().iter().take(2).filter(|byte| byte.is_ascii_alphabetic()).count() == 2);
    let path: std::path::PathBuf =
        (path.is_relative() && !has_extension).then_some(Component::CurDir).into_iter().chain(parts).collect();
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_is_named_by_its_path() {
        let paths = ["./a.kymo", "runs//1/a.kymo", "../a.kymo", "007", "./NULL", "1.e5"];
        let names = paths.map(|path| name(path.as_ref()).replace('\\', "/"));
        assert_eq!(names, ["a.kymo", "runs/1/a.kymo", "../a.kymo", "./007", "./NULL", "./1.e5"]);
    }
}
