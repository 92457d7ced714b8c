//! A command's Tracy programs wait at exit for a recorder, and would wait for ever after that one was killed. So a
//! shell waits beside it, and then becomes a process that only lets them go.
//!
//! That process has the recorder's lifeline as stdin, the command's [`Family`] as stdout, and the socket that reserves
//! the port as stderr.

use std::io;
use std::net::TcpStream;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::command::CommandPort;
use crate::family::Family;

/// The waiting shell, which is dismissed when this is dropped.
pub(crate) struct StandIn(Child);

impl StandIn {
    /// `relief` is a command that calls [`stand_in`].
    pub(super) fn post(relief: &Command, reservation: &TcpStream, family: &Family) -> io::Result<StandIn> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read line; exec "$0" "$@""#]).arg(relief.get_program()).args(relief.get_args());
        shell.stdin(Stdio::piped()).stdout(family.as_fd().try_clone_to_owned()?);
        // In a group of its own, Ctrl-C does not reach it.
        shell.stderr(OwnedFd::from(reservation.try_clone()?)).process_group(0).spawn().map(StandIn)
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // It fails only if somebody has killed it already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Lets the Tracy programs of a killed recorder's command exit, until all of its processes have gone.
/// See [`Recording::launch_with_relief`](crate::Recording::launch_with_relief).
pub fn stand_in() -> io::Result<()> {
    let reservation = TcpStream::from(io::stderr().as_fd().try_clone_to_owned()?);
    CommandPort::at(reservation.local_addr()?, None).let_latecomers_go();
    Family::from(io::stdout().as_fd().try_clone_to_owned()?).wait()
}
