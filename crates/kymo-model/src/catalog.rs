//! Names and descriptions: the part of a trace that grows with distinct things, not with events.
//!
//! Events hold ids only, and the last definition of an id wins, so a name may arrive after its first use.

use std::collections::{BTreeMap, HashSet};
use std::marker::PhantomData;
use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::code::{Call, Code, Image, MAX_STACK_DEPTH};
use crate::rows::{Crash, Parameter, ParameterKey};
use crate::system::{CpuPlace, Lock, OsThread, Pool};
use crate::{CodeId, FrameSetId, LockId, NameId, PlotId, PoolId, SiteId, StackId, Time, TrackId, Value};

/// The most sites that a trace tells apart. Zones of any further ones share the last.
pub const MAX_SITES: usize = 1 << 22;

/// The bytes that are kept of a name that is copied into many others, such as a track's into its lanes'.
pub const MAX_NAME_BYTES: usize = 1024;

/// As much of such a name as is kept.
pub fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// A colour, as `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Colour(pub u32);

/// The place in a program where a zone is declared.
#[derive(Clone, Debug, Default, Eq, Hash, Serialize, Deserialize)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "it compares every field, as a derived one would")]
pub struct Site {
    /// What it is shown as. A source that has no name for a zone gives the function's.
    pub name: String,
    /// The function that holds it, or empty.
    pub function: String,
    /// The source file, or empty.
    pub file: String,
    /// The line in that file, or 0.
    pub line: u32,
    /// The colour that the program chose.
    pub colour: Option<Colour>,
}

/// An empty `String` points nowhere, and with AVX-512 glibc takes a hundred times longer to compare two such.
impl PartialEq for Site {
    fn eq(&self, other: &Site) -> bool {
        let same = |a: &str, b: &str| a.len() == b.len() && (a.is_empty() || a == b);
        let Site { name, function, file, line, colour } = other;
        (self.line, self.colour) == (*line, *colour)
            && same(&self.name, name)
            && same(&self.function, function)
            && same(&self.file, file)
    }
}

/// What a track stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrackKind {
    /// One life of an OS thread. A reused thread id gets a new track.
    #[default]
    Thread,
    /// A fiber, whichever threads run it.
    Fiber,
    /// A lane that async tasks share, one at a time, so that tracks do not grow with the count of tasks.
    Async,
    /// A GPU queue.
    Gpu,
    /// A CPU core.
    Core,
}

impl TrackKind {
    /// The word for it in reports and SQL.
    pub fn as_str(self) -> &'static str {
        match self {
            TrackKind::Thread => "thread",
            TrackKind::Fiber => "fiber",
            TrackKind::Async => "async",
            TrackKind::Gpu => "gpu",
            TrackKind::Core => "core",
        }
    }
}

/// A row of the timeline, on which zones nest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Track {
    /// What it is shown as.
    pub name: String,
    /// What it stands for.
    pub kind: TrackKind,
    /// The OS's id of its process.
    pub pid: u64,
    /// The OS's id of its thread, if it is one.
    pub tid: Option<u64>,
    /// For an extra lane: the track whose zones it takes when they overlap without nesting.
    pub lane_of: Option<TrackId>,
}

/// How a plot's values are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlotUnit {
    /// As plain numbers.
    #[default]
    Number,
    /// As sizes in bytes.
    Bytes,
    /// As percentages, from 0 to 100.
    Percent,
    /// As power in watts.
    Watts,
}

/// How a plot is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlotStyle {
    /// How its values are printed.
    pub unit: PlotUnit,
    /// Whether a value holds until the next, instead of sloping towards it.
    pub stepped: bool,
    /// Whether the area under the line is left empty.
    pub hollow: bool,
    /// The colour that the program chose.
    pub colour: Option<Colour>,
}

/// A named series of numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plot {
    /// Its name, unique within its process.
    pub name: String,
    /// The OS's id of its process.
    pub pid: u64,
    /// How it is drawn.
    pub style: PlotStyle,
}

/// A named series of frames.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameSet {
    /// Its name, unique within its process.
    pub name: String,
    /// The OS's id of its process.
    pub pid: u64,
}

impl FrameSet {
    /// The name of the set that an unnamed frame mark belongs to.
    pub const DEFAULT: &str = "frame";
}

/// Why a recording stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The program exited, with this status if it is known.
    Exited(Option<i32>),
    /// This signal killed the program.
    Signalled(i32),
    /// The program reported a crash, in these words.
    Crashed(String),
    /// The user or a time limit stopped the recording.
    Stopped,
    /// The connection to the program broke.
    Disconnected,
    /// The recorder could not go on, for this reason.
    Failed(String),
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Ending::Exited(Some(status)) => write!(f, "the program exited with status {status}"),
            Ending::Exited(None) => f.write_str("the program exited"),
            Ending::Signalled(signal) => write!(f, "the program was killed by signal {signal}"),
            Ending::Crashed(report) => write!(f, "the program crashed: {report}"),
            Ending::Stopped => f.write_str("the recording was stopped"),
            Ending::Disconnected => f.write_str("the connection to the program broke"),
            Ending::Failed(reason) => write!(f, "the recording failed: {reason}"),
        }
    }
}

/// Definitions by id. An id that was never defined, as in a damaged file, reads as the default value.
#[derive(Clone, Debug, Default)]
pub struct Dictionary<Id, T> {
    entries: Vec<T>,
    undefined: T,
    id: PhantomData<Id>,
}

impl<Id: From<u32> + Into<u32>, T: Default> Dictionary<Id, T> {
    /// How many ids there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The id that a new entry gets.
    pub fn next_id(&self) -> Id {
        Id::from(self.entries.len() as u32)
    }

    /// Defines or redefines `id`.
    pub fn set(&mut self, id: Id, value: T) {
        let index = id.into() as usize;
        if index >= self.entries.len() {
            self.entries.resize_with(index + 1, T::default);
        }
        self.entries[index] = value;
    }

    /// Every id with its definition, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id, &T)> {
        self.entries.iter().enumerate().map(|(index, value)| (Id::from(index as u32), value))
    }
}

impl<Id: Into<u32>, T> Index<Id> for Dictionary<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        self.entries.get(id.into() as usize).unwrap_or(&self.undefined)
    }
}

/// Everything that a trace's ids stand for, and what is known of the trace as a whole.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Where zones are declared.
    pub sites: Dictionary<SiteId, Site>,
    /// Threads and other tracks.
    pub tracks: Dictionary<TrackId, Track>,
    /// The keys of fields, and other short words that recur.
    pub names: Dictionary<NameId, String>,
    /// Plots.
    pub plots: Dictionary<PlotId, Plot>,
    /// Frame sets.
    pub frame_sets: Dictionary<FrameSetId, FrameSet>,
    /// The track that marks each set's frames, where the source tells and it is always the same.
    pub frame_tracks: BTreeMap<FrameSetId, TrackId>,
    /// Locks.
    pub locks: Dictionary<LockId, Lock>,
    /// Pools of allocations.
    pub pools: Dictionary<PoolId, Pool>,
    /// The places that stacks and hardware samples point to.
    pub code: Dictionary<CodeId, Code>,
    /// The images that programs mapped. In a path, what is not UTF-8 is replaced.
    pub images: HashSet<Image>,
    /// Call stacks.
    pub stacks: Dictionary<StackId, Call>,
    /// The names of addresses, by process, address and the time from which each holds.
    pub labels: BTreeMap<(u64, u64, Time), NameId>,
    /// The threads that scheduling mentions, by their OS ids.
    pub os_threads: BTreeMap<u64, OsThread>,
    /// Where each logical CPU sits.
    pub cpus: BTreeMap<u32, CpuPlace>,
    /// The settings that programs offer.
    pub parameters: BTreeMap<ParameterKey, Parameter>,
    /// The crashes that programs reported.
    pub crashes: Vec<Crash>,
    /// Each process's name, by pid.
    pub processes: BTreeMap<u64, String>,
    /// Free-form facts, such as `source` or `host`.
    pub properties: BTreeMap<String, String>,
    /// Time 0, in nanoseconds since the Unix epoch, if the source knows it.
    pub origin_unix_ns: Option<i64>,
    /// Why the recording stopped, if it has.
    pub ending: Option<Ending>,
}

impl Catalog {
    /// The places that a stack passes through, innermost first.
    pub fn calls(&self, stack: StackId) -> impl Iterator<Item = CodeId> {
        let calls = std::iter::successors(Some(&self.stacks[stack]), |call| call.caller.map(|id| &self.stacks[id]));
        calls.take(MAX_STACK_DEPTH).map(|call| call.code)
    }

    /// What each of those [places](Catalog::calls) is.
    pub fn stack(&self, stack: StackId) -> impl Iterator<Item = &Code> {
        self.calls(stack).map(|code| &self.code[code])
    }

    /// The name that the address in a field of a track's zone or event had at `time`.
    pub fn label(&self, track: TrackId, time: Time, value: Value<'_>) -> Option<&str> {
        let (Value::Pointer(address), pid) = (value, self.tracks[track].pid) else { return None };
        let (_, &name) = self.labels.range((pid, address, Time::MIN)..=(pid, address, time)).next_back()?;
        Some(self.names[name].as_str()).filter(|name| !name.is_empty())
    }

    /// Such a field's value as text. An address that has a [label](Catalog::label) reads `name (0x7f00)`.
    pub fn field_text(&self, track: TrackId, time: Time, value: Value<'_>) -> String {
        self.label(track, time, value).map_or_else(|| value.to_string(), |label| format!("{label} ({value})"))
    }

    /// What a lock is shown as.
    pub fn lock_name(&self, lock: LockId) -> &str {
        let lock = &self.locks[lock];
        lock.name.as_ref().unwrap_or(&self.sites[lock.site].name)
    }
}
