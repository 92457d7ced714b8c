//! The numbers of the format, for its reader and its writer. A file is a run of 64-bit little-endian words.

/// The first word of a file.
pub const MAGIC: u64 = 0x0016_5478_4604_0010;
/// The most arguments of one record.
pub const MOST_ARGUMENTS: usize = 15;
/// The most words of a record that is not large, its header included.
pub const MOST_RECORD_WORDS: usize = 4095;
/// The highest index in a table of strings.
pub const MOST_STRINGS: usize = 32767;
/// The highest index in a table of threads.
pub const MOST_THREADS: usize = 255;
/// Marks a reference to a string as the length of text in the record, instead of an index.
pub const INLINE_STRING: u64 = 0x8000;
/// The weight of an idle thread, in a context switch's arguments.
pub const IDLE_WEIGHT: i32 = i32::MIN;

/// Types of record, in bits 0 to 3 of its header.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod record {
    pub const METADATA: u64 = 0;
    pub const INITIALIZATION: u64 = 1;
    pub const STRING: u64 = 2;
    pub const THREAD: u64 = 3;
    pub const EVENT: u64 = 4;
    pub const BLOB: u64 = 5;
    pub const USERSPACE_OBJECT: u64 = 6;
    pub const KERNEL_OBJECT: u64 = 7;
    pub const SCHEDULING: u64 = 8;
    pub const LOG: u64 = 9;
    pub const PROFILER: u64 = 10;
    pub const LARGE: u64 = 15;
}

/// Types of metadata record, in bits 16 to 19.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod metadata {
    pub const PROVIDER_INFO: u64 = 1;
    pub const PROVIDER_SECTION: u64 = 2;
    pub const PROVIDER_EVENT: u64 = 3;
    pub const TRACE_INFO: u64 = 4;
}

/// Types of event, in bits 16 to 19.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod event {
    pub const INSTANT: u64 = 0;
    pub const COUNTER: u64 = 1;
    pub const BEGIN: u64 = 2;
    pub const END: u64 = 3;
    pub const COMPLETE: u64 = 4;
    pub const ASYNC_BEGIN: u64 = 5;
    pub const ASYNC_INSTANT: u64 = 6;
    pub const ASYNC_END: u64 = 7;
    pub const FLOW_BEGIN: u64 = 8;
    pub const FLOW_STEP: u64 = 9;
    pub const FLOW_END: u64 = 10;
}

/// Types of argument, in bits 0 to 3 of its header.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod argument {
    pub const NULL: u64 = 0;
    pub const INT32: u64 = 1;
    pub const UINT32: u64 = 2;
    pub const INT64: u64 = 3;
    pub const UINT64: u64 = 4;
    pub const DOUBLE: u64 = 5;
    pub const STRING: u64 = 6;
    pub const POINTER: u64 = 7;
    pub const KOID: u64 = 8;
    pub const BOOL: u64 = 9;
    pub const BLOB: u64 = 10;
}

/// Types of kernel object, in bits 16 to 23.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod object {
    pub const PROCESS: u64 = 1;
    pub const THREAD: u64 = 2;
}

/// Types of scheduling record, in bits 60 to 63.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod scheduling {
    pub const LEGACY_SWITCH: u64 = 0;
    pub const SWITCH: u64 = 1;
    pub const WAKEUP: u64 = 2;
}

/// The states in which a thread leaves a core.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod state {
    pub const NEW: u64 = 0;
    pub const RUNNING: u64 = 1;
    pub const SUSPENDED: u64 = 2;
    pub const BLOCKED: u64 = 3;
    pub const DYING: u64 = 4;
    pub const DEAD: u64 = 5;
}

/// Types of profiler record, in bits 16 to 19.
#[allow(missing_docs, reason = "the names are the specification's")]
pub mod profiler {
    pub const MODULE: u64 = 0;
    pub const MAPPING: u64 = 1;
    pub const BACKTRACE: u64 = 2;
}
