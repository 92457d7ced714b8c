//! Finds a function's caller from the tables that its image keeps for exceptions, or else from the frame pointer.

use std::path::PathBuf;
use std::rc::Rc;

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind, Module, UnwindRegsNative, Unwinder,
    UnwinderNative,
};
use kymo_model::code::Image;
use kymo_symbols::Binary;
use rustc_hash::FxHashMap;

use super::record::Snapshot;

/// Beyond this many, the tables that no live process uses are dropped.
const KEPT_TABLES: usize = 256;

/// The registers that a sample takes, a bit each: BP, SP and IP, or FP, LR, SP and PC.
pub const REGISTERS: u64 = if cfg!(target_arch = "x86_64") { 0b111 << 6 } else { 0b1111 << 29 };

/// It works in the addresses that its file states, so that every process can share it.
type Table = UnwinderNative<Vec<u8>, MayAllocateDuringUnwind>;

/// How to unwind through one mapping.
pub struct Rules {
    table: Rc<Table>,
    /// From the stated addresses to the process's.
    bias: u64,
}

/// One stack on its way to being unwound.
pub struct Walk<'a> {
    pub at: FrameAddress,
    registers: UnwindRegsNative,
    stack_pointer: u64,
    stack: &'a [u8],
}

impl<'a> Walk<'a> {
    pub fn start(snapshot: &Snapshot<'a>) -> Option<Walk<'a>> {
        let register = |index: usize| snapshot.registers.get(index).copied().map(u64::from_ne_bytes);
        #[cfg(target_arch = "x86_64")]
        let (address, registers) = (register(2)?, UnwindRegsNative::new(register(2)?, register(1)?, register(0)?));
        #[cfg(target_arch = "aarch64")]
        let (address, registers) = {
            let mask = framehop::aarch64::PtrAuthMask::from_max_known_address((1 << 48) - 1);
            (register(3)?, UnwindRegsNative::new_with_ptr_auth_mask(mask, register(1)?, register(2)?, register(0)?))
        };
        let at = FrameAddress::InstructionPointer(address);
        Some(Walk { at, stack_pointer: registers.sp(), registers, stack: snapshot.stack })
    }
}

#[derive(Default)]
pub struct Tables {
    by_build: FxHashMap<(PathBuf, Vec<u8>), Rc<Table>>,
    /// It is empty, and so follows frame pointers.
    fallback: Rc<Table>,
    cache: CacheNative<MayAllocateDuringUnwind>,
}

impl Tables {
    pub fn rules(&mut self, image: &Image, binary: Option<&Binary>) -> Rules {
        let last = image.addresses.end - 1;
        // A mapping is whole pages, so either end can lie outside its segment.
        let bias = |binary: &Binary| {
            let mut inside = [image.addresses.start.midpoint(last), image.addresses.start, last].into_iter();
            inside.find_map(|address| Some(address.wrapping_sub(binary.stated_address(image, address)?)))
        };
        let Some((binary, bias)) = binary.and_then(|binary| Some((binary, bias(binary)?))) else {
            return Rules { table: Rc::clone(&self.fallback), bias: 0 };
        };
        if binary.build_id().is_empty() {
            return Rules { table: load(binary), bias };
        }
        if self.by_build.len() >= KEPT_TABLES {
            self.by_build.retain(|_, table| Rc::strong_count(table) > 1);
        }
        let table = self.by_build.entry((image.path.clone(), binary.build_id().to_vec()));
        Rules { table: Rc::clone(table.or_insert_with(|| load(binary))), bias }
    }

    /// Moves to the caller, if there is one and the copy of the stack reaches it.
    pub fn step(&mut self, rules: &Rules, walk: &mut Walk<'_>) -> Option<()> {
        let stated = walk.at.address().wrapping_sub(rules.bias);
        let stated = match walk.at {
            FrameAddress::InstructionPointer(_) => FrameAddress::InstructionPointer(stated),
            FrameAddress::ReturnAddress(_) => FrameAddress::from_return_address(stated)?,
        };
        let (stack, start) = (walk.stack, walk.stack_pointer);
        let mut read = |address: u64| {
            let word = stack.get(address.wrapping_sub(start) as usize..).and_then(<[u8]>::first_chunk);
            word.copied().map(u64::from_ne_bytes).ok_or(())
        };
        let caller = rules.table.unwind_frame(stated, &mut walk.registers, &mut self.cache, &mut read).ok()??;
        walk.at = FrameAddress::from_return_address(caller)?;
        Some(())
    }
}

/// The sections are copied, because the file may be overwritten while they are in use.
fn load(binary: &Binary) -> Rc<Table> {
    let addresses = |name| binary.section(name).map(|(addresses, _)| addresses);
    let content = |name| binary.section(name).map(|(_, content)| content.to_vec());
    let sections = ExplicitModuleSectionInfo {
        text_svma: addresses(".text"),
        got_svma: addresses(".got"),
        eh_frame_svma: addresses(".eh_frame"),
        eh_frame: content(".eh_frame"),
        eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
        eh_frame_hdr: content(".eh_frame_hdr"),
        ..Default::default()
    };
    let mut table = Table::new();
    table.add_module(Module::new(String::new(), 0..u64::MAX, 0, sections));
    Rc::new(table)
}
