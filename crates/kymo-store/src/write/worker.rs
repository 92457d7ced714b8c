use std::io;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use super::file::FileWriter;
use crate::index::Shelf;
use crate::page::Page;

/// How far the caller may run ahead. Each is a page, of a megabyte or so.
const QUEUED_JOBS: usize = 8;

type Job = Box<dyn FnOnce(&mut FileWriter) + Send>;

/// Runs a [`FileWriter`] on the caller's thread, or on one of its own.
pub enum Worker {
    Here(Box<FileWriter>),
    Apart(Option<(SyncSender<Job>, JoinHandle<()>)>),
}

impl Worker {
    pub fn new(mut file: FileWriter, is_apart: bool) -> io::Result<Worker> {
        if !is_apart {
            return Ok(Worker::Here(file.into()));
        }
        let (jobs, queue) = mpsc::sync_channel::<Job>(QUEUED_JOBS);
        let work = move || queue.into_iter().for_each(|job| job(&mut file));
        Ok(Worker::Apart(Some((jobs, thread::Builder::new().name("kymo writer".into()).spawn(work)?))))
    }

    pub fn run(&mut self, job: impl FnOnce(&mut FileWriter) + Send + 'static) {
        match self {
            Worker::Here(file) => job(file),
            // If the thread has died, the next `call` says so.
            Worker::Apart(thread) => drop(thread.as_ref().map(|(jobs, _)| jobs.send(Box::new(job)))),
        }
    }

    /// Runs a job after all the earlier ones, and waits for its result.
    pub fn call(&mut self, job: fn(&mut FileWriter) -> io::Result<u64>) -> io::Result<u64> {
        let (reply, result) = mpsc::channel();
        self.run(move |file| drop(reply.send(job(file))));
        result.recv().map_err(|_| io::Error::other("the thread that writes the trace has died"))?
    }

    pub fn add_page<P: Page>(&mut self, shelf: Shelf, page: &P) {
        match self {
            Worker::Here(file) => file.add_page(shelf, page),
            Worker::Apart(_) => {
                let page = page.clone();
                self.run(move |file| file.add_page(shelf, &page));
            }
        }
    }
}

/// The file is closed by the time its writer is gone.
impl Drop for Worker {
    fn drop(&mut self) {
        if let Worker::Apart(thread) = self
            && let Some((jobs, thread)) = thread.take()
        {
            drop(jobs);
            drop(thread.join());
        }
    }
}
