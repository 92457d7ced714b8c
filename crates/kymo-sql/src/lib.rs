//! SQL and Parquet over kymo traces. This is the only crate that sees DataFusion, and none of its types leave it.
//!
//! An [`Engine`] runs read-only queries, [`tables`] and [`functions`] say what those can use, and [`write_parquet`]
//! exports the same tables.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use kymo_sql::{Cancel, Engine};
//!
//! let trace = kymo_store::Reader::open("game.kymo".as_ref())?.trace();
//! let mut rows = Engine::new(&[trace]).query("SELECT name, count(*) FROM zones GROUP BY name", &Cancel::default())?;
//! while let Some(page) = rows.next_page(100)? {
//!     (0..page.rows()).for_each(|row| println!("{:?}", page.row(row).collect::<Vec<_>>()));
//! }
//! # Ok(())
//! # }
//! ```

mod error;
mod fields;
mod functions;
mod input;
mod parquet;
mod query;
mod reference;
mod scan;
mod tables;

pub use error::{Position, SqlError};
pub use parquet::write_parquet;
pub use query::{Cancel, Engine, Nanoseconds, Page, ResultColumn, Rows, Value};
pub use reference::{ColumnInfo, FunctionInfo, FunctionKind, TableInfo, functions, reference_markdown, tables};
pub use tables::SqlType;
