//! Every format, given what is damaged or made to do harm.

#![allow(clippy::unwrap_used)]

mod files;
mod mutations;
