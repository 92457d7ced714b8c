// Applies the user's pins, folds, order and filter to the rows that a trace has.

import type { Row } from "./row";

export interface Move {
  key: string;
  side: "before" | "after";
  target: string;
}

export interface Arrangement {
  pinned: readonly string[];
  hidden: readonly string[];
  /** The rows that are folded if they start open, and open if they start folded. */
  toggled: readonly string[];
  /** In the order in which they were made. */
  moves: readonly Move[];
  filter: string;
}

/** A row as it is shown. Only rows with the same `parent` can change places. */
export interface Arranged extends Row {
  parent?: string;
  fold?: "open" | "folded";
  isPinned?: boolean;
}

const PINNED = "pinned";

function reordered<Kind extends Row>(rows: readonly Kind[], moves: readonly Move[]): Kind[] {
  const result = [...rows];
  const indexOf = (key: string) => result.findIndex((row) => row.key === key);
  for (const { key, side, target } of moves) {
    if (key === target || indexOf(key) < 0 || indexOf(target) < 0) continue;
    const moved = result.splice(indexOf(key), 1);
    result.splice(indexOf(target) + Number(side === "after"), 0, ...moved);
  }
  return result;
}

/** Whether a row's words hold any of the filter's terms, which commas part. */
export function matches(row: Row, filter: string): boolean {
  const words = `${row.title} ${row.subtitle ?? ""}`.toLowerCase();
  const terms = filter.toLowerCase().split(",");
  return terms.some((term) => term.trim() && words.includes(term.trim())) || !/[^\s,]/.test(filter);
}

export function arrange(rows: readonly Row[], { pinned, hidden, toggled, moves, filter }: Arrangement) {
  const [isToggled, isApart] = [new Set(toggled), new Set([...pinned, ...hidden])];
  const shape = (row: Row, parent?: string): Arranged => {
    if (!row.children && !row.folded) return { ...row, parent };
    const isFolded = Boolean(row.startsFolded) !== isToggled.has(row.key) && !(row.children && filter);
    return { ...((isFolded && row.folded?.()) || row), parent, fold: isFolded ? "folded" : "open" };
  };
  const list = (siblings: readonly Row[], parent: string | undefined, filter: string): Arranged[] =>
    reordered(siblings, moves).flatMap((row) => {
      if (isApart.has(row.key)) return [];
      const [shown, isMatch] = [shape(row, parent), matches(row, filter)];
      const children = shown.fold === "open" ? list(row.children ?? [], row.key, isMatch ? "" : filter) : [];
      return isMatch || children.length > 0 ? [shown, ...children] : [];
    });
  const leaves = rows.flatMap((row) => row.children ?? row);
  const kept = pinned.flatMap((key) => leaves.find((row) => row.key === key && !hidden.includes(key)) ?? []);
  return {
    pinned: reordered(kept, moves).map((row): Arranged => ({ ...shape(row, PINNED), isPinned: true })),
    scrolled: list(rows, undefined, filter),
  };
}
