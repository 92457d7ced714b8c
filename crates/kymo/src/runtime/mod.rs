//! Who takes a process's events, and what happens at its end.

pub(crate) mod api;
mod config;
mod drain;
mod flight;
#[cfg_attr(target_os = "linux", path = "os/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "os/other.rs")]
pub(crate) mod os;
mod settings;
mod slow;
mod worker;

use std::time::Duration;
use std::{fmt, io, panic};

use kymo_ring::directory::Recorder;
use kymo_ring::seat::Seat;
use kymo_ring::{Fate, Owner, Ring};

use self::config::Destination;
use self::drain::{Drain, Target};
use self::flight::Flight;
pub(crate) use self::settings::Settings;
use self::worker::Worker;
use crate::process::{self, Process};

/// Who takes the chunks of the ring.
pub(crate) enum Outlet {
    /// `kymo record`, from another process.
    Recorder(Recorder),
    /// A thread, to a file or a socket.
    Drain(Drain),
    /// Nobody.
    Flight(Flight),
}

impl Outlet {
    /// Makes the ring, and changes a path in `settings` to the one that was used. None if the recorder has gone, or
    /// has been told of the failure.
    pub fn open(settings: &mut Settings) -> io::Result<Option<(Ring, Outlet)>> {
        let (owner, config) = (Owner::this_process(&settings.name, settings.clock), &mut settings.config);
        let (budget, named) = (config.ring_bytes, config.destination.to_string());
        let drained =
            |target| Ok((Ring::in_memory(Ring::bytes_within(budget), owner)?, Outlet::Drain(Drain::new(target))));
        let opened = match &mut config.destination {
            Destination::Recorder(recorder) => {
                let ring = if recorder.is_gone() { None } else { recorder.offer(owner).ok() };
                return Ok(ring.map(|ring| (ring, Outlet::Recorder(recorder.clone()))));
            }
            Destination::File(path) => {
                std::path::absolute(&path).and_then(|whole| Seat::in_stream(&whole)).and_then(|seat| {
                    adopt(path, &seat);
                    drained(Target::file(seat.file))
                })
            }
            Destination::Tcp(address) => Target::socket(address, &config.token).and_then(drained),
            Destination::Ring(path) => std::path::absolute(&path)
                .and_then(|whole| Seat::with_ring(&whole, budget, owner))
                .map(|(seat, ring)| {
                    adopt(path, &seat);
                    (ring, Outlet::Flight(Flight::new(seat)))
                }),
        };
        opened.map(Some).map_err(|error| io::Error::new(error.kind(), format!("cannot record to {named}: {error}")))
    }

    /// Starts the thread that it needs, if any. Signals must be blocked, so that the thread takes none.
    pub fn start_thread(&'static self, process: &'static Process) -> io::Result<()> {
        match self {
            Outlet::Recorder(_) => Ok(()),
            Outlet::Drain(drain) => drain.worker.start(|| drain.run(&process.ring)),
            Outlet::Flight(flight) => flight.worker.start(|| flight.run(process)),
        }
    }

    /// Whether it is no use waiting for room.
    pub fn is_abandoned(&self) -> bool {
        match self {
            Outlet::Recorder(recorder) => recorder.is_gone(),
            Outlet::Drain(drain) => !drain.is_working(),
            Outlet::Flight(flight) => !flight.seat.is_followed(),
        }
    }

    pub fn flight(&self) -> Option<&Flight> {
        if let Outlet::Flight(flight) = self { Some(flight) } else { None }
    }

    /// Its thread, and for how long that is waited for while it makes no progress.
    fn worker(&self) -> Option<(&Worker, Duration)> {
        match self {
            Outlet::Recorder(_) => None,
            Outlet::Drain(drain) if drain.is_socket() => Some((&drain.worker, Duration::from_secs(2))),
            Outlet::Drain(Drain { worker, .. }) | Outlet::Flight(Flight { worker, .. }) => {
                Some((worker, Duration::from_secs(10)))
            }
        }
    }
}

fn adopt(path: &mut std::path::PathBuf, seat: &Seat) {
    if seat.number == 0 && path.file_name() != seat.path.file_name() {
        tell(format_args!("{} is kept as it is, and this run is recorded to {}", path.display(), seat.path.display()));
    }
    path.clone_from(&seat.path);
}

/// Tells the user what went wrong, since no trace can.
pub(crate) fn tell(text: impl fmt::Display) {
    os::write_to_stderr(&format!("kymo: {text}\n"));
}

/// Has exits, panics and fatal signals recorded. A forked child inherits all of it.
pub(crate) fn watch_for_the_end() {
    os::watch_for_the_end();
    // Changing the hook would panic.
    if std::thread::panicking() {
        return;
    }
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        api::record_panic(info);
        earlier(info);
    }));
}

/// Waits until everything recorded so far is out of the process, and says whether it is. Safe in a signal handler.
fn flush(process: &Process) -> bool {
    let is_served = process.outlet.worker().is_none_or(|(worker, patience)| worker.flush(&process.ring, patience));
    is_served && !matches!(&process.outlet, Outlet::Drain(drain) if !drain.is_working())
}

/// The process is exiting, or the library that holds this copy of the crate is being unloaded.
#[cfg_attr(not(any(target_os = "linux", windows)), allow(dead_code))]
fn finish(status: Option<i32>) {
    let Some(process) = process::running() else { return };
    process.ring.set_fate(Fate::Exited(status));
    if let Some((worker, patience)) = process.outlet.worker() {
        worker.stop(&process.ring, patience);
    }
}
