//! How Tracy's notions appear in a trace, whether they come from a socket or from a saved file.

use kymo_model::code::SourceLine;
use kymo_model::system::ThreadState;
use kymo_model::{
    Colour, Note, PlotId, PlotStyle, PlotUnit, Severity, Sink, Site, SiteId, Time, Track, TrackId, TrackKind,
};

/// The key of the field that holds a zone's value.
pub(crate) const VALUE_FIELD: &str = "value";

/// Windows' names for its wait reasons, in the order of their numbers.
const WAIT_REASONS: &str = "Executive FreePage PageIn PoolAllocation DelayExecution Suspended UserRequest WrExecutive \
    WrFreePage WrPageIn WrPoolAllocation WrDelayExecution WrSuspended WrUserRequest WrEventPair WrQueue WrLpcReceive \
    WrLpcReply WrVirtualMemory WrPageOut WrRendezvous WrKeyedEvent WrTerminated WrProcessInSwap WrCpuRateControl \
    WrCalloutStack WrKernel WrResource WrPushLock WrMutex WrQuantumEnd WrDispatchInt WrPreempted WrYieldExecution \
    WrFastMutex WrGuardedMutex WrRundown WrAlertByThreadId WrDeferredPreempt WrPhysicalFault WrIoRing WrMdlCache WrRcu";

/// By the type of a GPU context.
const GPU_APIS: [&str; 11] =
    ["GPU", "OpenGL", "Vulkan", "OpenCL", "Direct3D 12", "Direct3D 11", "Metal", "GPU", "CUDA", "ROCm", "WebGPU"];

/// Bytes as a name, whether or not they are UTF-8.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What is shown for a text that the client never told.
pub(crate) fn placeholder(address: u64) -> String {
    format!("<unknown {address:#x}>")
}

/// A colour as `0xRRGGBB`, where 0 means that the program chose none.
pub(crate) fn chosen_colour(rgb: u32) -> Option<Colour> {
    (rgb != 0).then_some(Colour(rgb & 0xFF_FFFF))
}

/// A source location. One with no name goes by its function's.
pub(crate) fn site([name, function, file]: [String; 3], line: u32, rgb: u32) -> Site {
    let name = if name.is_empty() { function.clone() } else { name };
    Site { name, function, file, line, colour: chosen_colour(rgb) }
}

/// One frame of a stack. Where the client knows no file, it gives a word in brackets.
pub(crate) fn source_line(function: &[u8], file: &[u8], line: u32) -> SourceLine {
    let is_file = !matches!(file, b"[unknown]" | b"<kernel>" | b"[error]");
    // A symbolizer that fails still gives a name, such as `[unknown] + 4096`.
    let function = if function.starts_with(b"[unknown]") { b"" } else { function };
    SourceLine { function: lossy(function), file: if is_file { lossy(file) } else { String::new() }, line }
}

/// The name of a thread or process that the client found by asking the OS, unless it found none.
pub(crate) fn external_name(name: &[u8]) -> Option<String> {
    (!matches!(name, b"" | b"???")).then(|| lossy(name))
}

/// The state in which a thread left a core. Windows' are below 100, and Linux's above.
pub(crate) fn thread_state(code: u8) -> ThreadState {
    match code {
        1..=3 | 7 | 103 => ThreadState::Runnable,
        5 | 102 | 104 | 110 => ThreadState::Sleeping,
        6 | 101 | 107 => ThreadState::Uninterruptible,
        105 | 106 => ThreadState::Stopped,
        4 | 108 | 109 => ThreadState::Dead,
        _ => ThreadState::Unknown,
    }
}

/// Why a thread left a core. Only Windows says.
pub(crate) fn wait_reason(code: u8) -> Option<&'static str> {
    WAIT_REASONS.split(' ').nth(code.into())
}

/// A message's severity, by its number.
pub(crate) fn severity(code: u8) -> Severity {
    Severity::ALL.get(usize::from(code)).copied().unwrap_or_default()
}

/// Whether a message is the client's running commentary on itself, which is left out. Source 0 is the program.
pub(crate) fn is_chatter(source: u8, severity: Severity) -> bool {
    source != 0 && severity < Severity::Warning
}

/// A message's text, marked if it is from the client and not from the program.
pub(crate) fn message_text(source: u8, text: &[u8]) -> Vec<u8> {
    if source == 0 { text.to_vec() } else { [b"[Tracy] ", text].concat() }
}

/// A crash report on one line.
pub(crate) fn crash_reason(report: &[u8]) -> String {
    lossy(report).lines().collect::<Vec<_>>().join(" ")
}

/// The property that holds a program's app info, a line for each call. One trace can have several programs.
pub(crate) fn app_info_key(program: &str) -> String {
    format!("app_info.{program}")
}

/// A plot's unit, by the number of its format.
pub(crate) fn plot_unit(format: u8) -> PlotUnit {
    match format {
        1 => PlotUnit::Bytes,
        2 => PlotUnit::Percent,
        3 => PlotUnit::Watts,
        _ => PlotUnit::Number,
    }
}

/// The plot of how busy the whole machine is.
pub(crate) fn cpu_load_plot(pid: u64, sink: &mut impl Sink) -> PlotId {
    plot_with_unit(pid, "System CPU load", PlotUnit::Percent, sink)
}

/// The plot of the power that one part of the machine draws.
pub(crate) fn power_plot(pid: u64, domain: &str, sink: &mut impl Sink) -> PlotId {
    plot_with_unit(pid, &format!("Power: {domain}"), PlotUnit::Watts, sink)
}

fn plot_with_unit(pid: u64, name: &str, unit: PlotUnit, sink: &mut impl Sink) -> PlotId {
    let plot = sink.plot(pid, name);
    sink.style_plot(plot, PlotStyle { unit, ..PlotStyle::default() });
    plot
}

/// The frame set of a display's vertical syncs. Displays count from 0, in the order of their first sync.
pub(crate) fn vsync_name(display: usize) -> String {
    format!("vsync {display}")
}

/// The names of the hardware counters, in the order of their tags and of their lists in a file.
pub(crate) const HARDWARE_COUNTERS: [&str; 6] =
    ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"];

/// The name of a GPU context's track: `name` is the program's for it, or empty, and `api` is the context's type.
/// Where each submitting thread has a track, all but the first give their `thread`.
pub(crate) fn gpu_queue_name(name: &str, api: u8, context: usize, thread: Option<u64>) -> String {
    let api = GPU_APIS.get(usize::from(api)).unwrap_or(&GPU_APIS[0]);
    let name = if name.is_empty() { format!("{api} context {context}") } else { name.to_owned() };
    thread.map_or_else(|| name.clone(), |tid| format!("{name} (thread {tid})"))
}

/// A track for a GPU context's zones.
pub(crate) fn gpu_queue(pid: u64, name: String) -> Track {
    Track { name, kind: TrackKind::Gpu, pid, ..Track::default() }
}

/// The key of the field that holds a GPU annotation: `name` is the program's for it, or empty.
pub(crate) fn gpu_note_key(name: &str, note: i64) -> String {
    if name.is_empty() { format!("note {note}") } else { name.to_owned() }
}

/// A category of sections: a track, and a site of the same name that its sections share.
#[derive(Clone, Copy)]
pub(crate) struct SectionCategory {
    pub track: TrackId,
    site: SiteId,
}

impl SectionCategory {
    /// `name` is the program's for it, or empty.
    pub fn new(pid: u64, number: u16, name: &str, sink: &mut impl Sink) -> SectionCategory {
        let track = sink.add_track(Track { kind: TrackKind::Async, pid, ..Track::default() });
        let category = SectionCategory { track, site: sink.reserve_site() };
        category.name(number, name, sink);
        category
    }

    pub fn name(self, number: u16, name: &str, sink: &mut impl Sink) {
        let name = match (name, number) {
            ("", 0) => "Sections".to_owned(),
            ("", _) => format!("Sections {number}"),
            _ => name.to_owned(),
        };
        sink.name_track(self.track, &name);
        sink.define_site(self.site, Site { name, ..Site::default() });
    }

    /// Begins a section, and gives the lane on which to end it. None if there are too many lanes.
    pub fn enter(self, time: Time, text: &[u8], sink: &mut impl Sink) -> Option<TrackId> {
        let lane = sink.free_lane(self.track, time)?;
        sink.begin(lane, time, self.site);
        sink.annotate(lane, Note::Label(text));
        Some(lane)
    }
}
