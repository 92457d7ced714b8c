use std::any::Any;
use std::io;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::file::FileWriter;
use crate::index::Shelf;
use crate::page::Page;

/// How far the caller may run ahead. Each is a page, of a megabyte or so.
const QUEUED_JOBS: usize = 16;

type Job = Box<dyn FnOnce(&mut FileWriter) + Send>;

/// Emptied pages on their way back. New ones would have to be faulted in, which costs as much as filling them.
#[derive(Clone, Default)]
pub struct Spares(Arc<Mutex<Vec<Box<dyn Any + Send>>>>);

impl Spares {
    fn take<P: Page>(&self) -> Box<P> {
        let mut spares = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares.iter().rposition(|spare| spare.is::<P>()).map(|index| spares.remove(index));
        spare.and_then(|spare| spare.downcast().ok()).unwrap_or_default()
    }

    fn put<P: Page>(&self, page: Box<P>) {
        let mut spares = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        spares.push(page);
        if spares.len() > QUEUED_JOBS + 2 {
            spares.remove(0);
        }
    }
}

/// Runs a [`FileWriter`] on the caller's thread, or on one of its own.
pub enum Worker {
    Here(Box<FileWriter>),
    Apart(Option<(SyncSender<Job>, JoinHandle<()>)>, Spares),
}

impl Worker {
    pub fn new(mut file: FileWriter, is_apart: bool) -> io::Result<Worker> {
        if !is_apart {
            return Ok(Worker::Here(file.into()));
        }
        let (jobs, queue) = mpsc::sync_channel::<Job>(QUEUED_JOBS);
        let work = move || queue.into_iter().for_each(|job| job(&mut file));
        let thread = thread::Builder::new().name("kymo writer".into()).spawn(work)?;
        Ok(Worker::Apart(Some((jobs, thread)), Spares::default()))
    }

    pub fn run(&mut self, job: impl FnOnce(&mut FileWriter) + Send + 'static) {
        match self {
            Worker::Here(file) => job(file),
            // If the thread has died, the next `call` says so.
            Worker::Apart(thread, _) => drop(thread.as_ref().map(|(jobs, _)| jobs.send(Box::new(job)))),
        }
    }

    /// Runs a job after all the earlier ones, and waits for its result.
    pub fn call(&mut self, job: fn(&mut FileWriter) -> io::Result<u64>) -> io::Result<u64> {
        let (reply, result) = mpsc::channel();
        self.run(move |file| drop(reply.send(job(file))));
        result.recv().map_err(|_| io::Error::other("the thread that writes the trace has died"))?
    }

    /// Leaves `page` empty.
    pub fn take_page<P: Page>(&mut self, shelf: Shelf, page: &mut P) {
        match self {
            Worker::Here(file) => {
                file.add_page(shelf, page);
                page.clear();
            }
            Worker::Apart(_, spares) => {
                let (mut full, spares) = (spares.take::<P>(), spares.clone());
                std::mem::swap(page, &mut full);
                self.run(move |file| {
                    file.add_page(shelf, &*full);
                    full.clear();
                    spares.put(full);
                });
            }
        }
    }
}

/// The file is closed by the time its writer is gone.
impl Drop for Worker {
    fn drop(&mut self) {
        if let Worker::Apart(thread, _) = self
            && let Some((jobs, thread)) = thread.take()
        {
            drop(jobs);
            drop(thread.join());
        }
    }
}
