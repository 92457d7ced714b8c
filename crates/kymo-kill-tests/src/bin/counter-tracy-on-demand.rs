//! Counts with Tracy's on-demand client.

fn wait_for_a_connection() {
    // SAFETY: the call only reads a flag.
    while unsafe { tracy_83::___tracy_connected() } == 0 {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn main() {
    // It drops what comes before a connection.
    wait_for_a_connection();
    kymo_kill_tests::count_with_tracy!(tracy_83);
    // It deadlocks if it exits before its symbol thread has seen a break, which a loaded machine can put off for long.
    wait_for_a_connection();
}
