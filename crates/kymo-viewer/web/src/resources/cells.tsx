// What several of these panels show.

import type { ComponentChildren } from "preact";
import { formatValue } from "../format";
import { Meter } from "../parts/Cells";
import type { Column } from "../parts/columns";
import { picked } from "../state/focus";
import type { Picked } from "../state/item";

export function formatBytes(bytes: number): string {
  return formatValue(bytes, "bytes");
}

export function formatShare(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

export function formatAddress(decimal: string): string {
  return `0x${BigInt(decimal).toString(16)}`;
}

/** A column of plain text. Without a width, it shares what is left. */
export function textColumn<Row>(title: string, value: (row: Row) => string | null, width?: number): Column<Row> {
  return { id: title, title, value, width };
}

/** Gives a column of numbers a bar, which is full at `most`. */
export function withMeter<Row>(column: Column<Row>, most: number, width = 124): Column<Row> {
  const share = (row: Row) => (most > 0 ? Math.abs(Number(column.value(row))) / most : 0);
  const cell = (row: Row) =>
    column.value(row) !== null && <Meter share={share(row)} text={String(column.cell?.(row))} />;
  return { ...column, width, cell };
}

export function greatest<Row>(rows: readonly Row[], value: (row: Row) => number): number {
  return rows.reduce((most, row) => Math.max(most, Math.abs(value(row))), 0);
}

export function isPicked(item: Picked): boolean {
  const now = picked.value;
  return now?.kind === item.kind && now.key === item.key && now.span.start === item.span.start && now.id === item.id;
}

/** One of the panes in a `.split`. With a width it keeps to that, and an `optional` one gives way to details. */
export function Pane(props: { width?: number; optional?: boolean; children: ComponentChildren }) {
  return (
    <div class={props.optional ? "pane optional" : "pane"} style={props.width ? { flex: `0 1 ${props.width}px` } : {}}>
      {props.children}
    </div>
  );
}

/** A small chart from 0 to the greatest value. Each point is a place from 0 to 1, and a value that holds from there. */
export function Sparkline({ points }: { points: readonly (readonly [number, number])[] }) {
  const [first, most] = [points[0], greatest(points, ([, value]) => value) || 1];
  if (!first) return null;
  const corners = points.flatMap(([place, value], index) =>
    [place, points[index + 1]?.[0] ?? 1].map((x) => `${x},${1 - value / most}`),
  );
  const line = corners.join(" ");
  return (
    <svg class="sparkline" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`${first[0]},1 ${line} 1,1`} />
      <polyline points={line} />
    </svg>
  );
}
