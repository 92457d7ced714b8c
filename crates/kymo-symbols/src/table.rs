//! Functions by address.

use std::ops::Range;

use kymo_model::code::SourceLine;

#[derive(Default)]
pub struct Table {
    /// Each function's addresses, and where its name lies in `names`.
    functions: Vec<(Range<u64>, Range<usize>)>,
    names: String,
}

impl Table {
    pub fn of<'a>(symbols: impl Iterator<Item = (Range<u64>, &'a str)>) -> Table {
        let mut table = Table::default();
        symbols.for_each(|(addresses, name)| table.add(addresses, name));
        table.sorted()
    }

    /// It is found once the table is [sorted](Table::sorted).
    pub fn add(&mut self, addresses: Range<u64>, name: &str) {
        if !name.is_empty() {
            self.functions.push((addresses, self.names.len()..self.names.len() + name.len()));
            self.names.push_str(name);
        }
    }

    /// Of several names for one address, the plainest is kept: `read` and not `__libc_read`.
    pub fn sorted(mut self) -> Table {
        let ornament = |(_, name): &(_, Range<usize>)| {
            let name = &self.names[name.clone()];
            (name.len() - name.trim_start_matches('_').len(), name.find('@').unwrap_or(name.len()))
        };
        self.functions.sort_by_key(|(addresses, _)| addresses.start);
        self.functions.dedup_by(|alias, kept| {
            let is_alias = alias.0.start == kept.0.start;
            if is_alias && ornament(alias) < ornament(kept) {
                std::mem::swap(alias, kept);
            }
            is_alias
        });
        self
    }

    /// The start and the name of the function that holds an address.
    pub fn find(&self, address: u64) -> Option<(u64, SourceLine)> {
        let index = self.functions.partition_point(|(addresses, _)| addresses.start <= address).checked_sub(1)?;
        let (addresses, name) = &self.functions[index];
        let line = || SourceLine { function: demangle(&self.names[name.clone()]), ..SourceLine::default() };
        addresses.contains(&address).then(|| (addresses.start, line()))
    }
}

/// The name in the source, without a library's version or a compiler's mark on a copy or a part, such as `.cold`.
pub fn demangle(symbol: &str) -> String {
    use addr2line::gimli::{DW_LANG_C_plus_plus, DW_LANG_Rust};
    let bare = symbol.split(['@', '.']).next().filter(|bare| !bare.is_empty());
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    let is_marked = [".cold", ".part.", ".isra.", ".constprop.", ".llvm.", "@"].iter().any(|it| symbol.contains(it));
    // Other languages put dots in their names.
    let bare = bare.filter(|_| is_mangled || is_marked).unwrap_or(symbol);
    let demangled = || addr2line::demangle(symbol, DW_LANG_Rust).or(addr2line::demangle(bare, DW_LANG_C_plus_plus));
    is_mangled.then(demangled).flatten().unwrap_or_else(|| bare.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_in_the_source() {
        for (symbol, name) in [
            ("_ZN4game5World4stepEi.cold", "game::World::step(int)"),
            ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42", "core::ptr::drop_in_place"),
            ("_RNvCs1234_4game4step", "game::step"),
            ("clock_nanosleep@@GLIBC_2.17", "clock_nanosleep"),
            ("parse.constprop.0", "parse"),
            ("main.main", "main.main"),
            ("f", "f"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn an_address_between_functions_has_none() {
        let table =
            Table::of([(30..40, "last"), (10..20, "__first"), (10..20, "first_alias"), (10..20, "first")].into_iter());
        let names = [9, 10, 20, 39, 40].map(|address| table.find(address).map(|(_, line)| line.function));
        assert_eq!(names, [None, Some("first".into()), None, Some("last".into()), None]);
    }
}
