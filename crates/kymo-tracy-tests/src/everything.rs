//! `programs/everything.cpp`, on protocol 83.
#![no_main]

use tracy_83 as _;

#[link(name = "everything_83", kind = "static")]
unsafe extern "C" {}
