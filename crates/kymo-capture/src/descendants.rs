//! A process and those below it, as Linux's `/proc` lists them. Without that there are none.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

/// A process, with its folder and those of its threads.
pub(crate) struct Process {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only perf events ask for it"))]
    pub pid: u32,
    pub folder: PathBuf,
    pub threads: Vec<PathBuf>,
}

/// A process's folder; none if `/proc` is another pid namespace's, where the number means another process.
pub(crate) fn folder(pid: u32) -> Option<PathBuf> {
    static IS_OURS: LazyLock<bool> =
        LazyLock::new(|| fs::read_link("/proc/self").is_ok_and(|own| own == *std::process::id().to_string()));
    IS_OURS.then(|| format!("/proc/{pid}").into())
}

/// What a folder holds; nothing if it has gone.
pub(crate) fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// `root` and its descendants, but for the recorder. It looks at the first `most_threads` of each.
pub(crate) fn of(root: u32, most_threads: usize) -> impl Iterator<Item = Process> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let pid = pending.pop()?;
        let folder = folder(pid)?;
        let threads: Vec<_> = entries(folder.join("task")).take(most_threads).collect();
        for children in threads.iter().filter_map(|thread| fs::read_to_string(thread.join("children")).ok()) {
            let children = children.split_whitespace().filter_map(|child| child.parse::<u32>().ok());
            pending.extend(children.filter(|&child| child != std::process::id()));
        }
        Some(Process { pid, folder, threads })
    })
}
