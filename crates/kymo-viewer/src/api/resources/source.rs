//! Source with its cost by line, and machine code with its cost by instruction.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kymo_analysis::resources::costs::{Cost, Costs};
use kymo_analysis::resources::disassembly::{Instruction, code_near, disassemble, function_names};
use kymo_analysis::resources::files::{self, Roots};
use kymo_store::Trace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::embedded::blob_count;
use super::{share_only, span_or_all};
use crate::api::inspect::brief;
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::{Session, revision};

const MOST_FILES: usize = 2000;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct CodeCost {
    own_samples: u64,
    samples: u64,
    zones: u64,
    zone_ns: u64,
    self_ns: u64,
}

impl From<Cost> for CodeCost {
    fn from(Cost { own_samples, samples, zones, zone_ns, self_ns }: Cost) -> CodeCost {
        CodeCost { own_samples, samples, zones, zone_ns, self_ns }
    }
}

#[derive(Serialize, TS)]
pub(super) struct SourceFiles {
    /// The costliest 2,000, with those that are at hand first.
    files: Vec<SourceFile>,
    /// How many samples the range has in all.
    samples: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct SourceFile {
    file: String,
    is_at_hand: bool,
    cost: CodeCost,
}

#[derive(Deserialize, TS)]
pub(super) struct SourceRequest {
    span: Option<TimeSpan>,
    file: String,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct SourceReply {
    file: String,
    /// How the list of files, and instructions, spell it.
    spelling: String,
    /// Null if it is `missing`.
    text: Option<String>,
    missing: Option<String>,
    /// Where it was read; null if it is in the trace.
    path: Option<String>,
    /// Whether it was written after the recording began.
    is_newer: bool,
    /// By line.
    costs: Vec<(u32, CodeCost)>,
    samples: u64,
}

#[derive(Deserialize, TS)]
pub(super) struct DisassemblyRequest {
    span: Option<TimeSpan>,
    file: String,
    line: u32,
    /// Of an instruction, in decimal. It goes before the line.
    address: Option<String>,
}

#[derive(Serialize, TS)]
pub(super) struct Disassembly {
    function: String,
    /// Empty if they are `missing`.
    instructions: Vec<InstructionRow>,
    missing: Option<String>,
    /// The index of the one that was asked for.
    sought: usize,
    samples: u64,
}

#[derive(Serialize, TS)]
struct InstructionRow {
    /// In decimal.
    address: String,
    /// From the function's start.
    offset: u64,
    text: String,
    /// The offset that it jumps to, or else the function that it calls.
    jump: Option<u64>,
    callee: Option<String>,
    /// Its files and lines, the innermost inlined first, if some stack passed through it.
    lines: Vec<(String, u32)>,
    cost: CodeCost,
}

fn costs(session: &Session, trace: &Trace, span: Option<TimeSpan>, work: &Work) -> Result<Arc<Costs>, Stop> {
    let span = span_or_all(span);
    session
        .resources
        .costs
        .try_get((revision(trace), span), || Costs::read(trace, &roots(session), span, share_only(work)))
}

fn embedded_files(session: &Session, trace: &Trace) -> Arc<Vec<String>> {
    session.resources.embedded_files.get(blob_count(trace), || files::embedded_files(trace))
}

fn roots(session: &Session) -> Roots {
    Roots::new(&session.settings.source_roots)
}

pub(super) fn files(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<SourceFiles, Stop> {
    let trace = &*session.trace();
    let (costs, roots) = (costs(session, trace, span, work)?, roots(session));
    let embedded = embedded_files(session, trace);
    let mut files = costs.files(trace.catalog());
    let embedded: HashSet<&str> = embedded.iter().map(|file| costs.spelling(file)).collect();
    for file in &embedded {
        files.entry(file).or_default();
    }
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|&(file, cost)| (Reverse((cost.own_samples, cost.self_ns, cost.samples)), file));
    let listed = files.into_iter().take(MOST_FILES).map(|(file, cost)| SourceFile {
        file: file.to_owned(),
        is_at_hand: embedded.contains(file) || roots.find(file).is_some(),
        cost: cost.into(),
    });
    let mut files: Vec<_> = listed.collect();
    files.sort_by_key(|file| !file.is_at_hand);
    Ok(SourceFiles { files, samples: costs.samples })
}

/// From the current folder, if it lies under that.
fn shown_path(path: &Path) -> String {
    let within = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    within.unwrap_or(path).display().to_string()
}

pub(super) fn source(session: &Session, request: SourceRequest, work: &Work) -> Result<SourceReply, Stop> {
    let trace = &*session.trace();
    let (costs, embedded) = (costs(session, trace, request.span, work)?, embedded_files(session, trace));
    let spelling = costs.spelling(&request.file);
    let file = embedded.iter().find(|file| costs.spelling(file) == spelling).map_or(spelling, String::as_str);
    let found = files::source(trace, &roots(session), file);
    let (missing, found) = (found.as_ref().err().map(ToString::to_string), found.ok());
    Ok(SourceReply {
        missing,
        path: found.as_ref().and_then(|it| it.path.as_deref().map(shown_path)),
        is_newer: found.as_ref().is_some_and(|it| it.is_newer),
        text: found.map(|it| it.text),
        costs: costs.lines(trace.catalog(), &request.file).into_iter().map(|(line, it)| (line, it.into())).collect(),
        samples: costs.samples,
        spelling: spelling.to_owned(),
        file: request.file,
    })
}

pub(super) fn disassembly(session: &Session, request: DisassemblyRequest, work: &Work) -> Result<Disassembly, Stop> {
    let trace = &*session.trace();
    let (catalog, costs) = (trace.catalog(), costs(session, trace, request.span, work)?);
    let address = request.address.and_then(|address| address.parse().ok());
    let code = code_near(catalog, &costs, (&request.file, request.line), address);
    let code = code.ok_or("No stack in the trace passes through this file, so its machine code is not known.")?;
    let found = disassemble(trace, &roots(session), &costs, code);
    let (missing, instructions) = (found.as_ref().err().map(ToString::to_string), found.unwrap_or_default());
    let (names, last) = (function_names(catalog), instructions.last().map_or(0, |last| last.address));
    let row = |it: &Instruction<'_>| InstructionRow {
        address: it.address.to_string(),
        offset: it.address.wrapping_sub(code.symbol),
        text: it.text.clone(),
        jump: it.target.filter(|target| (code.symbol..=last).contains(target)).map(|target| target - code.symbol),
        callee: it.target.and_then(|target| names.get(&target)).map(|name| brief(name)),
        lines: it
            .code
            .iter()
            .flat_map(|code| &code.lines)
            .map(|line| (costs.spelling(&line.file).to_owned(), line.line))
            .collect(),
        cost: it.cost.into(),
    };
    Ok(Disassembly {
        function: code.lines.last().map(|line| brief(&line.function)).unwrap_or_default(),
        sought: instructions.partition_point(|it| it.address <= code.address).saturating_sub(1),
        instructions: instructions.iter().map(row).collect(),
        missing,
        samples: costs.samples,
    })
}
