//! Anything that was dropped, repaired or guessed. No anomaly ends a recording.

use serde::{Deserialize, Serialize};

use crate::{Time, TrackId};

macro_rules! anomaly_kinds {
    ($($variant:ident $name:literal $advice:literal,)*) => {
        /// The kinds of anomaly. A trace stores a kind's name and advice, so kinds can be added freely.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum AnomalyKind {
            $(#[doc = $advice] $variant,)*
        }

        impl AnomalyKind {
            /// The word for it in reports and SQL.
            pub fn name(self) -> &'static str {
                match self {
                    $(AnomalyKind::$variant => $name,)*
                }
            }

            /// What happened, and what to do about it.
            pub fn advice(self) -> &'static str {
                match self {
                    $(AnomalyKind::$variant => $advice,)*
                }
            }
        }
    };
}

anomaly_kinds! {
    UnmatchedEnd "unmatched_end" "A zone ended that had not begun, and the end was ignored. Expect this after a late attach; otherwise look for a zone that is ended twice.",
    MisnestedEnd "misnested_end" "A zone ended before one that began inside it. Both keep their own times. End zones in the reverse order of their begins.",
    OverlappingZones "overlapping_zones" "Zones on one thread overlapped without nesting. All are kept, on extra lanes.",
    TooManyLanes "too_many_lanes" "Zones that overlapped on one track without nesting filled its 65,536 lanes, and the rest were dropped. Look for spans that are begun and never ended.",
    TooManySpans "too_many_spans" "More than 65,536 spans or tasks of one group were open at once, and the rest were dropped. Look for spans that are begun and never ended.",
    UnmatchedFlow "unmatched_flow" "A flow ended that had not begun, or had no zone to attach to, and has no arrow. Begin and end flows inside zones.",
    TooManyFlows "too_many_flows" "More than 900,000 flows waited for their next step, and the oldest were forgotten. End each flow that is begun.",
    UnfinishedZone "unfinished_zone" "A zone was still open when its thread or the recording ended, or its end was lost. It is drawn, but left out of statistics.",
    PartialZone "partial_zone" "A zone's begin was lost. It is drawn from the end of the loss, and left out of statistics.",
    NoteWithoutZone "note_without_zone" "Text, a name, a colour or a field came for a zone that was not open, and was dropped. Set them between the zone's begin and its end.",
    TooDeep "too_deep" "Zones nested more than 65,535 deep, and the deeper ones were dropped. Look for a zone that is begun in a loop and never ended.",
    TooManySites "too_many_sites" "There were more than 4,194,303 distinct sites, and the rest share one. Put what varies in a zone's text, label or fields, not in its name.",
    SitesMerged "sites_merged" "The program had more source locations than a Tracy file can tell apart, so Tracy gave some zones the wrong site, or none. Record it with kymo instead.",
    TextTooLong "text_too_long" "A message, or one zone's text and fields, passed 16 MiB, and the rest was dropped. Send less text.",
    ClockWentBack "clock_went_back" "A time was earlier than the one before it, and was moved up to that one. Check that the machine's time counter is the same on every core.",
    TimeOutOfRange "time_out_of_range" "A time lay more than 73 years from the trace's origin, and was replaced by the latest good one. The source's clock or data is faulty.",
    NonFinitePlotValue "non_finite_plot_value" "A plot was given NaN or infinity, and that point was dropped. Look for a division by zero.",
    UnmatchedFrame "unmatched_frame" "A frame ended that had not begun, or began and never ended, and was dropped. Pair each begin of a discontinuous frame with one end.",
    UnknownFree "unknown_free" "Memory was freed that had not been allocated, and the free was ignored. Expect this after a late attach; otherwise look for a double free, or a free in the wrong pool.",
    DoubleAllocation "double_allocation" "An address was allocated while it was still live. The older block is taken to end there. Look for a free that is not reported.",
    UnmatchedLock "unmatched_lock" "A lock was released or marked by a thread that did not hold it, and that was ignored. Expect this after a late attach.",
    UnreleasedLock "unreleased_lock" "A lock was never released, or a wait for it never ended. It is drawn for as long as it was known to last. If the program hung, look here for a deadlock.",
    MissedSwitch "missed_switch" "A core's thread changed with no switch reported, so the stay before it ends at a guess. The source dropped scheduling events.",
    LostKernelEvents "lost_kernel_events" "The kernel dropped context switches or samples before they were read, and the stretch is drawn as a gap. Give the recorder a core of its own, or sample less often.",
    Untimed "untimed" "The program could not put the kernel's events on its own clock, as in many virtual machines. Samples are kept, at a guessed time, and context switches are dropped. Record on a machine whose clock source is the CPU's counter.",
    UntimedGpuZone "untimed_gpu_zone" "The GPU never gave the start or the end of a zone, and it was dropped. Expect a few at the end of a recording; otherwise collect GPU times more often.",
    LostEvents "lost_events" "Events were lost before they were stored, and the stretch is drawn as a gap. A flight recorder keeps only the latest; otherwise give the recorder a core of its own or a faster link, or record fewer zones.",
    WaitedForRecorder "waited_for_recorder" "A thread waited for the recorder to make room, which lengthened its open zones. Give the recorder a core of its own, or record fewer zones.",
    ReenteredProfiler "reentered_profiler" "An event interrupted another on its own thread, as from a signal handler, and was dropped. Instrument such code less.",
    ProcessNotRecorded "process_not_recorded" "A program could not be recorded. Link the version of the kymo crate that matches the recorder, and give it room in /dev/shm or, over a socket, the right token.",
    SharedPort "shared_port" "Several Tracy programs ran at once under the command, and only the first could be recorded. Give each a TRACY_PORT of its own, and record them with one --connect each.",
    UnresolvedName "unresolved_name" "The program ended before it told a name, so a placeholder is shown. Let it run a moment longer after it first uses a name.",
    ImageChanged "image_changed" "An executable or library is gone, or is another build than the one that ran, so its functions have no names. Leave it in place until the recording or the conversion ends.",
    OutOfOrder "out_of_order" "More locks, allocations or spans waited to be put in order across threads than there was room for, so some may be paired wrongly. Record fewer of them.",
    TableFull "table_full" "The program declared more sites, names and settings than its ring has room for, so some locks, pools or events have no name. Put what varies in fields, and intern fewer strings.",
    EstimatedClock "estimated_clock" "The file does not say how fast its clock ticks, so the rate was estimated, and every time may be off by one factor. Compare the trace's length with a time that you know.",
    PausesNotLogged "pauses_not_logged" "The log has collections but no polls or barrier faults, so its pauses are too few and too short. Add Arena to MPS_TELEMETRY_CONTROL.",
    GuessedTime "guessed_time" "An event has no time of its own, or is on a clock that the file does not relate to the others, and was placed by a guess. Give the event a timestamp, or record clock snapshots.",
    UnknownProtocol "unknown_protocol" "A program spoke a version of its profiler's protocol that this version of kymo does not, and ran unrecorded. Build it with a supported version.",
    Reconnected "reconnected" "The connection to a program broke and was made again. What it did in between is missing, and one frame spans that time. Check the network.",
    MalformedData "malformed_data" "The source sent data that could not be decoded, and it was skipped. Check that the program does not overwrite its profiler's memory.",
    SkippedRecords "skipped_records" "The file has records that kymo does not know or has no place for, and they were skipped. The tool that wrote it may show them.",
    DamagedBlock "damaged_block" "A block of the file is damaged, and was skipped. Copy the file again from where it was recorded.",
    FileCut "file_cut" "The file ends before its recording did: the recorder was killed, the disk filled, or a copy is incomplete. Every whole block was read.",
}

/// Every occurrence of one kind of anomaly with one subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anomaly {
    /// [`AnomalyKind::name`].
    pub kind: String,
    /// What it concerned, such as the kind of event that was skipped; often empty.
    pub subject: String,
    /// [`AnomalyKind::advice`].
    pub advice: String,
    /// How often it happened.
    pub count: u64,
    /// When it first happened.
    pub first_time: Option<Time>,
    /// Where it first happened.
    pub first_track: Option<TrackId>,
}

impl Anomaly {
    /// An anomaly that has happened `count` times, at no particular time or place.
    pub fn new(kind: AnomalyKind, subject: &str, count: u64) -> Anomaly {
        Anomaly {
            kind: kind.name().to_owned(),
            subject: subject.to_owned(),
            advice: kind.advice().to_owned(),
            count,
            first_time: None,
            first_track: None,
        }
    }

    /// Whether the two are of one kind and subject.
    pub fn is_like(&self, other: &Anomaly) -> bool {
        self.kind == other.kind && self.subject == other.subject
    }

    /// The subject and the advice, as one line of text.
    pub fn detail(&self) -> String {
        if self.subject.is_empty() { self.advice.clone() } else { format!("{}: {}", self.subject, self.advice) }
    }
}
