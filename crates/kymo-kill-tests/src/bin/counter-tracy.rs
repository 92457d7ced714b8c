//! Counts with Tracy's ordinary client.

fn main() {
    kymo_kill_tests::count_with_tracy!(tracy_82);
}
