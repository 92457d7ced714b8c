//! Runs a query on the engine's own threads, while the caller waits and watches for a cancellation.

mod interrupt;
mod memory;
mod products;
mod rows;
mod session;
mod statement;
mod summarise;
mod wait;

use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::error::{DataFusionError, Result};
use datafusion::physical_plan::execute_stream;
use futures::{SinkExt, StreamExt, TryStreamExt, channel::mpsc, future, stream};
use kymo_store::Trace;

use self::memory::SpillFolder;
pub use self::rows::{Nanoseconds, Page, ResultColumn, Rows, Value};
use self::session::{Joins, Settings};
pub use self::statement::ensure_read_only;
pub use self::wait::Cancel;
use crate::SqlError;
use crate::input::{self, Inputs};
use crate::scan::Batches;

/// Runs queries over some traces. It is cheap to make, and holds nothing between queries.
///
/// Every query is read-only: it can read no file but the traces, write none, and change no setting.
#[derive(Clone, Debug)]
pub struct Engine {
    inputs: Inputs,
    memory_limit: usize,
}

/// A query that has given its first rows, or has ended.
struct Started {
    columns: Vec<ResultColumn>,
    warning: Option<String>,
    batches: Batches,
}

impl Engine {
    /// The bytes that one query's sorts, joins and aggregates may hold before they spill to disk.
    pub const DEFAULT_MEMORY_LIMIT: usize = 1_000_000_000;

    /// An engine whose tables hold the rows of all these traces. The `trace` column gives each one's path.
    pub fn new(traces: &[Arc<Trace>]) -> Engine {
        Engine { inputs: input::inputs(traces), memory_limit: Engine::DEFAULT_MEMORY_LIMIT }
    }

    /// Replaces the [default memory limit](Engine::DEFAULT_MEMORY_LIMIT).
    pub fn with_memory_limit(self, bytes: usize) -> Engine {
        Engine { memory_limit: bytes, ..self }
    }

    /// Runs one statement, and blocks until it has its first rows or `cancel` is used. That also cancels the [`Rows`].
    pub fn query(&self, sql: &str, cancel: &Cancel) -> Result<Rows, SqlError> {
        let folder = SpillFolder::create();
        let start = |joins| {
            let spill_folder = folder.as_ref().map(|folder| folder.0.clone());
            let settings = Settings { memory_limit: self.memory_limit, spill_folder, joins, cancel: cancel.clone() };
            let task = wait::spawn(start(Arc::clone(&self.inputs), settings, sql.to_owned()));
            cancel.wait(task)?.map_err(failed_task).flatten().map_err(SqlError::of_engine)
        };
        // A hash join is the faster but cannot spill. It fills its table before it gives a row, so none is repeated.
        let started = match start(Joins::Hash) {
            Err(SqlError::OutOfMemory) => start(Joins::SortMerge),
            other => other,
        }?;
        let (sender, batches) = mpsc::channel(1);
        let pump = wait::spawn(started.batches.map(Ok).forward(sender.sink_map_err(drop)));
        let batches = batches.chain(failure_of(pump)).boxed();
        Ok(Rows::new(started.columns, started.warning, batches, cancel.clone(), folder))
    }
}

fn failed_task(error: tokio::task::JoinError) -> DataFusionError {
    DataFusionError::ExecutionJoin(error.into())
}

/// An error if the task panics, so that the rows before it do not pass for all. Dropping this stops the task.
fn failure_of<T: Send + 'static>(task: SpawnedTask<T>) -> Batches {
    stream::once(task).filter_map(|ended| future::ready(ended.err().map(failed_task).map(Err))).boxed()
}

async fn start(inputs: Inputs, settings: Settings, sql: String) -> Result<Started> {
    let session = session::new(&inputs, settings)?;
    let plan = statement::plan(&session, &sql).await?;
    let warning = if inputs.len() > 1 { statement::mixing_of_traces(&session.optimize(&plan)?)? } else { None };
    let batches = execute_stream(session.create_physical_plan(&plan).await?, session.task_ctx())?;
    let mut batches = batches.try_filter(|batch| future::ready(batch.num_rows() > 0)).fuse();
    let first = batches.try_next().await?;
    let batches = stream::iter(first.map(Ok)).chain(batches).boxed();
    Ok(Started { columns: ResultColumn::all(plan.schema()), warning, batches })
}
