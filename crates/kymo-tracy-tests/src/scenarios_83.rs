//! `programs/scenarios.cpp`, on protocol 83.
#![no_main]

use tracy_83 as _;

#[link(name = "scenarios_83", kind = "static")]
unsafe extern "C" {}
