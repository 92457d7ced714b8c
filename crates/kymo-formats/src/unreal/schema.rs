//! Type declarations. Ids and layouts differ between traces, so events and their fields are matched by name.

use kymo_model::{NameId, Sink, Site, SiteId};

use super::record::little_endian;

const MAY_HAVE_AUX: u8 = 2;
const NO_SERIAL: u8 = 4;

const PLAIN_FAMILY: u8 = 0;
const REFERENCE_FAMILY: u8 = 1;
const DEFINITION_ID_FAMILY: u8 = 2;

macro_rules! keys {
    ($($key:ident)*) => {
        /// The fields that have a meaning, by their names in a trace.
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub(super) enum Key { $($key,)* }

        const KEYS: &[&str] = &[$(stringify!($key),)*];
    };
}

keys! {
    Address Addresses AlignmentPow2_SizeLower AppName Base BaseTimestamp BookmarkPoint CallstackId Category
    CategoryPointer CoreNumber CounterId Cycle CycleAndId CycleFrequency Data DefinitionId DisplayHint EndTime FieldNames
    File FileName Flags FormatArgs FormatString FrameType Frames Heap Id Line LogPoint Metadata ModuleBaseShift Name
    ParentId ProcessId
    RegionId RegionName RootHeap Size SizeShift SpecId StartCycle StartDateTime StartTime SystemId ThreadId Time Timestamp
    Value Verbosity
}

/// What an event means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    NewTrace,
    ThreadInfo,
    ThreadTiming,
    Session,
    ScopeSpec,
    /// With the version of its encoding.
    Batch(u8),
    EndThread,
    MetadataSpec,
    Metadata,
    BeginFrame,
    EndFrame,
    BookmarkSpec,
    Bookmark,
    RegionBegin,
    RegionEnd,
    CounterSpec,
    CounterValue,
    LogCategory,
    LogSpec,
    LogMessage,
    ContextSwitch,
    OsThreadName,
    StackSample,
    ModuleInit,
    ModuleLoad,
    ModuleUnload,
    Callstack,
    MemoryInit,
    HeapSpec,
    MemoryMarker,
    /// With its root heap, unless a field gives that.
    Allocate(u8),
    Free(u8),
    HeapMark,
    HeapUnmark,
    MemoryTag,
    Other,
}

impl Route {
    fn of(logger: &str, event: &str) -> Route {
        match (logger, event) {
            ("$Trace", "NewTrace") => Route::NewTrace,
            ("$Trace", "ThreadInfo") => Route::ThreadInfo,
            ("$Trace", "ThreadTiming") => Route::ThreadTiming,
            ("Diagnostics", "Session2") => Route::Session,
            ("Diagnostics", "ModuleInit") => Route::ModuleInit,
            ("Diagnostics", "ModuleLoad") => Route::ModuleLoad,
            ("Diagnostics", "ModuleUnload") => Route::ModuleUnload,
            ("CpuProfiler", "EventSpec") => Route::ScopeSpec,
            ("CpuProfiler", "EventBatch") => Route::Batch(1),
            ("CpuProfiler", "EventBatchV2") => Route::Batch(2),
            ("CpuProfiler", "EventBatchV3") => Route::Batch(3),
            ("CpuProfiler", "EndThread") => Route::EndThread,
            ("CpuProfiler", "MetadataSpec") => Route::MetadataSpec,
            ("CpuProfiler", "Metadata") => Route::Metadata,
            ("Misc", "BeginFrame") => Route::BeginFrame,
            ("Misc", "EndFrame") => Route::EndFrame,
            ("Misc", "BookmarkSpec") => Route::BookmarkSpec,
            ("Misc", "Bookmark") => Route::Bookmark,
            ("Misc", "RegionBegin" | "RegionBeginWithId") => Route::RegionBegin,
            ("Misc", "RegionEnd" | "RegionEndWithId") => Route::RegionEnd,
            ("Counters", "Spec") => Route::CounterSpec,
            ("Counters", "SetValueInt" | "SetValueFloat") => Route::CounterValue,
            ("Logging", "LogCategory") => Route::LogCategory,
            ("Logging", "LogMessageSpec") => Route::LogSpec,
            ("Logging", "LogMessage") => Route::LogMessage,
            ("PlatformEvent", "ContextSwitch") => Route::ContextSwitch,
            ("PlatformEvent", "ThreadName") => Route::OsThreadName,
            ("PlatformEvent", "StackSample") => Route::StackSample,
            ("Memory", "CallstackSpec") => Route::Callstack,
            ("Memory", "Init") => Route::MemoryInit,
            ("Memory", "HeapSpec") => Route::HeapSpec,
            ("Memory", "Marker") => Route::MemoryMarker,
            ("Memory", "Alloc" | "AllocSystem" | "ReallocAlloc" | "ReallocAllocSystem") => Route::Allocate(0),
            ("Memory", "AllocVideo" | "ReallocAllocVideo") => Route::Allocate(1),
            ("Memory", "Free" | "FreeSystem" | "ReallocFree" | "ReallocFreeSystem") => Route::Free(0),
            ("Memory", "FreeVideo" | "ReallocFreeVideo") => Route::Free(1),
            ("Memory", "HeapMarkAlloc") => Route::HeapMark,
            ("Memory", "HeapUnmarkAlloc") => Route::HeapUnmark,
            ("Memory", "MemoryScope" | "MemoryScopePtr") => Route::MemoryTag,
            _ => Route::Other,
        }
    }
}

/// Where a field lies in its event, and how it is read.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Its place among the fields, which its aux blocks give.
    pub index: u8,
    pub offset: u16,
    code: u8,
}

impl Slot {
    /// The bytes of its value, or of one element.
    #[inline]
    pub fn width(self) -> usize {
        1 << (self.code & 3)
    }

    pub fn is_string(self) -> bool {
        self.code & 0x08 != 0
    }

    pub fn is_signed(self) -> bool {
        self.code & 0x10 != 0
    }

    pub fn is_float(self) -> bool {
        self.code & 0x40 != 0
    }

    /// Whether it is in the aux data, as strings are too.
    #[inline]
    pub fn is_array(self) -> bool {
        self.code & 0x80 != 0
    }
}

pub(super) struct Field {
    pub name: NameId,
    pub slot: Slot,
    /// The type of the definition that it refers to.
    pub referred: Option<u16>,
}

pub(super) struct EventType {
    pub uid: u16,
    pub route: Route,
    pub site: SiteId,
    pub logger: NameId,
    pub has_aux: bool,
    pub has_serial: bool,
    pub fixed_bytes: usize,
    pub fields: Vec<Field>,
    slots: [Option<Slot>; KEYS.len()],
}

impl EventType {
    /// Reads a declaration, unless it is malformed.
    pub fn parse(protocol: u8, bytes: &[u8], sink: &mut impl Sink) -> Option<EventType> {
        let (&[uid_low, uid_high, count, flags, logger_bytes, event_bytes], rest) = bytes.split_first_chunk()?;
        let entry_bytes = if protocol == 5 { 6 } else { 8 };
        let (entries, mut names) = rest.split_at_checked(usize::from(count) * entry_bytes)?;
        let mut next_name = |length: u8| names.split_off(..usize::from(length)).map(String::from_utf8_lossy);
        let (logger, event) = (next_name(logger_bytes)?, next_name(event_bytes)?);
        let name = if logger == "Cpu" { event.to_string() } else { format!("{logger}.{event}") };
        let mut kind = EventType {
            uid: u16::from_le_bytes([uid_low, uid_high]),
            route: Route::of(&logger, &event),
            site: sink.site(&Site { name, ..Site::default() }),
            logger: sink.name(&logger),
            has_aux: flags & MAY_HAVE_AUX != 0,
            has_serial: flags & NO_SERIAL == 0,
            fixed_bytes: 0,
            fields: Vec::new(),
            slots: [None; KEYS.len()],
        };
        for (index, entry) in (0..count).zip(entries.chunks_exact(entry_bytes)) {
            let family = if protocol == 5 { PLAIN_FAMILY } else { entry[0] };
            let entry: &[u8; 6] = entry.last_chunk()?;
            let slot = Slot { index, offset: little_endian(&entry[..2]) as u16, code: entry[4] };
            let size = little_endian(&entry[2..4]) as u16;
            let (name, bytes) = match family {
                PLAIN_FAMILY => (next_name(entry[5])?, usize::from(size)),
                REFERENCE_FAMILY => (next_name(entry[5])?, slot.width()),
                DEFINITION_ID_FAMILY => (KEYS[Key::DefinitionId as usize].into(), slot.width()),
                _ => return None,
            };
            if let Some(key) = KEYS.iter().position(|key| *key == name) {
                kind.slots[key] = Some(slot);
            }
            kind.fixed_bytes += bytes;
            let referred = (family == REFERENCE_FAMILY).then_some(size);
            kind.fields.push(Field { name: sink.name(&name), slot, referred });
        }
        Some(kind)
    }

    #[inline]
    pub fn slot(&self, key: Key) -> Option<Slot> {
        self.slots[key as usize]
    }
}
