//! What a file says of the program and its machine as a whole.

use kymo_model::rows::Crash;
use kymo_model::system::CpuPlace;
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{Ending, Sink, Time};

use super::body::{Body, Step, within};
use super::document::Names;
use super::record::Record;
use super::strings::{Strings, Text};
use super::{LAST_TIME_PROPERTY, Refusal, Version};
use crate::tracy::meaning::{app_info_key, crash_reason, lossy};

#[derive(Default)]
pub(super) struct Header {
    pub version: Version,
    pub last_time: Time,
    pub pid: u64,
    pub is_on_demand: bool,
    pub ending: Option<Ending>,
    program: String,
    /// Thread, time, report and stack.
    crash: Option<Record<28>>,
}

fn read_text(body: &mut Body) -> Step<String> {
    let length = body.u64()?;
    Ok(lossy(&body.bytes(length)?))
}

impl Header {
    pub fn read(&mut self, body: &mut Body, sink: &mut impl Sink) -> Step<()> {
        let mut start = body.record::<8>()?;
        if start.take() != *b"tracy" {
            return Err(Refusal::Header.into());
        }
        self.version = Version(start.take());
        if !(Version::OLDEST..=Version::NEWEST).contains(&self.version) {
            return Err(Refusal::Version(self.version).into());
        }
        sink.property("source", &format!("Tracy {} file", self.version));

        // The timer's delay, resolution and rate. Times are in nanoseconds already.
        body.skip(if self.version < Version::NO_QUEUE_DELAY { 24 } else { 16 })?;
        // After these three come the period of sampling, and the CPU's architecture, model and maker.
        let mut facts = body.record::<49>()?;
        let (last_time, earlier_frames, pid) = (facts.i64(), facts.u64(), facts.u64());
        (self.last_time, self.pid) = (last_time, pid);
        sink.property(LAST_TIME_PROPERTY, &last_time.to_string());
        self.is_on_demand =
            if self.version < Version::ON_DEMAND_FLAG { earlier_frames != 0 } else { body.record::<1>()?.u8() != 0 };

        let _title = read_text(body)?;
        self.program = read_text(body)?;
        sink.name_process(pid, &self.program);
        // The second is when the program was built. Tracy's importers give 0 for both.
        let start_unix_seconds = body.record::<16>()?.i64();
        if start_unix_seconds != 0 {
            sink.origin(start_unix_seconds.saturating_mul(1_000_000_000));
        }
        sink.property("host", &read_text(body)?);

        self.read_topology(body, sink)?;
        self.crash = Some(body.record()?);
        Ok(())
    }

    fn read_topology(&self, body: &mut Body, sink: &mut impl Sink) -> Step<()> {
        let has_dies = self.version >= Version::DIES;
        for _ in 0..body.entries("CPU packages")? {
            let package = body.u32()?;
            for _ in 0..if has_dies { body.entries("dies")? } else { 1 } {
                let die = if has_dies { body.u32()? } else { 0 };
                for _ in 0..body.entries("cores")? {
                    let core = body.u32()?;
                    for _ in 0..body.entries("logical CPUs")? {
                        sink.place_cpu(body.u32()?, CpuPlace { package, die, core });
                    }
                }
            }
        }
        Ok(())
    }

    pub fn report_crash(&mut self, names: &mut Names, sink: &mut impl Sink) {
        let Some(mut crash) = self.crash.take() else { return };
        let (tid, time, report, stack) = (crash.u64(), crash.i64(), crash.u64(), crash.u32());
        if tid != 0 {
            let (track, stack) = (names.threads.track(tid, sink), names.stacks.id(stack, sink));
            let reason = crash_reason(names.strings.bytes(Text::Literal(report)));
            self.ending = Some(Ending::Crashed(reason.clone()));
            // A client built with fibers writes a thread id over half of the time.
            let time = if (0..=self.last_time).contains(&time) { time } else { self.last_time };
            sink.crash(Crash { track, time, reason, stack });
        }
    }

    pub fn read_app_info(&self, body: &mut Body, strings: &mut Strings, sink: &mut impl Sink) -> Step<()> {
        let mut info = String::new();
        let outcome = (0..body.entries("lines of app info")?).try_for_each(|_| {
            let line = strings.string(Text::long(&mut body.record::<9>()?));
            within((info.len() + line.len()) as u64, MAX_TEXT_BYTES as u64, "bytes of app info")?;
            info.extend([&line, "\n"]);
            Ok(())
        });
        if !info.is_empty() {
            sink.property(&app_info_key(&self.program), info.trim_end());
        }
        outcome
    }
}
