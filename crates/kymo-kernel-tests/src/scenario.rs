//! Programs whose use of the processor is known. They print the kernel's own account of it, as names and numbers.
//!
//!     kymo-kernel-scenario NAME [COUNT]

#[cfg(target_os = "linux")]
mod linux;

fn main() {
    #[cfg(target_os = "linux")]
    linux::run();
}
