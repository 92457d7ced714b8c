//! The running kernel's symbols. Without Linux's `/proc` there are none.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use kymo_model::code::Image;

use crate::table::Table;

pub const PATH: &str = "[kernel]";

/// The running kernel with its modules. It moves at each boot, so the boot's id stands in for its build id.
pub fn kernel_image() -> Image {
    let build_id = fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    Image { path: PATH.into(), build_id, addresses: 1 << 63..u64::MAX, file_offset: 0 }
}

pub fn symbols(image: &Image) -> Option<Table> {
    /// The list has no sizes. Code that is further than this from any symbol was made at run time.
    const LONGEST_FUNCTION: u64 = 1 << 17;
    if image.build_id != kernel_image().build_id {
        return None;
    }
    let mut list = BufReader::new(File::open("/proc/kallsyms").ok()?);
    let (mut table, mut line) = (Table::default(), String::new());
    // A reader without the right to addresses gets zeros, which hold no address of the kernel's.
    while list.read_line(&mut line).ok()? > 0 {
        if let Some((address, name)) = function(&line) {
            table.add(address..address.saturating_add(LONGEST_FUNCTION), name);
        }
        line.clear();
    }
    Some(table.sorted())
}

/// Reads `address type name`, which a tab and a module may follow.
fn function(line: &str) -> Option<(u64, &str)> {
    let (address, rest) = line.split_once(' ')?;
    let name = rest.strip_prefix(['t', 'T', 'w', 'W'])?.strip_prefix(' ')?.trim_ascii_end();
    let name = if name.ends_with(']') { name.split('\t').next()? } else { name };
    Some((u64::from_str_radix(address, 16).ok()?, name))
}
