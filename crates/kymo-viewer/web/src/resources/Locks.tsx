// The locks by wait, and for the chosen one who used it and its worst waits.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { counted, formatDuration, formatLocation } from "../format";
import { Location, Named } from "../parts/Cells";
import { type Column, countColumn, durationColumn, type Order } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Toolbar } from "../parts/Toolbar";
import { range, show } from "../state/focus";
import type { Picked } from "../state/item";
import { numberOption } from "../state/options";
import { durationOf, parseSpan } from "../time/span";
import { greatest, isPicked, Pane, textColumn, withMeter } from "./cells";
import type { LocksReply, LockUse, LockUser, LockWait } from "./types";

const chosen = numberOption("locks.lock", undefined);
const lockOrder = signal<Order>({ sort: "waited", descending: true });
const threadOrder = signal<Order>({ sort: "caused", descending: true });

const WAITED = durationColumn<LockUse | LockUser>("waited", "Waited", ({ times }) => times.waitNs || null, {
  hint: "The waits that met a holder, or never ended",
  width: 68,
});
const HELD = durationColumn<LockUse | LockUser>("held", "Held", ({ times }) => times.holdNs, { width: 68 });

function lockColumns(locks: LockUse[]): Column<LockUse>[] {
  const name = (lock: LockUse) => (
    <>
      <Named name={lock.name} />
      {lock.instances > 1 && <span class="muted">{` × ${lock.instances}`}</span>}
    </>
  );
  const place = textColumn<LockUse>("Location", (lock) => formatLocation(lock.site), 124);
  return [
    { ...textColumn<LockUse>("Lock", (lock) => lock.name, 120), cell: name },
    { ...place, cell: (lock) => <Location place={lock.site} /> },
    withMeter<LockUse>(
      WAITED,
      greatest(locks, ({ times }) => times.waitNs),
      110,
    ),
    countColumn("waits", "Waits", ({ times }) => times.waits, { width: 60 }),
    HELD,
    countColumn("holds", "Holds", ({ times }) => times.holds, { width: 72 }),
    durationColumn("longest", "Max hold", ({ times }) => times.longestHoldNs, { width: 72 }),
  ];
}

const THREAD_COLUMNS: Column<LockUser>[] = [
  textColumn("Thread", (user) => user.thread, 96),
  HELD,
  WAITED,
  durationColumn("caused", "Caused", ({ times }) => times.causedNs || null, {
    hint: "The waits of other threads in which this was the last holder",
    width: 72,
  }),
];

const WAIT_COLUMNS: Column<LockWait>[] = [
  durationColumn("wait", "Worst waits", (wait) => durationOf(parseSpan(wait.span)), {
    width: 84,
    cell: (wait) => (
      <span class="link" title={wait.obtained ? undefined : "The lock was never obtained"}>
        {`${wait.obtained ? "" : "≥ "}${formatDuration(durationOf(parseSpan(wait.span)))}`}
      </span>
    ),
  }),
  textColumn("Thread", (wait) => wait.thread, 100),
  textColumn("Held by", (wait) => wait.blocker, 100),
];

function itemOf(wait: LockWait): Picked {
  return { kind: "lock", key: wait.track, row: 0, span: parseSpan(wait.span) };
}

function Ranking({ locks }: { locks: LockUse[] }) {
  const lock = locks.find(({ id }) => id === chosen.value) ?? locks[0];
  if (!lock) return <Empty>No lock was held or waited for in the selection.</Empty>;
  return (
    <div class="split panes-of">
      <Pane>
        <Table
          label="Locks"
          columns={lockColumns(locks)}
          rows={locks}
          order={lockOrder}
          empty=""
          isCurrent={(row) => row === lock}
          onSelect={({ id }) => {
            chosen.value = id;
          }}
        />
      </Pane>
      <Pane width={360} optional>
        <Table label="Lock users" columns={THREAD_COLUMNS} rows={lock.threads} order={threadOrder} empty="" />
      </Pane>
      <Pane width={352}>
        <Table
          label="Worst waits"
          columns={WAIT_COLUMNS}
          rows={lock.worst}
          empty={`No thread had to wait for this lock${range.value ? " in the selection" : ""}.`}
          isCurrent={(wait) => isPicked(itemOf(wait))}
          onSelect={(wait) => show(itemOf(wait))}
        />
      </Pane>
    </div>
  );
}

export function Locks() {
  const answer = useAnswer<LocksReply>("resources/locks", range.value);
  const { locks = [], total = 0 } = answer.value ?? {};
  const [worst] = locks;
  const [blocker] = [...(worst?.threads ?? [])].sort((a, b) => b.times.causedNs - a.times.causedNs);
  const isAll = blocker?.times.causedNs === worst?.times.waitNs;
  const summary = [describeRange(), counted(total, "lock"), total > locks.length && `the first ${locks.length} listed`];
  return (
    <>
      <Toolbar answer={answer} summary={summary}>
        {worst && worst.times.waitNs > 0 && (
          <span class="finding">
            {`Threads waited ${formatDuration(worst.times.waitNs)} for `}
            <strong>{worst.name}</strong>
            {blocker && blocker.times.causedNs > 0 && (
              <>
                {`, ${isAll ? "all" : formatDuration(blocker.times.causedNs)} of it behind `}
                <strong>{blocker.thread}</strong>
              </>
            )}
          </span>
        )}
        {worst?.times.waitNs === 0 && <span class="muted">No thread had to wait</span>}
      </Toolbar>
      <Answered answer={answer}>{() => <Ranking locks={locks} />}</Answered>
    </>
  );
}
