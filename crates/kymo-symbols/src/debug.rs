//! One image's symbol table and debug information, wherever they are kept.

use std::path::{Path, PathBuf};

use addr2line::gimli::{DW_LANG_Rust, Reader};
use addr2line::{FunctionName, Loader};
use kymo_model::code::{Image, SourceLine};
use object::{Object, ObjectSymbol, SymbolKind};

use crate::Binary;
use crate::table::{Table, demangle};

const DEBUG_FOLDER: &str = "/usr/lib/debug";

pub struct Symbols {
    binary: Binary,
    /// The file that holds its debug information, if that is another.
    companion: Option<Binary>,
    table: Table,
    dwarf: Option<Loader>,
}

impl Symbols {
    pub fn open(image: &Image) -> Option<Symbols> {
        let binary = Binary::open(&image.path, &image.build_id)?;
        let (path, companion) = find_companion(&image.path, &binary).unzip();
        let dwarf = load_dwarf(path.as_ref().unwrap_or(&image.path), companion.as_ref().unwrap_or(&binary));
        let objects: Vec<_> = companion.iter().chain([&binary]).filter_map(Binary::object).collect();
        let symbols = objects.iter().flat_map(|object| object.dynamic_symbols().chain(object.symbols()));
        let functions = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
        let table = Table::of(
            functions.filter_map(|it| Some((it.address()..it.address().checked_add(it.size())?, it.name().ok()?))),
        );
        Some(Symbols { binary, companion, table, dwarf })
    }

    pub fn was_overwritten(&self) -> bool {
        self.companion.iter().chain([&self.binary]).any(Binary::was_overwritten)
    }

    /// Where the function around an address starts, or 0, and the lines that the address belongs to.
    pub fn find(&self, image: &Image, address: u64) -> Option<(u64, Vec<SourceLine>)> {
        let stated = self.binary.stated_address(image, address)?;
        let (mut lines, mut start) = (self.lines(stated), 0);
        // The symbol's name is the whole one, where debug information often has only its last part.
        if let Some((symbol, named)) = self.table.find(stated) {
            let outermost = lines.pop().unwrap_or_default();
            lines.push(SourceLine { function: named.function, ..outermost });
            start = address.wrapping_sub(stated - symbol);
        }
        lines.retain(|line| !line.function.is_empty());
        (!lines.is_empty()).then_some((start, lines))
    }

    fn lines(&self, stated: u64) -> Vec<SourceLine> {
        let Some(Ok(mut frames)) = self.dwarf.as_ref().map(|dwarf| dwarf.find_frames(stated)) else { return vec![] };
        let lines = std::iter::from_fn(|| frames.next().ok().flatten()).map(|frame| {
            let file = frame.location.as_ref().and_then(|place| place.file).unwrap_or_default();
            SourceLine {
                function: frame.function.and_then(|function| name_of(&function, file)).unwrap_or_default(),
                file: file.to_owned(),
                line: frame.location.and_then(|place| place.line).unwrap_or(0),
            }
        });
        lines.collect()
    }
}

/// With only line tables, Rust gives just the last part of a name. Its file keeps every `new` from being one function.
fn name_of(function: &FunctionName<impl Reader>, file: &str) -> Option<String> {
    let raw = function.raw_name().ok()?;
    let name = demangle(&raw);
    let is_bare = function.language == Some(DW_LANG_Rust) && name == raw && !file.is_empty();
    let place = file.rmatch_indices(['/', '\\']).nth(1).map_or(file, |(slash, _)| &file[slash + 1..]);
    Some(if is_bare { format!("{name} ({place})") } else { name })
}

fn has_dwarf(binary: &Binary) -> bool {
    binary.object().is_some_and(|object| object.has_debug_symbols())
}

fn by_build_id(build_id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = build_id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug").into())
}

/// Looks where GDB does. Only a build id shows that a file belongs to this one.
fn find_companion(path: &Path, binary: &Binary) -> Option<(PathBuf, Binary)> {
    let mut places = vec![by_build_id(binary.build_id()).filter(|_| !has_dwarf(binary))?];
    if let Ok(Some((name, _))) = binary.object()?.gnu_debuglink()
        && let (Ok(name), Some(folder)) = (str::from_utf8(name), path.parent())
    {
        let mirrored = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").unwrap_or(folder));
        places.extend([folder.to_owned(), folder.join(".debug"), mirrored].map(|folder| folder.join(name)));
    }
    let mut opened =
        places.into_iter().filter_map(|place| Binary::open(&place, binary.build_id()).map(|it| (place, it)));
    opened.find(|(place, _)| place != path)
}

fn load_dwarf(path: &Path, binary: &Binary) -> Option<Loader> {
    let object = binary.object().filter(|object| object.has_debug_symbols())?;
    // Distributions move what several files have in common into one more.
    let shared = object.gnu_debugaltlink().ok().flatten().and_then(|(name, build_id)| {
        let places = [Some(path.parent()?.join(str::from_utf8(name).ok()?)), by_build_id(build_id)];
        places.into_iter().flatten().find(|place| Binary::open(place, build_id).is_some())
    });
    Loader::new_with_sup(path, shared).ok()
}
