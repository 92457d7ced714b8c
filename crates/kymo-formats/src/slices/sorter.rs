//! The thread that puts entries in order, while the caller's thread decodes, and then while it drives the sink.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;

use super::entry::{Batch, Entry};
use super::pairs::Pairs;
use super::runs::{self, Runs};

/// How many merged batches the thread may be ahead.
const BATCHES_AHEAD: usize = 4;

/// One end of a channel of batches, which come back empty to be used again.
struct Outlet(SyncSender<Batch>, Receiver<Batch>);
struct Inlet(Receiver<Batch>, mpsc::Sender<Batch>);

fn channel(ahead: usize) -> (Outlet, Inlet) {
    let ((send_full, full), (send_spent, spent)) = (mpsc::sync_channel(ahead), mpsc::channel());
    (Outlet(send_full, spent), Inlet(full, send_spent))
}

impl Outlet {
    /// Leaves the batch empty, and says whether anybody listens.
    fn send(&self, batch: &mut Batch) -> bool {
        let is_sent = self.0.send(std::mem::take(batch)).is_ok();
        *batch = self.1.try_recv().unwrap_or_default();
        is_sent
    }
}

impl Inlet {
    fn drain(self, mut work: impl FnMut(&mut Batch) -> io::Result<()>) -> io::Result<()> {
        for mut batch in self.0 {
            work(&mut batch)?;
            batch.clear();
            self.1.send(batch).ok();
        }
        Ok(())
    }
}

pub struct Sorter {
    batch: Batch,
    unsorted: Outlet,
    sorted: Inlet,
    thread: JoinHandle<io::Result<()>>,
}

impl Sorter {
    pub fn new(scratch: &Path) -> Sorter {
        let ((unsorted, input), (output, sorted), scratch) = (channel(1), channel(BATCHES_AHEAD), scratch.to_owned());
        let thread = std::thread::spawn(move || sort(input, &output, &scratch));
        Sorter { batch: Batch::default(), unsorted, sorted, thread }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry, head: &[u8], rest: &[u8]) {
        self.batch.push(entry, head, rest);
        if runs::is_full(&self.batch) {
            // If the thread has failed, `finish` tells.
            self.unsorted.send(&mut self.batch);
        }
    }

    pub fn finish(self, mut drive: impl FnMut(&Batch)) -> io::Result<()> {
        let Sorter { mut batch, unsorted, sorted, thread } = self;
        unsorted.send(&mut batch);
        drop((batch, unsorted));
        sorted.drain(|batch| {
            drive(batch);
            Ok(())
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn sort(input: Inlet, output: &Outlet, scratch: &Path) -> io::Result<()> {
    let (mut runs, mut pairs) = (Runs::new(scratch), Pairs::default());
    input.drain(|batch| {
        pairs.survey(batch);
        runs.add(batch)
    })?;
    let is_paired = pairs.join(&mut runs)?;
    let (mut merge, mut batch) = (runs.merge()?, Batch::default());
    while merge.next(&mut runs, &mut batch)? {
        if is_paired {
            batch.entries.retain(|entry| !pairs.takes(entry));
        }
        if !output.send(&mut batch) {
            break;
        }
    }
    Ok(())
}
