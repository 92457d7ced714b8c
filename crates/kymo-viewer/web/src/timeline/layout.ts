import type { Band, Row, Strip } from "./row";

export interface Placed<Kind = Row> {
  row: Kind;
  y: number;
  /** The part of the row that was asked for. */
  band: Band;
}

export function heightOf(rows: readonly Strip[]): number {
  return rows.reduce((sum, row) => sum + row.height, 0);
}

/** Stacks rows from `y` down, and keeps those that reach into `area`. */
export function placeRows<Kind extends Strip>(rows: readonly Kind[], y: number, area: Band): Placed<Kind>[] {
  const placed = [];
  let top = y;
  for (const row of rows) {
    if (top >= area.bottom) break;
    const band = { top: Math.max(area.top - top, 0), bottom: Math.min(area.bottom - top, row.height) };
    if (band.top < band.bottom) placed.push({ row, y: top, band });
    top += row.height;
  }
  return placed;
}

/** The scroll position that keeps the topmost row in its place when the rows above it have changed. */
export function anchoredScroll(before: readonly Row[], after: readonly Row[], scroll: number): number {
  const [topmost] = placeRows(before, 0, { top: scroll, bottom: scroll + 1 });
  const index = after.findIndex((row) => row.key === topmost?.row.key);
  return topmost && index >= 0 && scroll > 0 ? heightOf(after.slice(0, index)) + topmost.band.top : scroll;
}
