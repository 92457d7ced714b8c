//! Each thread's writer.
//!
//! A *resident* thread keeps its chunk open, and appends to it with plain stores. Any other thread (there are too
//! many, or it is running its last destructors) seals its chunk after each event and reopens it for the next.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

use kymo_ring::clock;
use kymo_ring::word::{Edge, FIRST_INLINE_SITE, Kind, Record, TICKS_LIMIT};
use kymo_ring::{Chunk, ChunkHead, Lease, Loss, ShortName};

use crate::process::{self, Process};

thread_local! {
    /// It has no destructor, so using it needs no check, and it outlasts every other destructor of the thread.
    static WRITER: Writer = const {
        Writer {
            busy: AtomicBool::new(false),
            is_crashing: Cell::new(false),
            direct: Cell::new(None),
            base: Cell::new(0),
            depth: Cell::new(0),
            inline_sites: Cell::new(0),
            stream: RefCell::new(None),
        }
    };
    static EXIT_HOOK: ExitHook = const { ExitHook };
}

struct Writer {
    /// Set during a write, so that a signal handler or an allocator that interrupts it keeps out.
    busy: AtomicBool,
    /// Set in the handler of a fatal signal, where a first event must not allocate.
    is_crashing: Cell<bool>,
    /// The open chunk, if the thread is resident and the clock is the counter.
    direct: Cell<Option<&'static Chunk>>,
    /// That chunk's base.
    base: Cell<u64>,
    depth: Cell<u64>,
    inline_sites: Cell<u32>,
    stream: RefCell<Option<Stream>>,
}

impl Writer {
    /// Runs `write`, unless this call has interrupted another.
    #[inline]
    fn exclusively(&self, write: impl FnOnce() -> bool) -> bool {
        if self.busy.load(Relaxed) {
            return false;
        }
        self.busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        let written = write();
        compiler_fence(SeqCst);
        self.busy.store(false, Relaxed);
        written
    }

    /// The whole of the usual path of a begin or an end.
    #[inline]
    fn edge_directly(&self, is_end: bool, site: u32) -> bool {
        self.exclusively(|| {
            let Some(chunk) = self.direct.get() else { return false };
            let ticks = clock::counter().wrapping_sub(self.base.get());
            let written = ticks < TICKS_LIMIT && chunk.push(Edge { is_end, site, ticks }.pack());
            if written {
                self.step_depth(is_end);
            }
            written
        })
    }

    #[cold]
    #[inline(never)]
    fn edge_slowly(&self, is_end: bool, site: u32) -> bool {
        self.with_stream(|stream| {
            let clock = stream.process.clock();
            stream.write(|chunk, base| {
                let ticks = clock.now().wrapping_sub(base);
                ticks < TICKS_LIMIT && chunk.push(Edge { is_end, site, ticks }.pack())
            });
            self.step_depth(is_end);
        })
    }

    #[inline]
    fn step_depth(&self, is_end: bool) {
        self.depth.set(self.depth.get().wrapping_add_signed(if is_end { -1 } else { 1 }));
    }

    /// Runs `action` on the thread's stream, which is made on first use and after a fork. Says whether it ran.
    fn with_stream(&self, action: impl FnOnce(&mut Stream)) -> bool {
        let Some(process) = process::current() else { return false };
        let ran = self.exclusively(|| {
            let Ok(mut stream) = self.stream.try_borrow_mut() else { return false };
            stream.take_if(|stream| !ptr::eq(stream.process, process));
            let stream = stream.get_or_insert_with(|| Stream::new(process, self.is_crashing.get()));
            stream.head.depth = self.depth.get();
            action(stream);
            self.direct.set(stream.settle().filter(|_| process.allows_direct_writes()));
            self.base.set(stream.head.base);
            true
        });
        if !ran {
            process.ring.count_loss(Loss::Reentered, 1);
        }
        ran
    }
}

/// A thread's run of chunks.
struct Stream {
    process: &'static Process,
    /// The head of the current chunk, or of the next if there is none.
    head: ChunkHead,
    lease: Option<Lease<'static>>,
    is_resident: bool,
}

impl Stream {
    fn new(process: &'static Process, is_crashing: bool) -> Stream {
        let exiting = is_crashing || EXIT_HOOK.try_with(|_| ()).is_err();
        Stream {
            process,
            head: ChunkHead { exiting, ..process.introduce_thread(!exiting) },
            lease: None,
            is_resident: false,
        }
    }

    /// Offers `push` the current chunk and its base, and then new ones, until it accepts.
    fn write(&mut self, push: impl Fn(&Chunk, u64) -> bool) {
        // A new chunk is refused only if the clock steps backwards at that moment.
        for _ in 0..3 {
            if self.lease.as_mut().and_then(Lease::open).is_some_and(|chunk| push(chunk, self.head.base)) {
                return;
            }
            self.close_chunk();
            self.lease = self.process.claim(&mut self.head);
        }
        self.close_chunk();
        self.head.position += 1;
        self.process.ring.count_loss(Loss::NoChunk, 1);
    }

    fn close_chunk(&mut self) {
        if let Some(mut lease) = self.lease.take() {
            self.head.position += lease.seal() as u64;
        }
    }

    /// Gives the chunk if it may stay open until the next event, and otherwise seals it.
    fn settle(&mut self) -> Option<&'static Chunk> {
        self.is_resident = self.is_resident || (!self.head.exiting && self.process.admit_resident());
        let lease = self.lease.as_mut()?;
        if self.is_resident {
            return lease.open();
        }
        lease.seal();
        None
    }
}

/// Its destructor gives the thread's chunk back. Unlike a pthread key's, it keeps a library loaded until it has run.
struct ExitHook;

impl Drop for ExitHook {
    fn drop(&mut self) {
        WRITER.with(|writer| {
            // A forked child that has recorded nothing should not make a ring just to say that it exits.
            let is_ours = |stream: &Stream| stream.process.is_of_this_process();
            if !writer.stream.try_borrow().is_ok_and(|stream| stream.as_ref().is_some_and(is_ours)) {
                return;
            }
            writer.with_stream(|stream| {
                let exit = Record::new(Kind::Exit, 0, stream.process.clock().now());
                stream.write(|chunk, _| chunk.push_record(exit, &[]));
                stream.head.exiting = true;
                if std::mem::take(&mut stream.is_resident) {
                    stream.process.release_resident();
                }
            });
        });
    }
}

/// Begins a zone, and says whether it must be ended. Inlining this and [`end`] would add hundreds of bytes a site.
#[inline(never)]
pub(crate) fn begin(site: u32) -> bool {
    WRITER.with(|writer| writer.edge_directly(false, site) || writer.edge_slowly(false, site))
}

/// Ends a zone. In a forked child, those that the parent began are passed over.
#[inline(never)]
pub(crate) fn end(site: u32) {
    WRITER.with(|writer| writer.depth.get() == 0 || writer.edge_directly(true, site) || writer.edge_slowly(true, site));
}

/// Appends a record with at most [`PIECE_BYTES`](kymo_ring::word::PIECE_BYTES) of payload.
pub(crate) fn record(record: Record, bytes: &[u8]) {
    let push = |chunk: &Chunk| chunk.push_record(record, bytes);
    WRITER.with(|writer| {
        writer.exclusively(|| writer.direct.get().is_some_and(push))
            || writer.with_stream(|stream| stream.write(|chunk, _| push(chunk)))
    });
}

/// Appends a record whose value is the time now, and whose payload is `words`.
#[inline]
pub(crate) fn stamp<const N: usize>(kind: Kind, argument: u64, words: [u64; N]) {
    if !stamp_directly(kind, argument, words) {
        stamp_slowly(kind, argument, words);
    }
}

/// The whole of the usual path of [`stamp`]. Says whether it could be taken.
#[inline]
pub(crate) fn stamp_directly<const N: usize>(kind: Kind, argument: u64, words: [u64; N]) -> bool {
    let push = |chunk: &Chunk| chunk.push_words(Record::new(kind, argument, clock::counter()), words);
    WRITER.with(|writer| writer.exclusively(|| writer.direct.get().is_some_and(push)))
}

#[cold]
#[inline(never)]
fn stamp_slowly<const N: usize>(kind: Kind, argument: u64, words: [u64; N]) {
    WRITER.with(|writer| {
        writer.with_stream(|stream| {
            let clock = stream.process.clock();
            stream.write(|chunk, _| chunk.push_words(Record::new(kind, argument, clock.now()), words));
        })
    });
}

/// Whether the profiler itself is running on this thread, so that an allocation is its own.
#[inline]
pub(crate) fn is_busy() -> bool {
    WRITER.with(|writer| writer.busy.load(Relaxed))
}

/// Runs the profiler's own `work`, whose allocations are not the program's.
pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let was_busy = WRITER.with(|writer| writer.busy.swap(true, SeqCst));
    let result = work();
    WRITER.with(|writer| writer.busy.store(was_busy, SeqCst));
    result
}

/// Has `record` write the thread's last words, even if the crash came in the middle of an event.
#[cfg(target_os = "linux")]
pub(crate) fn crashing(record: impl FnOnce()) {
    WRITER.with(|writer| {
        let was_busy = writer.busy.swap(false, SeqCst);
        writer.is_crashing.set(true);
        record();
        writer.is_crashing.set(false);
        writer.busy.store(was_busy, SeqCst);
    });
}

/// Replaces the depth that the heads of this thread's chunks will state, as when it enters a fiber.
pub(crate) fn replace_depth(depth: u64) -> u64 {
    WRITER.with(|writer| writer.depth.replace(depth))
}

/// An id for a site that travels inline. It comes round again after half a million others.
pub(crate) fn next_inline_site() -> u32 {
    WRITER.with(|writer| {
        writer.inline_sites.set((writer.inline_sites.get() + 1) % FIRST_INLINE_SITE);
        FIRST_INLINE_SITE + writer.inline_sites.get()
    })
}

/// Called on the only thread of a forked child.
pub(crate) fn leave_parent() {
    WRITER.with(|writer| {
        writer.direct.set(None);
        writer.depth.set(0);
    });
}

/// Names the calling thread in the trace, with up to 128 bytes. By default it has the name that it was spawned with.
pub fn set_thread_name(name: &str) {
    if !process::is_recording() {
        return;
    }
    WRITER.with(|writer| {
        writer.with_stream(|stream| {
            let name = ShortName::new(name);
            if stream.lease.is_none() || stream.head.name != name {
                // The name is in each chunk's head, where a wrap of the ring cannot lose it.
                stream.close_chunk();
                stream.head.name = name;
                stream.write(|_, _| true);
            }
        })
    });
}
