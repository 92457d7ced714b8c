//! Finds out whether several Tracy programs run at once under one command. They share a port, and the later ones find
//! it taken and tell nobody, so only the OS can. Without Linux's `/proc` this finds none.

use std::fs;

/// The name of the thread that every client starts.
const CLIENT_THREAD: &str = "Tracy Profiler";
/// A client starts that thread early, and a program with thousands of others must not make this slow.
const MOST_THREADS: usize = 64;
const MOST_PROCESSES: usize = 256;

/// Whether more than one process, among this one and its descendants, has a Tracy client.
pub fn is_crowded(pid: u32) -> bool {
    let (mut pending, mut clients) = (vec![pid.to_string()], 0);
    for _ in 0..MOST_PROCESSES {
        let Some(pid) = pending.pop() else { break };
        let mut has_client = false;
        for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().take(MOST_THREADS) {
            let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
            has_client |= read("comm").trim_end() == CLIENT_THREAD;
            pending.extend(read("children").split_whitespace().map(String::from));
        }
        clients += usize::from(has_client);
    }
    clients > 1
}
