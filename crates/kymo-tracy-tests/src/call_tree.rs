//! `programs/call_tree.cpp`, on protocol 82.
#![no_main]

use tracy_82 as _;

#[link(name = "call_tree_82", kind = "static")]
unsafe extern "C" {}
