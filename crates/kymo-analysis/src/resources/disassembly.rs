//! One function's instructions, and the samples that fell on each.

use iced_x86::{Decoder, DecoderOptions, FastFormatter, Mnemonic, OpKind};
use itertools::Itertools;
use kymo_model::Catalog;
use kymo_model::code::{BlobKind, Code};
use kymo_store::Trace;
use kymo_symbols::Binary;
use rustc_hash::FxHashMap;

use super::costs::{Cost, Costs};
use super::files::{Roots, blobs};

const MOST_FUNCTION_BYTES: usize = 256 << 10;

/// Why a function's instructions cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum NoCode {
    #[error("The trace does not hold this function's machine code. For a Tracy program, record with --embed-source.")]
    NotEmbedded,
    #[error("This code is in {0}, which has no file to read it from.")]
    NoFile(String),
    #[error("{0} is not under a source folder, so its machine code is not read. Name its folder with --source.")]
    OutsideRoots(String),
    #[error("{0} has no build id, so nothing shows that it is the build that ran. Link it with --build-id.")]
    NoBuildId(String),
    #[error("{0} is another build than the one that ran.")]
    OtherBuild(String),
    #[error("{0} has no symbol that says where this function ends.")]
    NoSymbol(String),
    #[error("Only code for x86 and x86-64 can be disassembled, and this is not known to be.")]
    OtherProcessor,
    #[error("This function is larger than 256 KiB, the most that is disassembled.")]
    TooLarge,
}

/// One instruction.
#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    /// Its address in the program.
    pub address: u64,
    /// In Intel's syntax.
    pub text: String,
    /// Where it jumps or calls, if that is written in it.
    pub target: Option<u64>,
    /// What the trace knows of it, which is only if some stack passed through it.
    pub code: Option<&'a Code>,
    /// Its samples. Those of a call include its callees'.
    pub cost: Cost,
    is_call: bool,
}

/// The code that stands for a place: the instruction at `address`, or else the most sampled on that line of `file`, or
/// else on the nearest.
pub fn code_near<'a>(
    catalog: &'a Catalog,
    costs: &Costs,
    (file, line): (&str, u32),
    address: Option<u64>,
) -> Option<&'a Code> {
    let file = costs.spelling(file);
    let known = || catalog.code.iter().map(|(_, code)| code).filter(|code| code.symbol != 0);
    known().find(|code| Some(code.address) == address).or_else(|| {
        let sampled = costs.samples_by(catalog, |code, _| [Some(code.address)]);
        let rank = |code: &'a Code| {
            let distance = code
                .lines
                .iter()
                .filter(|it| costs.spelling(&it.file) == file)
                .map(|it| it.line.abs_diff(line))
                .min()?;
            let samples = sampled.get(&code.address).map_or(0, |cost| cost.samples);
            Some(((distance, std::cmp::Reverse(samples)), code))
        };
        known().filter_map(rank).min_by_key(|&(rank, _)| rank).map(|(_, code)| code)
    })
}

/// The word size of an x86 program, from the description of the machine that Tracy's client sends.
fn stated_bits(catalog: &Catalog) -> Option<u32> {
    match catalog.properties.get("host")?.lines().find_map(|line| line.strip_prefix("Arch: "))?.trim() {
        "x86" => Some(32),
        "x64" => Some(64),
        _ => None,
    }
}

/// The bytes of the function around some code, and the word size to decode them with.
fn machine_code(trace: &Trace, roots: &Roots, code: &Code) -> Result<(Vec<u8>, Option<u32>), NoCode> {
    let catalog = trace.catalog();
    // Several programs in one trace may have functions at one address.
    let is_named = |name: &str| code.lines.last().is_some_and(|line| line.function == name);
    let embedded = blobs(trace, BlobKind::MachineCode).filter(|blob| blob.address == code.symbol);
    let is_alone =
        catalog.tracks.iter().filter(|(_, track)| track.tid.is_some()).map(|(_, track)| track.pid).all_equal();
    if let Some(blob) = embedded.filter(|blob| is_alone || is_named(&blob.name)).last() {
        return Ok((blob.bytes, stated_bits(catalog)));
    }
    let mut images = catalog.images.iter().filter(|it| it.addresses.contains(&code.address) && it.path == code.image);
    let (image, name) = (images.next().ok_or(NoCode::NotEmbedded)?, || code.image.clone());
    if code.image.starts_with('[') {
        return Err(NoCode::NoFile(name()));
    }
    let path = roots.find(&code.image).ok_or_else(|| NoCode::OutsideRoots(name()))?;
    if image.build_id.is_empty() {
        return Err(NoCode::NoBuildId(name()));
    }
    // If two builds ran from one path and at one address, nothing tells which this code was in.
    let is_only_build = images.all(|other| other.build_id == image.build_id);
    let binary = Binary::open(&path, &image.build_id).filter(|_| is_only_build);
    let binary = binary.ok_or_else(|| NoCode::OtherBuild(name()))?;
    let bytes = binary.function(image, code.symbol).ok_or_else(|| NoCode::NoSymbol(name()))?;
    Ok((bytes[..bytes.len().min(MOST_FUNCTION_BYTES + 1)].to_vec(), binary.x86_bits()))
}

fn decode<'a>(bytes: &[u8], bits: u32, start: u64) -> Vec<Instruction<'a>> {
    let mut formatter = FastFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);
    let instructions = Decoder::with_ip(bits, bytes, start, DecoderOptions::NONE).into_iter().map(|decoded| {
        let mut text = String::new();
        formatter.format(&decoded, &mut text);
        let is_branch = matches!(decoded.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64);
        let (target, is_call) = (is_branch.then(|| decoded.near_branch_target()), decoded.mnemonic() == Mnemonic::Call);
        Instruction { address: decoded.ip(), text, target, code: None, cost: Cost::default(), is_call }
    });
    instructions.collect()
}

/// The instructions of the function around some code.
pub fn disassemble<'a>(
    trace: &'a Trace,
    roots: &Roots,
    costs: &Costs,
    around: &Code,
) -> Result<Vec<Instruction<'a>>, NoCode> {
    let (catalog, (bytes, bits)) = (trace.catalog(), machine_code(trace, roots, around)?);
    if bytes.len() > MOST_FUNCTION_BYTES {
        return Err(NoCode::TooLarge);
    }
    let mut instructions = decode(&bytes, bits.ok_or(NoCode::OtherProcessor)?, around.symbol);
    let index_of = |code: &Code, is_caller: bool| {
        let is_inside = code.symbol == around.symbol && code.image == around.image;
        code.address.checked_sub(code.symbol).filter(|&offset| is_inside && offset <= bytes.len() as u64)?;
        let index = instructions.partition_point(|it| it.address <= code.address).checked_sub(1)?;
        // Some sources give a caller by the address that it returns to.
        let is_return = is_caller && instructions[index].address == code.address;
        Some(index.checked_sub(1).filter(|&call| is_return && instructions[call].is_call).unwrap_or(index))
    };
    let sampled = costs.samples_by(catalog, |code, is_caller| [index_of(code, is_caller)]);
    let known: FxHashMap<usize, &Code> =
        catalog.code.iter().filter_map(|(_, code)| Some((index_of(code, false)?, code))).collect();
    for (index, instruction) in instructions.iter_mut().enumerate() {
        instruction.cost = sampled.get(&index).copied().unwrap_or_default();
        instruction.code = known.get(&index).copied();
    }
    Ok(instructions)
}

/// The name of each function that some stack passed through, by its address.
pub fn function_names(catalog: &Catalog) -> FxHashMap<u64, &str> {
    catalog.code.iter().filter_map(|(_, code)| Some((code.symbol, code.lines.last()?.function.as_str()))).collect()
}
