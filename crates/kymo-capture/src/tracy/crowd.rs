//! Finds out whether several Tracy programs run at once under one command. They share a port, and the later ones find
//! it taken and tell nobody, so only the OS can. Without Linux's `/proc` this finds none.

use std::fs;
use std::path::PathBuf;

use crate::descendants;

/// The name of the thread that every client starts.
const CLIENT_THREAD: &str = "Tracy Profiler";
/// A client starts that thread early, and a program with thousands of others must not make this slow.
const MOST_THREADS: usize = 64;
const MOST_PROCESSES: usize = 256;

/// Whether more than one process, among this one and its descendants, has a Tracy client.
pub fn is_crowded(pid: u32) -> bool {
    let is_client =
        |thread: &PathBuf| fs::read_to_string(thread.join("comm")).is_ok_and(|it| it.trim_end() == CLIENT_THREAD);
    let processes = descendants::of(pid, MOST_THREADS).take(MOST_PROCESSES);
    processes.filter(|process| process.threads.iter().any(is_client)).count() > 1
}
