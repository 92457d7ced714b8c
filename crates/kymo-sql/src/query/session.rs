//! Sets the engine up for one query. It is given no file formats and no object store, so it has no way to any file.

use std::path::PathBuf;
use std::sync::Arc;

use datafusion::catalog::{CatalogProvider, MemoryCatalogProvider, MemorySchemaProvider, SchemaProvider};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder, SessionStateDefaults as Defaults};
use datafusion::prelude::SessionConfig;

use super::interrupt::InterruptibleJoins;
use super::memory::Pool;
use super::summarise::Summarise;
use super::{Cancel, products};
use crate::functions::{self, Relations};
use crate::input::Inputs;
use crate::scan::Provider;
use crate::tables::TABLES;

/// With less of the memory limit than this for each thread, sorts have no room to merge what they spill.
const PARTITION_BYTES: usize = 64 << 20;
/// Merging more spilled runs at once takes the memory that the other partitions need to merge theirs.
const MERGED_RUNS: usize = 16;

/// What one attempt at a query may use.
pub struct Settings {
    pub memory_limit: usize,
    /// A query that needs no spilling runs without one.
    pub spill_folder: Option<PathBuf>,
    pub joins: Joins,
    pub cancel: Cancel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joins {
    Hash,
    SortMerge,
}

fn config(memory_limit: usize, joins: Joins) -> SessionConfig {
    let mut config =
        SessionConfig::new().with_default_catalog_and_schema("kymo", "public").with_information_schema(true);
    let ConfigOptions { catalog, execution, optimizer, sql_parser, .. } = config.options_mut();
    catalog.create_default_catalog_and_schema = false;
    sql_parser.collect_spans = true;
    // The engine plans a sort-merge join only for two partitions or more.
    execution.target_partitions = execution.target_partitions.min(memory_limit / PARTITION_BYTES).max(2);
    execution.sort_spill_reservation_bytes = execution.sort_spill_reservation_bytes.min(memory_limit / 32);
    optimizer.prefer_hash_join = joins == Joins::Hash;
    // A scan has as many partitions as its size is worth, and takes no filters once it runs.
    optimizer.enable_round_robin_repartition = false;
    optimizer.enable_join_dynamic_filter_pushdown = false;
    config
}

pub fn new(inputs: &Inputs, Settings { memory_limit, spill_folder, joins, cancel }: Settings) -> Result<SessionState> {
    let spilling = spill_folder.map(|folder| DiskManagerMode::Directories(vec![folder]));
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Pool::new(memory_limit)))
        .with_disk_manager_builder(
            DiskManagerBuilder::default().with_mode(spilling.unwrap_or(DiskManagerMode::Disabled)),
        )
        .with_max_spill_merge_fan_in(MERGED_RUNS)
        .build_arc()?;
    runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
    let mut session = SessionStateBuilder::new()
        .with_config(config(memory_limit, joins))
        .with_runtime_env(runtime)
        .with_expr_planners(Defaults::default_expr_planners())
        .with_relation_planners(vec![Arc::new(Relations(Arc::clone(inputs)))])
        .with_scalar_functions(
            Defaults::default_scalar_functions().into_iter().chain(functions::scalars(inputs)).collect(),
        )
        .with_aggregate_functions(Defaults::default_aggregate_functions())
        .with_window_functions(Defaults::default_window_functions())
        .with_table_function_list(Defaults::default_table_functions())
        .with_analyzer_rule(Arc::new(Summarise))
        .with_analyzer_rule(products::checked())
        .with_physical_optimizer_rule(Arc::new(InterruptibleJoins(cancel)))
        .build();
    // This is the time that `now()` gives.
    session.mark_start_execution();

    let (catalog, schema) = (MemoryCatalogProvider::new(), MemorySchemaProvider::new());
    for table in TABLES.iter() {
        schema.register_table(table.name.into(), Arc::new(Provider { table, inputs: Arc::clone(inputs) }))?;
    }
    let names = &session.config_options().catalog;
    catalog.register_schema(&names.default_schema, Arc::new(schema))?;
    session.catalog_list().register_catalog(names.default_catalog.clone(), Arc::new(catalog));
    Ok(session)
}
