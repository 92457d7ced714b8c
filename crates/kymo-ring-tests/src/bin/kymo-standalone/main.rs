//! Programs that the tests run with no recorder outside: `kymo-standalone NAME [ARGUMENT]`.

#[cfg(target_os = "linux")]
mod heap;
#[cfg(target_os = "linux")]
mod host;
#[cfg(target_os = "linux")]
mod scenarios;

fn main() {
    #[cfg(target_os = "linux")]
    scenarios::run();
}
