//! The machine code and source files that Tracy fetched from the program.

use kymo_model::Sink;
use kymo_model::code::{Blob, BlobKind};
use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::strings::{Strings, Text};
use crate::tracy::meaning::lossy;

fn read_sized(body: &mut Body) -> Step<Vec<u8>> {
    let length = body.u32()?;
    body.bytes(length.into())
}

pub(super) fn read_machine_code(body: &mut Body, strings: &mut Strings, sink: &mut impl Sink) -> Step<()> {
    // How many symbols are real functions, and how many inlined.
    body.skip(16)?;
    let mut functions = FxHashMap::default();
    for _ in 0..body.entries("symbols")? {
        // Address and name; then places in the source and a size, which stacks and code already have.
        let mut symbol = body.record::<32>()?;
        functions.insert(symbol.u64(), Text::short(&mut symbol));
    }
    for _ in 0..body.entries("functions")? {
        let address = body.u64()?;
        let name = strings.string(functions.get(&address).copied().unwrap_or_default());
        sink.blob(Blob { kind: BlobKind::MachineCode, name, address, bytes: read_sized(body)? });
    }
    // Each address's symbol, which its lines have given already.
    body.skip_list(16, "addresses")
}

pub(super) fn read_source_files(body: &mut Body, sink: &mut impl Sink) -> Step<()> {
    for _ in 0..body.entries("source files")? {
        let name = lossy(&read_sized(body)?);
        sink.blob(Blob { kind: BlobKind::Source, name, address: 0, bytes: read_sized(body)? });
    }
    Ok(())
}
