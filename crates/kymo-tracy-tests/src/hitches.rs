//! `programs/hitches.cpp`, on protocol 82.
#![no_main]

use tracy_82 as _;

#[link(name = "hitches_82", kind = "static")]
unsafe extern "C" {}
