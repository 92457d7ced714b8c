//! One binary for all the parsers, as they share most of their code. `KYMO_FUZZ` names the one to run.

#![no_main]

use std::sync::LazyLock;

use kymo_fuzz_tests::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let named = std::env::var("KYMO_FUZZ").ok().as_deref().and_then(Target::named);
    named.unwrap_or_else(|| panic!("set KYMO_FUZZ to one of {}", TARGETS.map(|target| target.name).join(", ")))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(TARGET.run(input)));
