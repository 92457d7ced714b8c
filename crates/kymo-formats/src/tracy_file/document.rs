//! The parts of a file, in order.

use std::rc::Rc;

use kymo_model::{Ending, Sink, SiteId};

use super::body::{Body, Step};
use super::frames::Frames;
use super::header::Header;
use super::messages::Messages;
use super::scheduling::Scheduling;
use super::sections::Sections;
use super::sites::Sites;
use super::spill::Scratch;
use super::stacks::Stacks;
use super::strings::Strings;
use super::threads::Threads;
use super::zones::Zones;
use super::{Version, embedded, gpu, locks, memory, plots, samples};

/// What the numbers in events stand for.
pub(super) struct Names {
    pub strings: Strings,
    pub threads: Threads,
    pub stacks: Stacks,
    sites: Sites,
}

impl Names {
    #[inline]
    pub fn site(&mut self, code: u16, sink: &mut impl Sink) -> SiteId {
        self.sites.id(code, &mut self.strings, sink)
    }
}

pub(super) struct Document {
    scratch: Rc<Scratch>,
    header: Header,
    names: Names,
    frames: Frames,
    sections: Sections,
    messages: Messages,
}

impl Document {
    pub fn new(scratch: &Rc<Scratch>) -> Document {
        let (strings, stacks) = (Strings::new(scratch), Stacks::new(scratch));
        Document {
            scratch: Rc::clone(scratch),
            header: Header::default(),
            names: Names { strings, threads: Threads::default(), stacks, sites: Sites::new() },
            frames: Frames::new(scratch),
            sections: Sections::new(scratch),
            messages: Messages::new(scratch),
        }
    }

    pub fn read(&mut self, body: &mut Body, sink: &mut impl Sink) -> Step<()> {
        self.header.read(body, sink)?;
        let Header { version, pid, last_time, .. } = self.header;
        self.names.threads.pid = pid;
        self.frames.read(body)?;
        self.sections.read(body, version)?;
        self.names.strings.read(body)?;
        self.names.threads.read_tables(body)?;
        self.names.sites.read(body)?;
        locks::read(body, &mut self.names, sink)?;
        self.messages.read(body, version)?;
        self.read_threads(body, sink)?;
        self.pass_on_waiting(sink);
        gpu::read(body, version, &self.scratch, &mut self.names, sink)?;
        plots::read(body, pid, &mut self.names.strings, sink)?;
        memory::read(body, pid, &mut self.names, sink)?;
        self.names.stacks.read(body)?;
        self.header.read_app_info(body, &mut self.names.strings, sink)?;
        self.frames.read_images(body, pid, sink)?;
        Scheduling::new(version, last_time, &self.scratch).read(body, &mut self.names, sink)?;
        embedded::read_machine_code(body, &mut self.names.strings, sink)?;
        samples::read_hardware(body, pid, &mut self.names, sink)?;
        embedded::read_source_files(body, sink)?;
        body.expect_end()
    }

    fn read_threads(&mut self, body: &mut Body, sink: &mut impl Sink) -> Step<()> {
        let mut zones = Zones::read_extras(body, &self.scratch)?;
        // How many zones there are, and how many have children.
        body.skip(16)?;
        for _ in 0..body.entries("threads")? {
            // The id, two counts, whether it is a fiber, and a hint of where to draw it.
            let mut head =
                body.short_record::<29>(if self.header.version < Version::THREAD_GROUPS { 25 } else { 29 })?;
            let tid = head.u64();
            if head.skip(16).u8() != 0 {
                self.names.threads.add_fiber(tid, sink);
            }
            zones.read_thread(body, tid, &mut self.names, sink)?;
            self.messages.read_thread(body, tid)?;
            samples::read_thread(body, tid, &self.scratch, &mut self.names, sink)?;
        }
        Ok(())
    }

    /// Passes on the parts that come before their names or threads. A second call finds nothing left.
    fn pass_on_waiting(&mut self, sink: &mut impl Sink) {
        self.frames.pass_on(&self.header, &mut self.names.strings, sink);
        self.sections.pass_on(self.header.pid, &mut self.names.strings, sink);
        self.messages.pass_on(&mut self.names, sink);
        self.header.report_crash(&mut self.names, sink);
    }

    /// Passes on all that is left, however far the reading came.
    pub fn finish(mut self, sink: &mut impl Sink) -> Option<Ending> {
        self.pass_on_waiting(sink);
        let Names { mut strings, threads, stacks, sites } = self.names;
        stacks.finish(self.header.pid, &mut strings, sink);
        threads.finish(self.header.last_time, &mut strings, sink);
        sites.finish(sink);
        strings.finish(sink);
        self.header.ending
    }
}
