// What a flame graph or a table of callers adds up, and in what unit.

import type { Status } from "../api/types";
import { counted, formatCount, formatDuration, formatValue } from "../format";
import { Meter, Named } from "../parts/Cells";
import { type Column, countColumn } from "../parts/columns";
import { Filter, Segments } from "../parts/Toolbar";
import { range } from "../state/focus";
import { choiceOption, type Setting, textOption } from "../state/options";
import { status } from "../state/trace";
import type { CostInfo, LabelInfo, TreeScope, TreeSource } from "./types";

interface Kind {
  title: string;
  /** What a row or a box is, and what is counted in it, if anything. */
  row: string;
  counts?: string;
  unit: "ns" | "samples" | "bytes";
  isIn(trace: Status): boolean;
  /** Why there may be none. */
  none: string;
}

const hasSamples = ({ counts }: Status) => counts.samples > 0;

export const SOURCES: Record<TreeSource, Kind> = {
  zones: {
    title: "Zones",
    row: "Zone",
    counts: "Calls",
    unit: "ns",
    isIn: (it) => it.zones > it.counts.gpuZones,
    none: "No zone ran",
  },
  gpu: {
    title: "GPU",
    row: "Zone",
    counts: "Calls",
    unit: "ns",
    isIn: (it) => it.counts.gpuZones > 0,
    none: "No GPU zone ran",
  },
  samples: { title: "Samples", row: "Function", unit: "samples", isIn: hasSamples, none: "The timer took no sample" },
  waits: {
    title: "Waits",
    row: "Thread, zone or reason",
    counts: "Waits",
    unit: "ns",
    isIn: ({ counts, cpus }) => counts.lockWaits + counts.collections + cpus.length > 0,
    none: "No thread is known to have waited",
  },
  waitStacks: {
    title: "Wait stacks",
    row: "Function",
    unit: "samples",
    isIn: (it) => hasSamples(it) && it.cpus.length > 0,
    none: "No stack was taken as a thread blocked",
  },
  allocations: {
    title: "Allocations",
    row: "Pool, function or zone",
    counts: "Blocks",
    unit: "bytes",
    isIn: (it) => it.counts.allocations > 0,
    none: "Nothing was allocated",
  },
};

const ALL = ["zones", "gpu", "samples", "waits", "waitStacks", "allocations"] as const;

const present = (among: readonly TreeSource[]) => among.filter((id) => status.value && SOURCES[id].isIn(status.value));

/** A choice that the URL keeps. One that the trace lacks gives way to the first that it has. */
export function sourceOption(name: string, among: readonly [TreeSource, ...TreeSource[]]) {
  const chosen = choiceOption(name, among);
  return {
    among,
    get value(): TreeSource {
      return present(among).find((id) => id === chosen.value) ?? present(among)[0] ?? among[0];
    },
    set value(next) {
      chosen.value = next;
    },
  };
}

export const source = sourceOption("source", ALL);
export const thread = textOption("threads");

export function hasNoSource(trace: Status): string | false {
  return !ALL.some((id) => SOURCES[id].isIn(trace)) && "This trace has no zones, samples, waits or allocations.";
}

export function scopeOf(source: TreeSource): TreeScope {
  return { source, span: range.value, thread: thread.value };
}

export function SourceChoice({ setting }: { setting: Setting<TreeSource> & { among: readonly TreeSource[] } }) {
  const choices = present(setting.among).map((id) => [id, SOURCES[id].title] as const);
  return choices.length > 1 ? <Segments label="Source" setting={setting} choices={choices} /> : null;
}

export function ThreadFilter() {
  return (
    <span class="thread-filter">
      <Filter label="Filter threads" setting={thread} />
    </span>
  );
}

/** Such as "on those threads in the selection". */
export function where(): string {
  return `${thread.value ? "on those threads " : ""}in ${range.value ? "the selection" : "this trace"}`;
}

export function formatAmount(amount: number, source: TreeSource): string {
  const { unit } = SOURCES[source];
  if (unit === "samples") return counted(Number(amount.toFixed(2)), "sample");
  return unit === "ns" ? formatDuration(amount) : formatValue(amount, "bytes");
}

/** What gives a label its colour. Functions go by their folder or image, so that each library stands out as one. */
export function inkName({ name, file, site }: LabelInfo): string {
  return site === null && file ? file.replace(/[\\/][^\\/]*\.\w{1,3}$/, "") : name;
}

/** A name, and the total as a share of `whole`; and then what is its own, and the count. */
export function costColumns(source: TreeSource, title: string, whole: number): Column<CostInfo>[] {
  const { unit, counts } = SOURCES[source];
  const text = (amount: number) => (unit === "samples" ? formatCount(amount) : formatAmount(amount, source));
  const amount = (id: "total" | "own", title: string, hint: string): Column<CostInfo> => ({
    id,
    title,
    hint,
    unit,
    width: 132,
    numeric: true,
    value: (row) => row[id],
    cell: (row) => <Meter share={whole > 0 ? row[id] / whole : 0} text={text(row[id])} />,
  });
  return [
    {
      id: "name",
      title,
      value: ({ label }) => label.name,
      cell: ({ label }) =>
        label.key === 0 ? (
          <span class="muted">(top level)</span>
        ) : label.site === null ? (
          label.name
        ) : (
          <Named {...label} />
        ),
    },
    amount("total", "Total", "With what it calls. Recursion counts once."),
    amount("own", "Self", "Without what it calls"),
    ...(counts ? [countColumn<CostInfo>("calls", counts, (row) => row.calls || null, { width: 72 })] : []),
  ];
}
