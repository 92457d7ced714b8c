//! The functions that kymo adds to SQL.

mod family;
mod field;
mod frame_at;
mod overlaps;
mod relations;
mod sweep;

use std::sync::Arc;

use datafusion::logical_expr::ScalarUDF;

pub use self::relations::Relations;
use crate::input::Inputs;
use crate::reference::FunctionKind;

/// Each function's kind, how it is called, and what it gives.
pub const DESCRIBED: [(FunctionKind, &str, &str); 8] = [
    (FunctionKind::Scalar, "field(fields, key)", "One field as text; NULL if there is none."),
    (
        FunctionKind::Scalar,
        "field_int(fields, key)",
        "One field as a BIGINT; NULL if there is none, or it is not an integer that fits. A pointer gives its 64 bits.",
    ),
    (
        FunctionKind::Scalar,
        "field_float(fields, key)",
        "One field as a DOUBLE; NULL if there is none, or it is not a number.",
    ),
    (
        FunctionKind::Scalar,
        "field_bool(fields, key)",
        "One field as a BOOLEAN; NULL if there is none, or it is not one.",
    ),
    (
        FunctionKind::Scalar,
        "frame_at([trace,] time_ns [, set])",
        "The `number` of the frame that a time falls in, or NULL. `set` is the name of a frame set, by default `frame`; \
         if several processes have such a frame at that time, the first is taken. With several files, `trace` is required.",
    ),
    (
        FunctionKind::Table,
        "ancestors(id [, trace])",
        "A zone's parent, that one's parent and so on: the columns of `zones`, and the zone's own id as `from_id`. \
         In place of an id it takes a table or a subquery with a column `id`. With several files, `trace` is \
         required, as the second argument or as a column.",
    ),
    (
        FunctionKind::Table,
        "descendants(id [, trace])",
        "A zone's children, theirs and so on. It takes and gives the same as `ancestors`.",
    ),
    (
        FunctionKind::Table,
        "overlaps(a, b [, key...])",
        "One row for each pair of intervals, one of `a` and one of `b`, that share some time and have the same `trace` \
         and the same value in each `key` column. `a` and `b` are tables or subqueries with `start_ns` and `dur_ns`, \
         or with `ts_ns`. It gives the shared time as `start_ns` and `dur_ns`, the keys, `trace`, and every column \
         of each side after `a_` or `b_`. An interval holds its start but not its end; one of no length is an \
         instant, and one of NULL length is left out.",
    ),
];

pub fn scalars(inputs: &Inputs) -> impl Iterator<Item = Arc<ScalarUDF>> {
    field::all().into_iter().chain([frame_at::new(inputs)]).map(Arc::new)
}
