//! Writes the tables as a Parquet data set: `FOLDER/TABLE/trace=NAME/part-N.parquet`.
//!
//! Everything is written to a hidden folder first, and then each partition is renamed into place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::basic::{Compression, Encoding, ZstdLevel};
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use kymo_model::Span;
use kymo_store::Trace;

use crate::input::{self, Input};
use crate::scan::{Scan, Wanted};
use crate::tables::{Role, SITES, TABLES, TRACE, Table};
use crate::{SqlError, SqlType};

/// A row group is held in memory until it is written, so one of long texts ends early.
const ROW_GROUP_BYTES: usize = 32 << 20;
const MOST_THREADS: usize = 8;
const LONGEST_FILE_NAME: usize = 255;

fn at(path: &Path) -> impl FnOnce(io::Error) -> SqlError {
    move |error| SqlError::Write { path: path.to_owned(), error }
}

/// Letters beyond ASCII stay as they are: Spark would decode each of their bytes as a character.
fn partition_name(trace: &str) -> String {
    let spell = |character: char| match character {
        _ if !character.is_ascii() || character.is_ascii_alphanumeric() || "._-".contains(character) => {
            character.into()
        }
        _ => format!("%{:02X}", character as u8),
    };
    format!("{TRACE}={}", trace.chars().map(spell).collect::<String>())
}

fn properties(table: &Table) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk);
    let is_varied = |name: &str| name.ends_with("_ns") || ["id", "parent_id", "number"].contains(&name);
    for heading in table.headings.iter().filter(|it| it.sql_type == SqlType::BigInt && is_varied(it.name)) {
        properties = properties
            .set_column_dictionary_enabled(heading.name.into(), false)
            .set_column_encoding(heading.name.into(), Encoding::DELTA_BINARY_PACKED);
    }
    properties.build()
}

fn write_file(scan: &Scan, part: usize, parts: usize, path: &Path) -> io::Result<()> {
    // Without Arrow's own schema, every reader sees plain strings.
    let options = ArrowWriterOptions::new().with_properties(properties(scan.table)).with_skip_arrow_metadata(true);
    let mut writer =
        ArrowWriter::try_new_with_options(File::create_new(path)?, Arc::clone(&scan.projection.schema), options)?;
    for batch in scan.clone().batches(part, parts) {
        let batch: RecordBatch = batch?;
        writer.write(&batch)?;
        if writer.memory_size() >= ROW_GROUP_BYTES {
            writer.flush()?;
        }
    }
    writer.close()?;
    Ok(())
}

/// Makes a folder that is shut to whoever cannot read `source`. A recording can name every process.
fn create_as_private_as(source: &Path, folder: &Path) -> io::Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    if let Ok(source) = source.metadata() {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};
        let rights = |readable: u32, all: u32| if source.mode() & readable == 0 { 0 } else { all };
        builder.mode(0o700 | rights(0o040, 0o070) | rights(0o004, 0o007));
    }
    #[cfg(not(unix))]
    let _ = source;
    builder.create(folder)
}

/// An empty table gets a file too, from which readers learn its columns.
fn write_partition(table: &'static Table, input: &Input, span: Span, folder: &Path) -> io::Result<()> {
    let columns = (0..table.headings.len()).filter(|&column| !matches!(table.headings[column].role, Role::Trace));
    let scan =
        &Scan { table, projection: table.project(columns), parts: vec![(input.clone(), Wanted::during(span).into())] };
    let threads = std::thread::available_parallelism().map_or(1, |threads| threads.get().min(MOST_THREADS));
    let parts = scan.size(None, threads).partitions;
    create_as_private_as(input.trace.path(), folder)?;
    std::thread::scope(|scope| {
        let spawn =
            |part| scope.spawn(move || write_file(scan, part, parts, &folder.join(format!("part-{part}.parquet"))));
        let writers: Vec<_> = (0..parts).map(spawn).collect();
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Makes all of the moves, or undoes those that it made.
fn move_all(moves: &[(PathBuf, PathBuf)]) -> Result<(), SqlError> {
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to)) {
            // The first error is the one to report.
            moves[..done].iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
            return Err(at(to)(error));
        }
    }
    Ok(())
}

/// Adds traces to the data set in `folder`, which is made if need be: a folder a table, partitioned by `trace`.
///
/// It takes the rows that overlap `span`, whole, and all of the tables that have no times to cut by. A trace of a name
/// that is already there is [refused](SqlError::AlreadyThere) unless `replace` is given. Other traces are never
/// touched, and after an error the data set is as it was.
pub fn write_parquet(traces: &[Arc<Trace>], folder: &Path, span: Span, replace: bool) -> Result<(), SqlError> {
    let inputs = input::inputs(traces);
    let mut partitions = Vec::new();
    for input in inputs.iter() {
        let name = partition_name(&input.name);
        if name.len() > LONGEST_FILE_NAME {
            let why =
                format!("the path {} is too long to name a folder: give it from a folder nearer to it", input.name);
            return Err(at(folder)(io::Error::other(why)));
        }
        // Its sums are of all zones, whatever the range, and an engine makes its own from `zones`.
        for table in TABLES.iter().filter(|table| table.name != SITES) {
            let path = folder.join(table.name).join(&name);
            if !replace && path.exists() {
                return Err(SqlError::AlreadyThere { folder: folder.to_owned(), trace: input.name.clone() });
            }
            partitions.push((table, input, path));
        }
    }

    let is_new = !folder.exists();
    fs::create_dir_all(folder).map_err(at(folder))?;
    let written = tempfile::Builder::new().prefix(".kymo-").tempdir_in(folder).map_err(at(folder)).and_then(|drafts| {
        let mut moves = Vec::new();
        for (index, (table, input, path)) in partitions.into_iter().enumerate() {
            let draft = drafts.path().join(index.to_string());
            write_partition(table, input, span, &draft).map_err(at(&path))?;
            moves.extend((replace && path.exists()).then(|| (path.clone(), draft.with_extension("old"))));
            moves.push((draft, path));
        }
        move_all(&moves)
    });
    if written.is_err() && is_new {
        // This fails, as it should, if another export has begun to use the folder.
        drop(fs::remove_dir(folder));
    }
    written
}
