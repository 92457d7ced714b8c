// CPU time by process, and by thread.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { counted, formatDuration } from "../format";
import { Meter } from "../parts/Cells";
import { type Column, countColumn, durationColumn, type Order } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Filter, Toolbar } from "../parts/Toolbar";
import { range } from "../state/focus";
import { sought } from "../state/navigation";
import { textOption } from "../state/options";
import { status, tracks } from "../state/trace";
import { Pane, textColumn } from "./cells";
import type { CpuReply, CpuUse } from "./types";

type Row = CpuUse & { title: string; traced: boolean };

const filter = textOption("cpu.filter");
const chosen = textOption("cpu.process");
const processOrder = signal<Order>({ sort: "running", descending: true });
const threadOrder = signal<Order>({ sort: "running", descending: true });

function leadingColumns(title: string, rangeNs: number): Column<Row>[] {
  const share = (row: Row) => (rangeNs > 0 ? row.runningNs / rangeNs : 0);
  const cell = (row: Row) => [
    row.traced ? <strong>{row.title}</strong> : row.title,
    <span class="id muted">{row.id}</span>,
  ];
  return [
    { ...textColumn<Row>(title, (row) => row.title, 150), cell },
    countColumn("share", "Of a CPU", share, { width: 112, cell: (row) => <Meter share={share(row)} /> }),
    durationColumn("running", "Running", (row) => row.runningNs),
  ];
}

const THREAD_COLUMNS: Column<Row>[] = [
  durationColumn("runnable", "Runnable", (row) => row.runnableNs, { hint: "Ready, and waiting for a CPU" }),
  durationColumn("blocked", "Blocked", (row) => row.blockedNs),
  countColumn("stays", "Stays", (row) => row.stays, { width: 64, hint: "How often it got a CPU" }),
  countColumn("preemptions", "Preempted", (row) => row.preemptions, { width: 80 }),
  countColumn("migrations", "Migrated", (row) => row.migrations, { width: 72 }),
  { ...textColumn<Row>("Woken by", (row) => row.wokenBy, 108), hint: "The thread that did so most often" },
  { ...textColumn<Row>("Preempted by", (row) => row.preemptedBy, 108), hint: "The thread that did so most often" },
];

function seekTrack({ id }: Row): void {
  const track = tracks.value.find(({ states }) => states === id);
  if (track) sought.value = { kind: "zones", key: track.id, row: 0 };
}

function Times({ processes, rangeNs }: CpuReply) {
  if (processes.length === 0) return <Empty>No thread was scheduled in the selection.</Empty>;
  const matches = (row: CpuUse) => `${row.name ?? ""} ${row.id}`.toLowerCase().includes(filter.value.toLowerCase());
  const listed = processes.filter(({ sum, threads }) => matches(sum) || threads.some(matches));
  const only = listed.filter(({ sum }) => String(sum.id) === chosen.value);
  const threads = (only.length > 0 ? only : listed).flatMap(({ sum, threads, traced }) =>
    threads
      .filter((row) => matches(sum) || matches(row))
      .map((row) => ({ ...row, traced, title: row.name ?? "thread" })),
  );
  const untitled = (id: number | null) => (id === null ? "Not known" : "process");
  return (
    <div class="split panes-of">
      <Pane width={404} optional>
        <Table
          label="Processes"
          columns={leadingColumns("Process", rangeNs)}
          rows={listed.map(({ sum, traced }) => ({ ...sum, traced, title: sum.name ?? untitled(sum.id) }))}
          order={processOrder}
          empty="No process matches the filter."
          isCurrent={({ id }) => String(id) === chosen.value}
          onSelect={({ id }) => {
            chosen.value = chosen.value === String(id) ? "" : String(id);
          }}
        />
      </Pane>
      <Pane>
        <Table
          label="Threads"
          columns={[...leadingColumns("Thread", rangeNs), ...THREAD_COLUMNS]}
          rows={threads}
          order={threadOrder}
          empty="No thread matches the filter."
          onSelect={seekTrack}
        />
      </Pane>
    </div>
  );
}

export function Cpu() {
  const answer = useAnswer<CpuReply>("resources/cpu", range.value);
  const runningNs = answer.value?.processes.reduce((sum, process) => sum + process.sum.runningNs, 0);
  const total =
    runningNs !== undefined && `${formatDuration(runningNs)} on ${counted(status.value?.cpus.length ?? 0, "CPU")}`;
  return (
    <>
      <Toolbar answer={answer} summary={[describeRange(), total]}>
        <Filter label="Filter threads" setting={filter} />
      </Toolbar>
      <Answered answer={answer}>{(reply) => <Times {...reply} />}</Answered>
    </>
  );
}
