//! Only on Unix does a killed recorder have a stand-in.

use std::io;
use std::net::TcpStream;
use std::process::Command;

use crate::family::Family;

pub(crate) enum StandIn {}

impl StandIn {
    pub(super) fn post(_: &Command, _: &TcpStream, _: &Family) -> io::Result<StandIn> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Fails: nothing here calls for it.
pub fn stand_in() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
