//! What can go wrong, in words for the person who wrote the query.

use std::path::PathBuf;
use std::{fmt, io};

use datafusion::arrow::error::ArrowError;
use datafusion::common::utils::datafusion_strsim::levenshtein;
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;

use crate::FunctionKind;
use crate::tables::TABLES;

/// A place in a query's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: u64,
    /// The character in that line, from 1.
    pub column: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Why a query or an export failed.
#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    /// The query is wrong, or is not read-only.
    #[error("{}{message}", position.map(|position| format!("{position}: ")).unwrap_or_default())]
    Query {
        /// What is wrong, on one line, with the nearest name if one is unknown.
        message: String,
        /// Where, if the engine knows.
        position: Option<Position>,
    },
    /// A step that cannot spill to disk outgrew the memory limit.
    #[error("the query needs more memory than its limit, for a step that cannot spill to disk")]
    OutOfMemory,
    /// The query was [cancelled](crate::Cancel).
    #[error("the query was cancelled")]
    Cancelled,
    /// A Parquet data set already holds a trace of this name.
    #[error("{} already holds the trace {trace}", folder.display())]
    AlreadyThere {
        /// The data set.
        folder: PathBuf,
        /// The trace's name.
        trace: String,
    },
    /// A file or folder could not be written.
    #[error("cannot write {}: {error}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// Why.
        error: io::Error,
    },
}

/// The parser gives its position only as the end of its message.
fn split_position(message: &str) -> Option<(&str, Position)> {
    let (message, place) = message.rsplit_once(" at Line: ")?;
    let (line, column) = place.split_once(", Column: ")?;
    Some((message, Position { line: line.parse().ok()?, column: column.parse().ok()? }))
}

impl SqlError {
    /// Not a `From`, which would put DataFusion in the public API.
    pub(crate) fn of_engine(error: DataFusionError) -> SqlError {
        let error = error.iter().next().unwrap_or(&error);
        let start = error.diagnostic().and_then(|diagnostic| diagnostic.span).map(|span| span.start);
        let cannot_spill = |cause| format!("cannot spill to the temporary folder: {cause}");
        let message = match error.find_root() {
            DataFusionError::ResourcesExhausted(why) if why.contains("DiskManager is disabled") => {
                format!("the query must spill to disk, but cannot write in {}", std::env::temp_dir().display())
            }
            DataFusionError::ResourcesExhausted(why) if !why.contains("disk space") => return SqlError::OutOfMemory,
            DataFusionError::IoError(cause) => cannot_spill(cause),
            DataFusionError::ArrowError(cause, _) if let ArrowError::IoError(_, cause) = &**cause => {
                cannot_spill(cause)
            }
            DataFusionError::SQL(cause, _) => match &**cause {
                ParserError::ParserError(message) | ParserError::TokenizerError(message) => message.clone(),
                ParserError::RecursionLimitExceeded => "the query is nested too deeply".into(),
            },
            root => root.message().into_owned(),
        };
        let (message, position) = match split_position(&message) {
            Some((message, position)) => (message, Some(position)),
            None => (&*message, start.map(|start| Position { line: start.line, column: start.column })),
        };
        SqlError::Query { message: message.split_whitespace().collect::<Vec<_>>().join(" "), position }
    }
}

fn unknown(kind: &str, name: &str, known: &[&str]) -> DataFusionError {
    let hint = match known.iter().map(|known| (levenshtein(name, known), known)).min() {
        Some((distance, nearest)) if distance <= name.len() / 2 => format!("Did you mean '{nearest}'?"),
        _ => format!("The {kind}s are {}.", known.join(", ")),
    };
    DataFusionError::Plan(format!("No {kind} named {name}. {hint}"))
}

pub fn unknown_table(name: &str) -> DataFusionError {
    unknown("table", name, &TABLES.iter().map(|table| table.name).collect::<Vec<_>>())
}

pub fn unknown_table_function(name: &str) -> DataFusionError {
    let functions = crate::functions();
    let known = functions.iter().filter(|function| function.kind == FunctionKind::Table);
    unknown("table function", name, &known.map(|function| function.name.as_str()).collect::<Vec<_>>())
}
