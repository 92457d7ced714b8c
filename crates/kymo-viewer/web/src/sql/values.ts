// What the values of a result mean: how they are shown, and where on the timeline a row lies.

import type { SqlColumn, SqlValues } from "../api/types";
import { formatDuration, formatExact } from "../format";
import { type Span, spanBetween } from "../time/span";

export type Value = string | null;

export interface Whereabouts {
  zone?: string;
  span?: Span;
  track?: number;
}

const LENGTH_COLUMNS = ["dur_ns", "hold_ns"];

/** A column of nanoseconds may hold averages, which are rounded, and values that are not finite. */
function nanoseconds(value: Value | undefined): bigint | undefined {
  if (!value || !Number.isFinite(Number(value))) return;
  return BigInt(/^-?\d+$/.test(value) ? value : Math.round(Number(value)));
}

export function formatCell(value: string, holds: SqlValues): string {
  const ns = holds === "times" || holds === "durations" ? nanoseconds(value) : undefined;
  if (ns === undefined) return value;
  return holds === "times" ? formatExact(ns, true) : formatDuration(Number(ns));
}

/** What a row of the result of `sql` says of its place. Undefined if it says nothing. */
export function whereaboutsOf(sql: string, columns: SqlColumn[], row: Value[]): Whereabouts | undefined {
  const first = (test: (name: string, holds: SqlValues) => boolean) =>
    row[columns.findIndex(({ name, holds }) => test(name.replace(/^.*\./, ""), holds))] ?? undefined;
  // Tracks have an `id` too.
  const readsZones = /\b(zones|ancestors|descendants)\b/i.test(sql);
  const zone = first((name) => name.endsWith("zone_id")) ?? first((name) => readsZones && name === "id");
  const start = nanoseconds(first((name, holds) => holds === "times" && !name.endsWith("unix_ns")));
  if (start === undefined) return zone === undefined ? undefined : { zone };
  const length = nanoseconds(first((name) => LENGTH_COLUMNS.includes(name)));
  const end = nanoseconds(first((name) => name === "end_ns")) ?? start + (length ?? 0n);
  const track = first((name) => name === "track_id");
  return { zone, span: spanBetween(start, end), track: track === undefined ? undefined : Number(track) };
}
