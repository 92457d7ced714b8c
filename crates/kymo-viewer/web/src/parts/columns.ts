import type { ComponentChildren } from "preact";
import { formatCount, formatDuration, formatExact, formatValue } from "../format";

export type Value = string | number | bigint | null;

export interface Column<Row> {
  id: string;
  title: string;
  hint?: string;
  /** In pixels. Columns that have none share what is left. */
  width?: number;
  /** Whether it is aligned right, and sorted from the greatest at first. */
  numeric?: boolean;
  /** What is sorted and exported. */
  value(row: Row): Value;
  /** What is shown, if not the value. */
  cell?(row: Row): ComponentChildren;
  /** Added to the title in an export, such as "ns". */
  unit?: string;
  sortable?: false;
}

export interface Order {
  sort: string;
  descending: boolean;
}

/** Makes columns of numbers that are shown by `format`. `more` overrides any of the rest. */
function numbers<Number extends number | bigint>(width: number, format: (value: Number) => string, unit?: string) {
  return <Row>(id: string, title: string, value: (row: Row) => Number | null, more?: Partial<Column<Row>>) => {
    const cell = (row: Row) => {
      const number = value(row);
      return number === null ? "" : format(number);
    };
    const column: Column<Row> = { id, title, width, numeric: true, unit, value, cell, ...more };
    return column;
  };
}

export const countColumn = numbers<number>(92, formatCount);
export const durationColumn = numbers(76, formatDuration, "ns");
export const bytesColumn = numbers(84, (bytes: number) => formatValue(bytes, "bytes"), "bytes");
export const timeColumn = numbers(132, (time: bigint) => formatExact(time, true), "ns");

const collator = new Intl.Collator("en", { numeric: true });

/** Rows without a value come last in both directions. */
export function sorted<Row>(rows: readonly Row[], column: Column<Row>, descending: boolean): Row[] {
  const keyed = rows.map((row) => [column.value(row), row] as const);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order =
      typeof a === "string" || typeof b === "string"
        ? collator.compare(String(a), String(b))
        : Number(a > b) - Number(a < b);
    return descending ? -order : order;
  });
  return keyed.map(([, row]) => row);
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
function field(value: Value): string {
  if (typeof value !== "string") return String(value ?? "");
  const inert = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** A heading and then a line for each row: CSV with a comma, and what a spreadsheet pastes with a tab. */
export function delimited<Row>(columns: readonly Column<Row>[], rows: readonly Row[], separator: "," | "\t"): string {
  const heading = columns.map(({ title, unit }) => (unit ? `${title} (${unit})` : title));
  const lines = [heading, ...rows.map((row) => columns.map((column) => column.value(row)))];
  return lines.map((line) => `${line.map(field).join(separator)}\n`).join("");
}
