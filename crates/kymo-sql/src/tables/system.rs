//! The tables of locks, memory, scheduling, stacks and samples.

use std::sync::Arc;

use kymo_model::code::{Code, SourceLine};
use kymo_model::system::{Access, Allocation, CoreStay, HardwareSample, LockHold, Sample, Turn};
use kymo_model::{Catalog, CodeId, NameId, PoolId, StackId};
use kymo_store::{Entry, LongAllocation, LongTurn, Row, Trace};

use super::list::{length, start, track_id, track_name};
use super::{Column, Owner, Role, Source, StoredBatch, Table};
use crate::scan::Wanted;

pub fn all() -> Vec<Table> {
    vec![locks(), allocations(), sched(), turns(), cpus(), samples(), hardware_samples(), stacks()]
}

#[rustfmt::skip]
fn locks() -> Table {
    type C = Column<Vec<LockHold>>;
    Table::stored("locks", "One row a wait for a lock, with the hold that follows it.", vec![
        C::int("lock_id", "The lock. Unique within one trace.", |hold, _| hold.lock.0),
        C::name("name", "The lock's own name, or else its site's.", |hold, catalog| Some(catalog.lock_name(hold.lock))),
        track_id("The track that asked for it."),
        track_name(),
        C::boolean("shared", "Whether others may hold it at the same time.", |hold| hold.access == Access::Shared),
        start("start_ns", "When the track asked for it."),
        C::int("wait_ns", "How long the track waited; if it never obtained it, for as long as that was seen.",
            |hold, _| hold.wait().duration()),
        C::int("obtain_ns", "When it was obtained; NULL if it never was.", |hold, _| hold.obtained).role(Role::Time),
        C::int("hold_ns", "How long it was held; NULL unless it was released.",
            |hold, _| hold.hold().filter(|_| hold.released).map(|span| span.duration())),
        C::int("blocker_track_id", "The last other track that held it during the wait; NULL if none did.",
            |hold, _| hold.blocker.map(u32::from)),
        C::name("mark_file", "The source file of the place that the program marked in this hold.",
            |hold, catalog| Some(&catalog.sites[hold.mark?].file)),
        C::int("mark_line", "The line in that file.", |hold, catalog| hold.mark.map(|site| catalog.sites[site].line)),
    ])
}

fn load_long_freed(batch: &mut Vec<Allocation>, trace: &Arc<Trace>, page: &Entry, wanted: &Wanted) {
    let mut long: Vec<LongAllocation> = Vec::new();
    long.load(trace, page, wanted);
    *batch = long.into_iter().map(|long| long.0).filter(|allocation| allocation.freed.is_some()).collect();
}

fn live(trace: Arc<Trace>, wanted: Arc<Wanted>) -> impl Iterator<Item = Allocation> {
    let is_wanted =
        move |live: &Allocation| live.allocated.time <= wanted.starts_by && wanted.keys.contains(live.pool.0);
    trace.live_allocations().into_iter().filter(is_wanted)
}

#[rustfmt::skip]
fn allocations() -> Table {
    type C = Column<Vec<Allocation>>;
    let by_pool = |column| Column::by(Owner::Key, |catalog| catalog.pools.len(), column);
    let columns = vec![
        by_pool(Column::name("pool", "The pool that it came from; `default` for the unnamed one.",
            |&id, catalog| Some(&catalog.pools[PoolId(id)].name))),
        C::int("address", "Its address in that pool.", |block, _| block.address),
        C::int("size", "Its size in bytes.", |block, _| block.size),
        start("alloc_ns", "When it was allocated."),
        C::int("free_ns", "When it was freed; NULL if it is live.",
            |block, _| block.freed.map(|freed| freed.time)).role(Role::Time),
        C::int("track_id", "The track that allocated it.", |block, _| block.allocated.track.0),
        C::int("stack_id", "The call stack that allocated it, in `stacks`.", |block, _| block.allocated.stack.map(u32::from)),
        C::int("free_track_id", "The track that freed it.", |block, _| block.freed.map(|freed| freed.track.0)),
        C::int("free_stack_id", "The call stack that freed it, in `stacks`.",
            |block, _| block.freed.and_then(|freed| freed.stack).map(u32::from)),
        by_pool(Column::int("pid", "The OS's id of its process.", |&id, catalog| catalog.pools[PoolId(id)].pid)),
    ];
    Table::new("allocations", "One row a block of memory.", columns, |columns| vec![
        Source::pages(columns, Allocation::TABLE, Vec::load),
        Source::pages(columns, LongAllocation::TABLE, load_long_freed),
        Source::list(columns, |_| 1, live, Allocation::key),
    ])
}

fn pid(tid: u64, catalog: &Catalog) -> Option<u64> {
    catalog.os_threads.get(&tid)?.pid
}

#[rustfmt::skip]
fn sched() -> Table {
    type C = Column<Vec<CoreStay>>;
    Table::stored("sched", "One row a stay of a thread on a core.", vec![
        C::int("cpu", "The logical CPU.", |stay, _| stay.cpu),
        C::int("pid", "The OS's id of the process, if that is known.", |stay, catalog| pid(stay.tid, catalog)),
        C::int("tid", "The OS's id of the thread.", |stay, _| stay.tid),
        C::name("process", "The process's name, if that is known.",
            |stay, catalog| Some(catalog.processes.get(&pid(stay.tid, catalog)?)?)),
        C::name("thread", "The thread's name, if that is known.",
            |stay, catalog| catalog.os_threads.get(&stay.tid)?.name.as_deref()),
        start("start_ns", "When it was switched in."),
        length(),
        C::name("end_state", "`runnable`, `sleeping`, `uninterruptible`, `stopped`, `dead` or `unknown`.",
            |stay, _| Some(stay.end_state.as_str())),
        C::name("wait_reason", "What it then waited for, in the OS's words.",
            |stay, catalog| Some(&catalog.names[stay.wait_reason?])),
        C::int("wakeup_ns", "When it was woken for this stay.", |stay, _| stay.wakeup.map(|wakeup| wakeup.time)),
        C::int("waker_tid", "The thread that woke it.", |stay, _| stay.wakeup.and_then(|wakeup| wakeup.waker)),
    ])
}

fn load_long_turns(batch: &mut Vec<Turn>, trace: &Arc<Trace>, page: &Entry, wanted: &Wanted) {
    let mut long: Vec<LongTurn> = Vec::new();
    long.load(trace, page, wanted);
    *batch = long.into_iter().map(|long| long.0).collect();
}

#[rustfmt::skip]
fn turns() -> Table {
    type C = Column<Vec<Turn>>;
    let columns = vec![
        C::int("pid", "The OS's id of the process, if that is known.", |turn, catalog| pid(turn.tid, catalog)),
        C::int("tid", "The OS's id of the thread.", |turn, _| turn.tid),
        start("start_ns", "When it last left a core, or was first heard of."),
        C::name("state", "The state that it left in, as in `sched`.", |turn, _| Some(turn.state.as_str())),
        C::int("blocked_ns", "How long it then could not run.", |turn, _| turn.blocked().duration()),
        C::int("runnable_ns", "How long it then waited for a core.", |turn, _| turn.runnable().duration()),
        C::int("running_ns", "How long it then ran.", |turn, _| turn.running.duration()),
        C::int("cpu", "Where it ran; NULL if the trace ends first.", |turn, _| turn.cpu),
        C::boolean("migrated", "Whether it last ran on another CPU.", |turn| turn.migrated),
        C::int("waker_tid", "The thread that woke it.", |turn, _| turn.cause.filter(|_| !turn.was_preempted())),
        C::int("preemptor_tid", "The thread that took its core.", |turn, _| turn.cause.filter(|_| turn.was_preempted())),
    ];
    Table::new("turns", "One row a thread's wait for a core, with its stay there.", columns, |columns| vec![
        Source::pages(columns, Turn::TABLE, Vec::load),
        Source::pages(columns, LongTurn::TABLE, load_long_turns),
    ])
}

#[rustfmt::skip]
fn cpus() -> Table {
    type C = Column<Vec<u32>>;
    Table::listed("cpus", "One row a logical CPU.", |trace| trace.catalog().cpus.keys().copied().collect(), vec![
        C::int("cpu", "Its number.", |&cpu, _| cpu),
        C::int("package", "The package that it is in.", |cpu, catalog| catalog.cpus[cpu].package),
        C::int("die", "The die in that package.", |cpu, catalog| catalog.cpus[cpu].die),
        C::int("core", "The core on that die.", |cpu, catalog| catalog.cpus[cpu].core),
    ])
}

#[rustfmt::skip]
fn samples() -> Table {
    type C = Column<Vec<Sample>>;
    Table::stored("samples", "One row a call stack that was sampled.", vec![
        start("ts_ns", "When it was taken."),
        track_id("The sampled thread."),
        track_name(),
        C::int("stack_id", "The stack, in `stacks`.", |sample, _| sample.stack.0),
        C::boolean("blocking", "Whether it was taken as the thread blocked, and not by the timer.", |sample| sample.blocking),
    ])
}

/// One function at one place in the code. An unresolved address has one, with nothing known.
#[derive(Clone, Copy)]
struct Place {
    code: CodeId,
    line: usize,
}

impl Place {
    fn line(self, catalog: &Catalog) -> Option<&SourceLine> {
        catalog.code[self.code].lines.get(self.line)
    }
}

fn known(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

#[rustfmt::skip]
fn place_columns<R: Send + 'static>(place: fn(&R) -> Place) -> [Column<Vec<R>>; 5] {
    fn code(place: Place, catalog: &Catalog) -> &Code {
        &catalog.code[place.code]
    }
    [
        Column::name("function", "The function's name; NULL if the address was not resolved.",
            move |row, catalog| known(&place(row).line(catalog)?.function)),
        Column::name("file", "Its source file, if that is known.", move |row, catalog| known(&place(row).line(catalog)?.file)),
        Column::int("line", "The line in that file, if that is known.",
            move |row, catalog| place(row).line(catalog).map(|source| source.line).filter(|&line| line > 0)),
        Column::int("address", "The address in the traced program: negative in the kernel, and NULL in a script.",
            move |row, catalog| Some(code(place(row), catalog).address).filter(|&address| address != 0)),
        Column::name("image", "The executable or library.", move |row, catalog| known(&code(place(row), catalog).image)),
    ]
}

#[rustfmt::skip]
fn hardware_samples() -> Table {
    let counter = Column::name("counter", "The counter's name.", |&id, catalog| Some(&catalog.names[NameId(id)]));
    let mut columns = vec![
        Column::by(Owner::Key, |catalog| catalog.names.len(), counter),
        start("ts_ns", "When it overflowed."),
    ];
    columns.extend(place_columns(|sample: &HardwareSample| Place { code: sample.code, line: 0 }));
    Table::stored("hardware_samples", "One row an instruction at which a hardware counter overflowed.", columns)
}

struct StackRow {
    stack: StackId,
    depth: u32,
    place: Place,
}

fn stack_rows(trace: Arc<Trace>, wanted: Arc<Wanted>) -> impl Iterator<Item = StackRow> {
    let stacks = (0..trace.catalog().stacks.len() as u32).filter(move |&id| wanted.keys.contains(id)).map(StackId);
    stacks.flat_map(move |stack| {
        let catalog = trace.catalog();
        let places = |code: CodeId| (0..catalog.code[code].lines.len().max(1)).map(move |line| Place { code, line });
        let rows = (0..).zip(catalog.calls(stack).flat_map(places));
        rows.map(|(depth, place)| StackRow { stack, depth, place }).collect::<Vec<_>>()
    })
}

#[rustfmt::skip]
fn stacks() -> Table {
    const USUAL_DEPTH: usize = 8;
    let id = Column::int("stack_id", "The stack. Unique within one trace.", |&id: &u32, _| id);
    let mut columns = vec![
        Column::by(Owner::Key, |catalog| catalog.stacks.len(), id),
        Column::int("depth", "Its place in the stack; 0 is innermost.", |row: &StackRow, _| row.depth),
    ];
    columns.extend(place_columns(|row: &StackRow| row.place));
    let description = "One row a function in a call stack, inlined ones included. A stack's outer part is a stack too.";
    Table::new("stacks", description, columns, |columns| vec![
        Source::list(columns, |trace| USUAL_DEPTH * trace.catalog().stacks.len(), stack_rows, |row| row.stack.0),
    ])
}
