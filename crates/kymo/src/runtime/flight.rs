//! The flight recorder's thread: it keeps the ring's clock readings, watches for triggers and writes snapshots.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kymo_ring::clock::Reading;
use kymo_ring::seat::{Preface, Seat};
use kymo_ring::stream::{Item, Packer, Window};
use kymo_ring::{Chunk, Fate, ShortName, os};

use super::slow::Watch;
use super::tell;
use super::worker::{Round, Worker};
use crate::process::Process;

const BUSY_PAUSE: Duration = Duration::from_millis(5);
const IDLE_PAUSE: Duration = Duration::from_millis(25);
const READING_PERIOD: Duration = Duration::from_millis(100);

/// Why and when a snapshot was asked for.
#[derive(Clone, Copy)]
pub struct Cause {
    reason: ShortName,
    at: Instant,
    ticks: u64,
    claims: u64,
}

impl Cause {
    pub fn now(process: &Process, reason: &str) -> Cause {
        let (ticks, claims) = (process.clock().now(), process.ring.claims());
        Cause { reason: ShortName::new(reason), at: Instant::now(), ticks, claims }
    }
}

pub struct Flight {
    pub worker: Worker,
    pub seat: Seat,
    /// The snapshot that is waiting for its time after the trigger. Later triggers fall within it.
    pending: Mutex<Option<Cause>>,
    snapshots: AtomicU32,
}

impl Flight {
    pub fn new(seat: Seat) -> Flight {
        Flight { worker: Worker::default(), seat, pending: Mutex::default(), snapshots: 0.into() }
    }

    /// Asks for a snapshot, and says whether one will cover this moment.
    pub fn trigger(&self, process: &Process, reason: &str) -> bool {
        // A signal handler may have interrupted the holder, who keeps the lock only for a moment.
        let attempt = |_| self.pending.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_micros(100))).ok();
        let Some(mut pending) = (0..100).find_map(attempt) else { return false };
        if pending.is_none() && self.has_snapshots_left(process) {
            self.snapshots.fetch_add(1, Relaxed);
            *pending = Some(Cause::now(process, reason));
        }
        pending.is_some()
    }

    fn has_snapshots_left(&self, process: &Process) -> bool {
        self.snapshots.load(Relaxed) < process.settings.config.snapshots
    }

    pub fn run(&self, process: &Process) {
        let (ring, config) = (&process.ring, &process.settings.config);
        // What follows the trigger must not crowd out what led to it.
        let most_chunks_after = (config.snapshot_bytes / size_of::<Chunk>()).min(ring.chunk_count()) as u64 / 4;
        let mut watch = Watch::new(&config.limits, ring.owner());
        let (mut read_at, mut claims, mut fate) = (Instant::now(), 0, Fate::Unknown);
        ring.note_reading();
        self.worker.repeat(ring, |round| {
            if round != Round::Routine || read_at.elapsed() >= READING_PERIOD {
                read_at = Instant::now();
                ring.note_reading();
            }
            let claimed = ring.claims().wrapping_sub(std::mem::replace(&mut claims, ring.claims()));
            if claimed > 0 {
                ring.warm(claimed.min(64) as usize * 2 + 2);
            }
            let is_watching = !config.limits.is_empty() && self.has_snapshots_left(process);
            if is_watching && let Some(reason) = watch.look(ring) {
                self.trigger(process, &reason);
            }
            if std::mem::replace(&mut fate, ring.fate()) != fate
                && config.on_signal
                && matches!(fate, Fate::Signalled(_))
            {
                self.trigger(process, "a fatal signal");
            }

            let newest = |cause: &Cause| cause.claims.saturating_add(most_chunks_after);
            let is_due = |cause: &mut Cause| {
                round != Round::Routine || cause.at.elapsed() >= config.after || claims >= newest(cause)
            };
            let Ok((due, is_pending)) = self.pending.lock().map(|mut it| (it.take_if(is_due), it.is_some())) else {
                return IDLE_PAUSE;
            };
            if let Some(cause) = due {
                self.write_next(process, cause, newest(&cause));
            }
            if is_pending || (is_watching && claimed > 0) { BUSY_PAUSE } else { IDLE_PAUSE }
        });
    }

    fn write_next(&self, process: &Process, cause: Cause, newest: u64) {
        let path = |number| self.seat.path.with_added_extension(format!("snapshot-{number}"));
        let saved = pack(process, cause, newest).and_then(|bytes| {
            let is_taken =
                |saved: &io::Result<()>| saved.as_ref().is_err_and(|it| it.kind() == ErrorKind::AlreadyExists);
            let mut attempts = (1..=u16::MAX).map(|number| write_new(&path(number), &bytes));
            attempts.find(|saved| !is_taken(saved)).unwrap_or(Err(ErrorKind::AlreadyExists.into()))
        });
        if let Err(error) = saved {
            tell(format_args!("cannot write a snapshot of {}: {error}", self.seat.path.display()));
        }
    }
}

/// A snapshot of the chunks up to generation `newest`, as a stream.
pub fn pack(process: &Process, cause: Cause, newest: u64) -> io::Result<Vec<u8>> {
    let window = Window::copy(&process.ring, newest, process.settings.config.snapshot_bytes);
    let (mut packer, mut bytes) = (Packer::new(process.ring.owner().id()), Vec::new());
    Preface::of_stream().write(&mut bytes)?;
    window.send(Some(Reading::now()), |item| packer.push(item, &mut bytes))?;
    packer.push(Item::Snapshot(cause.ticks, cause.reason), &mut bytes)?;
    packer.push(Item::Fate(window.fate()), &mut bytes)?;
    packer.flush(&mut bytes).map(|()| bytes)
}

/// Writes a file that must not exist, and leaves none if it fails.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = os::create_private_file(path)?;
    let fits = bytes.len() as u64 <= os::free_bytes(&file);
    if fits { file.write_all(bytes) } else { Err(ErrorKind::StorageFull.into()) }
        .inspect_err(|_| _ = fs::remove_file(path))
}
