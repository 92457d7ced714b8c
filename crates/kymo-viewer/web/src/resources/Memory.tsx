// The pools, where their memory was allocated, and the blocks of the chosen place.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { counted, formatCount, formatExact, formatLocation } from "../format";
import { Location } from "../parts/Cells";
import { bytesColumn, type Column, countColumn, type Order } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { Table } from "../parts/Table";
import { Choice, describeRange, Segments, Toolbar } from "../parts/Toolbar";
import { range } from "../state/focus";
import { selection } from "../state/navigation";
import { choiceOption, numberOption, textOption } from "../state/options";
import { live } from "../state/trace";
import { OriginPane } from "./Blocks";
import { formatBytes, greatest, Pane, Sparkline, textColumn, withMeter } from "./cells";
import type { BlockSum, MemoryMeasure, MemoryReply, MemoryRequest, OriginRow, PoolRow } from "./types";

const TITLES = { live: "Live", growth: "Growth", leaked: "Leaks", allocated: "Allocated" };
const MEASURES = Object.entries(TITLES) as [MemoryMeasure, string][];

const measure = choiceOption("memory.measure", ["live", "growth", "leaked", "allocated"]);
const pool = numberOption("memory.pool", undefined);
const chosen = textOption("memory.origin");
/** Until a heading is clicked, the rows keep the server's order, in which a shrinking ranks like a growth. */
const order = signal<Order>({ sort: "", descending: true });

function idOf({ pool, key }: OriginRow): string {
  return [pool, ...Object.values(key)].join(".");
}

function signed(amount: number, format: (amount: number) => string): string {
  if (measure.value !== "growth" || amount === 0) return format(amount);
  return `${amount > 0 ? "+" : "−"}${format(Math.abs(amount))}`;
}

function sumColumn<Row extends { sum: BlockSum }>(): Column<Row> {
  const cell = (row: Row) => signed(row.sum.bytes, formatBytes);
  return bytesColumn<Row>("bytes", TITLES[measure.value], (row) => row.sum.bytes, { cell, width: 76 });
}

function poolColumns(): Column<PoolRow>[] {
  return [
    textColumn("Pool", (row) => row.name, 112),
    {
      ...textColumn<PoolRow>("In use", () => null, 84),
      cell: ({ trend }) => trend && <Sparkline points={trend.points} />,
    },
    bytesColumn("peak", "Peak", (row) => row.trend?.peak ?? null, { width: 68 }),
    sumColumn(),
  ];
}

/** The first words, and then fainter ones. */
function describe({ key, names }: OriginRow): [string, string] {
  const [first = "Unnamed code", ...callers] = names;
  if ("stack" in key) return [first, callers.map((name) => ` ← ${name}`).join("")];
  const sizes = key.power === 0 ? "up to" : `over ${formatBytes(2 ** (key.power - 1))}, up to`;
  return [first, ` · no stack · ${sizes} ${formatBytes(2 ** key.power)}`];
}

function originColumns({ origins, pools }: MemoryReply): Column<OriginRow>[] {
  const cell = (row: OriginRow) => {
    const [first, rest] = describe(row);
    return [first, <span class="muted">{rest}</span>];
  };
  const place = textColumn<OriginRow>("Location", formatLocation, 140);
  const poolOf = (row: OriginRow) => pools.find(({ id }) => id === row.pool)?.name ?? null;
  const hasPlaces = origins.some((row) => row.file);
  return [
    { ...textColumn<OriginRow>("Allocated by", (row) => describe(row).join("")), cell },
    ...(hasPlaces ? [{ ...place, cell: (row: OriginRow) => <Location place={row} /> }] : []),
    ...(!hasPlaces && pools.length > 1 && pool.value === undefined ? [textColumn("Pool", poolOf, 110)] : []),
    withMeter(
      sumColumn<OriginRow>(),
      greatest(origins, (row) => row.sum.bytes),
    ),
    countColumn("blocks", "Blocks", (row) => row.sum.blocks, {
      width: 72,
      cell: (row) => signed(row.sum.blocks, formatCount),
    }),
  ];
}

/** Such as "still live at 4.2 s". */
function meaning(): string {
  const within = selection.value ? "in the selection" : "in the trace";
  switch (measure.value) {
    case "live":
      return selection.value
        ? `live at ${formatExact(selection.value.end)}`
        : live.value
          ? "live now"
          : "live at the end";
    case "growth":
      return selection.value ? "from the selection's start to its end" : "from the trace's start to its end";
    case "leaked":
      return `allocated ${within} and ${live.value ? "not yet" : "never"} freed`;
    case "allocated":
      return `allocated ${within}`;
  }
}

export function Memory() {
  const request: MemoryRequest = { span: range.value, measure: measure.value, pool: pool.value ?? null };
  const answer = useAnswer<MemoryReply>("resources/memory", request);
  const { pools = [], origins = [], total = 0, sum } = answer.value ?? {};
  const origin = origins.find((row) => idOf(row) === chosen.value) ?? origins[0];
  const summary = [describeRange(), total > origins.length && `${origins.length} of ${counted(total, "place")} listed`];
  const poolChoices = [[undefined, "All"] as const, ...pools.map(({ id, name }) => [id, name] as const)];
  return (
    <>
      <Toolbar answer={answer} summary={summary}>
        <Segments label="Measure" setting={measure} choices={MEASURES} />
        {pools.length > 1 && <Choice<number | undefined> label="Pool" setting={pool} choices={poolChoices} />}
        {sum && (
          <span class="finding">
            <strong>{signed(sum.bytes, formatBytes)}</strong>
            {measure.value === "growth" ? ` ${meaning()}` : ` in ${counted(sum.blocks, "block")} ${meaning()}`}
          </span>
        )}
      </Toolbar>
      <Answered answer={answer}>
        {(reply) => (
          <div class="split panes-of">
            <Pane width={404} optional>
              <Table
                label="Pools"
                columns={poolColumns()}
                rows={pools}
                empty=""
                isCurrent={({ id }) => id === pool.value}
                onSelect={({ id }) => {
                  pool.value = pool.value === id ? undefined : id;
                }}
              />
            </Pane>
            <Pane>
              <Table
                label="Allocations"
                columns={originColumns(reply)}
                rows={origins}
                order={order}
                empty={measure.value === "growth" ? `Nothing grew or shrank ${meaning()}.` : `Nothing is ${meaning()}.`}
                isCurrent={(row) => row === origin}
                onSelect={(row) => {
                  chosen.value = idOf(row);
                }}
              />
            </Pane>
            {origin && (
              <Pane width={400}>
                <OriginPane request={{ ...request, pool: origin.pool, key: origin.key }} first={origin.names[0]} />
              </Pane>
            )}
          </div>
        )}
      </Answered>
    </>
  );
}
