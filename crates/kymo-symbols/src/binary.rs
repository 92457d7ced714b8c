//! An executable or a library, opened only if it is the one that ran.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::path::Path;
use std::time::SystemTime;

use kymo_model::code::Image;
use memmap2::Mmap;
use object::{Architecture, Object, ObjectSection, ObjectSegment, ObjectSymbol};

/// The library that Linux puts in every process. It has no file.
pub(crate) const VDSO: &str = "[vdso]";

/// The content of an [`Image`].
pub struct Binary {
    bytes: Box<dyn Deref<Target = [u8]>>,
    /// The file, and when it had last been written at the time of opening.
    file: Option<(File, Option<SystemTime>)>,
    /// Each segment's place in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    build_id: Vec<u8>,
}

impl Binary {
    /// Opens a regular file of machine code, if it has this build id or none is asked for.
    pub fn open(path: &Path, build_id: &[u8]) -> Option<Binary> {
        let (bytes, file): (Box<dyn Deref<Target = [u8]>>, _) = if path.as_os_str() == VDSO {
            (Box::new(own_vdso()?), None)
        } else {
            // Opening a pipe could wait for ever, and opening a device could set it going.
            fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
            let file = File::open(path).ok()?;
            let written = last_written(&file);
            // SAFETY: the map is only read. Linkers replace a file and do not write into it, and a holder that keeps
            // the map asks `was_overwritten` before each use.
            (Box::new(unsafe { Mmap::map(&file) }.ok()?), Some((file, written)))
        };
        let object = object::File::parse(&**bytes).ok()?;
        let own_id = object.build_id().ok().flatten().unwrap_or_default().to_vec();
        let segments = object.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            (offset..offset.saturating_add(size), segment.address())
        });
        let segments = segments.collect();
        (build_id.is_empty() || own_id == build_id).then_some(Binary { bytes, file, segments, build_id: own_id })
    }

    /// What tells this build from others, or empty.
    pub fn build_id(&self) -> &[u8] {
        &self.build_id
    }

    /// The address that the file's own tables use for an address of a process that has it mapped as `image`.
    pub fn stated_address(&self, image: &Image, address: u64) -> Option<u64> {
        let offset = address.checked_sub(image.addresses.start)?.checked_add(image.file_offset)?;
        let (place, start) = self.segments.iter().find(|(place, _)| place.contains(&offset))?;
        start.checked_add(offset - place.start)
    }

    /// A section's stated addresses, and its content.
    pub fn section(&self, name: &str) -> Option<(Range<u64>, &[u8])> {
        let object = self.object()?;
        let section = object.section_by_name(name)?;
        Some((section.address()..section.address().checked_add(section.size())?, section.data().ok()?))
    }

    /// The instructions of the function that starts at an address of a process that has it mapped as `image`.
    pub fn function(&self, image: &Image, start: u64) -> Option<&[u8]> {
        let (object, stated) = (self.object()?, self.stated_address(image, start)?);
        let symbol =
            object.symbols().chain(object.dynamic_symbols()).find(|it| it.address() == stated && it.size() > 0)?;
        object.section_by_index(symbol.section_index()?).ok()?.data_range(stated, symbol.size()).ok()?
    }

    /// 32 or 64, if its code is for x86.
    pub fn x86_bits(&self) -> Option<u32> {
        match self.object()?.architecture() {
            Architecture::I386 => Some(32),
            Architecture::X86_64 | Architecture::X86_64_X32 => Some(64),
            _ => None,
        }
    }

    pub(crate) fn object(&self) -> Option<object::File<'_>> {
        object::File::parse(&**self.bytes).ok()
    }

    pub(crate) fn was_overwritten(&self) -> bool {
        self.file.as_ref().is_some_and(|(file, written)| last_written(file) != *written)
    }
}

fn last_written(file: &File) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// Every process of one kernel and word size has the same.
fn own_vdso() -> Option<Vec<u8>> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let (start, end) = maps.lines().find(|line| line.ends_with(VDSO))?.split(' ').next()?.split_once('-')?;
    let (start, end) = (u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?);
    let (mut memory, mut bytes) = (File::open("/proc/self/mem").ok()?, vec![0; (end - start) as usize]);
    memory.seek(SeekFrom::Start(start)).and_then(|_| memory.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}
