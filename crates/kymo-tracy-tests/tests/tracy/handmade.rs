//! Events that need another OS, special hardware or privileges, written by hand for each protocol; and random ones.

use kymo_capture::tracy::TracySource;
use kymo_formats::tracy::Protocol;
use kymo_model::system::{ThreadState, Wakeup};
use kymo_model::{Ending, PlotUnit, Span};
use kymo_testkit::{Loaded, Scratch};

use crate::stream::{HOST_BYTES, Stream, peer_that_sends};
use crate::support::*;

/// From the end of a welcome.
const FLAGS_OFFSET: usize = HOST_BYTES + 64 + 18;
const WINDOWS_FLAGS: u8 = 8 | 16;

macro_rules! fields {
    ($($field:expr),*) => { &[$(&$field.to_le_bytes()[..]),*].concat() };
}

/// The events of a client whose ticks are nanoseconds from 0.
struct Script {
    stream: Stream,
    events: Vec<u8>,
}

impl Script {
    fn new(protocol: &'static Protocol, flags: u8) -> Script {
        let mut stream = Stream { blocks: Vec::new(), ..Stream::fixture(protocol) };
        stream.handshake[1..17].copy_from_slice(fields![1f64, 0i64]);
        let length = stream.handshake.len();
        stream.handshake[length - FLAGS_OFFSET] = flags;
        Script { stream, events: Vec::new() }
    }

    /// `fields` are cut or padded to the event's size in this protocol.
    fn event(&mut self, name: &str, fields: &[u8]) -> &mut Script {
        let events = self.stream.protocol.events();
        let tag = events.iter().position(|event| event.0 == name).unwrap();
        self.events.push(tag as u8);
        self.events.extend(fields.iter().copied().chain(std::iter::repeat(0)).take(events[tag].1));
        self
    }

    fn payload(&mut self, name: &str, key: u64, bytes: &[u8]) -> &mut Script {
        self.event(name, fields![key]).events.extend(counted(bytes));
        self
    }

    fn text(&mut self, text: &str) -> &mut Script {
        if self.stream.protocol.version < 82 {
            return self.payload("SingleStringData", 0, text.as_bytes());
        }
        self.event("SingleStringData8", &[]).events.extend([&[text.len() as u8], text.as_bytes()].concat());
        self
    }

    fn sample(&mut self, name: &str, tid: u32, step: u16, stack: &[u8]) -> &mut Script {
        self.payload("CallstackPayload", 0, stack);
        if self.stream.protocol.version < 82 {
            self.event(name, fields![i64::from(step), tid])
        } else {
            self.event(&format!("{name}16"), fields![tid, step])
        }
    }

    fn end_block(&mut self) -> &Stream {
        self.stream.push_block(&std::mem::take(&mut self.events));
        &self.stream
    }

    fn replay(&mut self) -> Loaded {
        self.end_block().replay()
    }
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes(), bytes].concat()
}

fn each_script(since: u32, flags: u8) -> impl Iterator<Item = Script> {
    let protocols = Protocol::ALL.iter().filter(move |protocol| protocol.version >= since);
    protocols.map(move |protocol| Script::new(protocol, flags))
}

/// Each sample's time, whether it is blocking, and its addresses.
fn samples(trace: &Loaded) -> Vec<(i64, bool, Vec<u64>)> {
    let addresses = |stack| trace.catalog().stack(stack).map(|code| code.address).collect();
    trace.samples.iter().map(|sample| (sample.time, sample.blocking, addresses(sample.stack))).collect()
}

#[test]
fn switches_and_wakeups_make_stays_of_named_threads() {
    for mut script in each_script(0, 0) {
        script.event("ContextSwitch", fields![100i64, 0u32, 5u32, 1u8, 100u8, 103u8]);
        script.event("ThreadWakeup", fields![20i64, 6u32, 1u8]);
        script.event("ContextSwitch", fields![30i64, 5u32, 6u32, 1u8, 100u8, 101u8]);
        script.event("ContextSwitch", fields![50i64, 6u32, 0u32, 1u8, 15u8, 5u8]);
        script.event("TidToPid", fields![6u64, 4u64]);
        script.payload("ExternalThreadName", 6, b"mixer").payload("ExternalName", 6, b"audio");
        let trace = script.replay();
        let (catalog, [first, second]) = (trace.catalog(), &trace.stays[..]) else { panic!("{:?}", trace.stays) };
        assert_eq!((first.cpu, first.tid, first.span), (1, 5, Span::new(100, 150)));
        assert_eq!((first.end_state, first.wait_reason), (ThreadState::Uninterruptible, None));
        assert_eq!(
            (second.end_state, &*catalog.names[second.wait_reason.unwrap()]),
            (ThreadState::Sleeping, "WrQueue")
        );
        let waker = (script.stream.protocol.version >= 74).then_some(5);
        assert_eq!(second.wakeup, Some(Wakeup { time: 120, waker }));
        let thread = &catalog.os_threads[&6];
        assert_eq!((thread.name.as_deref(), &*catalog.processes[&thread.pid.unwrap()]), (Some("mixer"), "audio"));
    }
}

#[test]
fn of_two_clients_that_report_the_machine_one_is_heard() {
    let addresses = [0, 1].map(|index| {
        let mut script = Script::new(&Protocol::ALL[index], 0);
        script.stream.handshake[1 + 8] = index as u8;
        script.event("ContextSwitch", fields![100i64, 0u32, 5u32]).event("ContextSwitch", fields![9i64, 5u32, 0u32]);
        script.event("FrameMarkMsg", fields![1i64]).event("FrameMarkMsg", fields![2i64]);
        peer_that_sends(script.end_block())
    });
    let mut recording = Recording::of(TracySource::connect(&addresses).unwrap());
    assert_eq!(recording.until(|trace| trace.frames.len() == 2).stays.len(), 1);
}

#[test]
fn kernel_events_with_no_time_do_not_stretch_the_trace() {
    let mut script = Script::new(&Protocol::ALL[0], 0);
    script.event("SysTimeReport", fields![500i64]).event("ContextSwitch", fields![0i64, 0u32, 5u32]);
    let trace = script.sample("CallstackSample", 5, 0, fields![0u64]).replay();
    assert_eq!((samples(&trace), trace.stays.len()), (vec![(500, false, vec![0])], 0));
    assert_eq!(anomalies(&trace), [("untimed", "context switches", 1), ("untimed", "samples", 1)]);
}

#[test]
fn an_exiting_program_that_never_resolves_a_symbol_is_let_go() {
    let mut script = Script::new(&Protocol::ALL[0], 0);
    script.payload("CallstackPayload", 0, fields![7u64]).event("Callstack", &[]);
    script.event("Terminate", &[]).payload("ThreadName", 0, b"0");
    let mut recording = Recording::connect(&peer_that_sends(script.end_block()));
    assert_eq!(recording.until_ended(), Ending::Exited(None));
    assert_eq!(anomalies(&recording.finish()), [("unresolved_name", "addresses in stacks", 1)]);
}

#[test]
fn samples_keep_their_stacks_and_counters() {
    for mut script in each_script(0, 0) {
        script.sample("CallstackSample", 5, 100, fields![1u64, 2u64]);
        script.sample("CallstackSampleContextSwitch", 5, 10, fields![3u64]);
        let trace = script.event("HwSampleCacheMiss", fields![9u64, 70i64]).replay();
        assert_eq!(samples(&trace), [(100, false, vec![1, 2]), (110, true, vec![3])]);
        let (catalog, miss) = (trace.catalog(), trace.hardware_samples[0]);
        assert_eq!(
            (&*catalog.names[miss.counter], miss.time, catalog.code[miss.code].address),
            ("cache-misses", 70, 9)
        );
    }
}

#[test]
fn windows_samples_are_joined_and_those_at_a_switch_are_blocking() {
    for mut script in each_script(0, WINDOWS_FLAGS) {
        script.sample("CallstackSample", 5, 100, fields![1u64]).sample("CallstackSample", 5, 0, fields![2u64, 3u64]);
        script.sample("CallstackSample", 5, 10, fields![4u64]).event("ContextSwitch", fields![10i64, 0u32, 5u32]);
        let trace = script.sample("CallstackSample", 5, 0, fields![5u64]).replay();
        assert_eq!(samples(&trace), [(100, false, vec![1, 2, 3]), (110, false, vec![4]), (120, true, vec![5])]);
    }
}

#[test]
fn a_scripts_calls_lie_inside_the_native_ones() {
    for mut script in each_script(0, 0) {
        let calls = [&[1, 12, 0, 0, 0][..], &counted(b"spawn"), &counted(b"level.lua")].concat();
        script.payload("CallstackPayload", 0, fields![7u64]).payload("CallstackAllocPayload", 0, &calls);
        script.event("CallstackAlloc", &[]).text("spawned").event("MessageCallstack", fields![5i64]);
        let trace = script.replay();
        let calls: Vec<_> = trace.catalog().stack(trace.messages[0].stack.unwrap()).collect();
        let line = &calls[0].lines[0];
        assert_eq!((&*line.function, &*line.file, line.line, calls[1].address), ("spawn", "level.lua", 12, 7));
    }
}

#[test]
fn syncs_are_frames_and_energy_is_plotted_as_power() {
    for mut script in each_script(0, 0) {
        for time in [1000i64, 3000, 4000] {
            script.event("FrameVsync", fields![time, 99u32]).event("SysPowerReport", fields![time, 30u64, 8u64]);
        }
        let trace = script.payload("StringData", 8, b"package-0").replay();
        assert_eq!((trace.frames_of("vsync 0").len(), trace.values_of("Power: package-0")), (2, vec![15.0, 30.0]));
        assert_eq!(trace.catalog().plots[trace.points[0].plot].style.unit, PlotUnit::Watts);
    }
}

#[test]
fn a_shared_gpu_context_nests_by_thread_follows_its_calibration_and_takes_late_notes() {
    for mut script in each_script(76, 0) {
        script.event("GpuNewContext", fields![1000i64, 0i64, 0u32, 1f32, 3u8, 1u8, 2u8]);
        script.text("waves").event("GpuAnnotationName", fields![42i64, 3u8]);
        script.event("GpuZoneBeginSerial", fields![1100i64, 5u32, 0u16, 3u8, 64u64]);
        script.event("GpuZoneBeginSerial", fields![10i64, 6u32, 1u16, 3u8, 64u64]);
        script.event("GpuZoneEndSerial", fields![10i64, 5u32, 2u16, 3u8]);
        script.event("GpuZoneEndSerial", fields![10i64, 6u32, 3u16, 3u8]);
        script.event("GpuCalibration", fields![100i64, 1200i64, 200i64, 3u8]);
        for (query, step) in [(0u16, 110i64), (1, 10), (2, 10), (3, 10)] {
            script.event("GpuTime", fields![step, query, 3u8]);
        }
        script.event("GpuZoneAnnotation", fields![42i64, 2.5f64, 5u32, 0u16, 3u8]);
        let trace = script.text("compute").event("GpuContextName", &[3]).replay();
        let zones: Vec<_> = trace.zones.iter().map(|z| (&*z.track, z.start, z.end, z.submitted.unwrap().1)).collect();
        assert_eq!(zones, [("compute", 1220, 1260, 1100), ("compute (thread 6)", 1240, 1280, 1110)]);
        assert_eq!(trace.zones[0].fields, [("waves".to_owned(), "2.5".to_owned())]);
    }
}

#[test]
fn gpu_zones_whose_times_never_come_are_all_counted() {
    let mut script = Script::new(&Protocol::ALL[0], 0);
    script.event("GpuNewContext", fields![1i64, 0i64, 5u32, 1f32]);
    script.end_block();
    let begins = std::mem::take(&mut script.event("GpuZoneBegin", &[]).events).repeat(10_000);
    (0..14).for_each(|_| script.stream.push_block(&begins));
    assert!(anomalies(&script.replay()).contains(&("untimed_gpu_zone", "", 140_000)));
}

#[test]
fn a_backlog_that_cannot_wait_for_its_names_gets_them_afterwards() {
    let mut script = Script::new(&Protocol::ALL[0], 0);
    script.event("MessageLiteral", fields![1i64, 24u64]);
    script.event("MemNamePayload", fields![16u64]).event("MemAllocNamed", fields![1i64, 7u32, 64u64, 5u64]).end_block();
    let points = std::mem::take(&mut script.event("PlotDataInt", fields![8u64, 1i64]).events).repeat(1 << 13);
    (0..1 << 7).for_each(|_| script.stream.push_block(&points));
    let unanswered = Scratch::with(|sink| {
        let (mut decoder, mut blocks) = (script.stream.decoder(sink), &script.stream.blocks[..]);
        while !blocks.is_empty() {
            blocks = &blocks[decoder.decode_block(blocks, sink).unwrap()..];
        }
    });
    assert_eq!(Loaded::open(&unanswered.path).allocations.len(), 1, "it should not have been held any longer");

    script.payload("StringData", 8, b"load").payload("StringData", 16, b"textures").payload("StringData", 24, b"hello");
    let trace = script.replay();
    assert_eq!((trace.values_of("load").len(), trace.values_of("memory: textures")), (1 << 20, vec![5.0]));
    assert_eq!(trace.catalog().pools[trace.allocations[0].pool].name, "textures");
    assert_eq!((message_texts(&trace), anomalies(&trace)), (vec![&b"hello"[..]], vec![]));
}

/// Few distinct values, so that events refer to each other; and extreme ones.
fn random_byte(state: &mut u64) -> u8 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    match *state >> 60 {
        0 => (*state >> 32) as u8,
        1 => [0x7F, 0x80, 0xFF, 0xFF][(*state >> 32) as usize % 4],
        2 => 1,
        _ => 0,
    }
}

#[test]
fn events_with_random_fields_in_random_order_leave_a_trace_that_opens() {
    for mut script in each_script(0, WINDOWS_FLAGS) {
        let (events, mut state) = (script.stream.protocol.events(), script.stream.protocol.version.into());
        let first_payload = events.iter().position(|event| event.0 == "StringData").unwrap();
        script.event("GpuNewContext", fields![1i64, 1i64 << 31, 0u32, 1f32, 0u8, 1u8]);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..32).map(|_| random_byte(&mut state)).collect();
            let tag = (state >> 33) as usize % events.len();
            match events[tag].0 {
                "GpuNewContext" => continue,
                name if name.contains("StringData") && tag < first_payload => script.text("text"),
                name @ ("FrameImageData" | "SymbolCode" | "SourceCode") => {
                    script.event(name, &bytes).events.extend(fields![8u32, state]);
                    continue;
                }
                name if tag >= first_payload => script.payload(name, bytes[0].into(), &bytes[..state as usize % 32]),
                name => script.event(name, &bytes),
            };
        }
        let trace = script.replay();
        assert!(!trace.zones.is_empty() && trace.zones.iter().all(|zone| zone.start <= zone.end));
    }
}

#[test]
fn what_the_kernel_gives_is_not_taken_from_the_client_too() {
    for (mut script, switches) in each_script(0, 0).zip([true, false].into_iter().cycle()) {
        script.sample("CallstackSample", 5, 100, fields![1u64]).event("HwSampleCacheMiss", fields![9u64, 70i64]);
        script.event("ContextSwitch", fields![100i64, 0u32, 5u32]).event("ContextSwitch", fields![9i64, 5u32, 0u32]);
        let stream = script.end_block();
        let trace = kymo_testkit::record(|sink| {
            let mut decoder = stream.decoder(sink);
            decoder.leave_out(kymo_formats::tracy::LeftOut { switches, samples: true });
            decoder.decode_block(&stream.blocks, sink).unwrap();
            decoder.finish(sink);
        });
        assert!(trace.samples.is_empty() && trace.hardware_samples.is_empty());
        let starts: Vec<i64> = trace.stays.iter().map(|stay| stay.span.start).collect();
        assert_eq!(starts, if switches { vec![] } else { vec![200] });
    }
}
