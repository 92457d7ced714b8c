import { expect, test } from "vitest";
import { type Arrangement, arrange } from "./arrange";
import { anchoredScroll, placeRows } from "./layout";
import type { Row } from "./row";
import { curveOf, levelOf } from "./rows/curve";
import { joinedRuns } from "./rows/runs";

const rowsOf = (heights: Record<string, number>) =>
  Object.entries(heights).map(([key, height]) => ({ key, height }) as Row);
const point = (time: number, value: number) => ({ start: time, end: time, count: 1, value, tag: 0 });
const pixels = { x: (time: number) => time, left: 0, right: 100 };

test("only the rows that reach into the area are placed", () => {
  const placed = placeRows(rowsOf({ a: 10, b: 20, c: 90_000, d: 10 }), -15, { top: 0, bottom: 100 });
  expect(placed.map(({ row, y, band }) => [row.key, y, band.top, band.bottom])).toEqual([
    ["b", -5, 5, 20],
    ["c", 15, 0, 85],
  ]);
});

test("the topmost row stays in place when one above it grows or appears", () => {
  expect(anchoredScroll(rowsOf({ a: 10, b: 20 }), rowsOf({ a: 28, new: 30, b: 20 }), 15)).toBe(63);
});

test("touching runs are joined under the longest, but never across a zone, a pause or the grid", () => {
  const run = (start: number, value: number, count = 2) => ({ start, end: start + 9, count, value, tag: value });
  const apart = [run(30, 1), run(40, 1), run(50, 9, 1), run(60, 1)];
  expect(joinedRuns([run(0, 3), run(10, 5), ...apart], 10)).toEqual([{ ...run(0, 5, 4), end: 19 }, ...apart]);
});

test("a line between two distant points is cut at the edges", () => {
  const curve = curveOf([point(-1e15, 0), point(1e15, 2)], false, pixels);
  expect(curve.map(({ x, value }) => [x, value.toFixed(3)])).toEqual([
    [0, "1.000"],
    [100, "1.000"],
  ]);
});

test("a stepped value holds until the next", () => {
  const curve = curveOf([point(-50, 1), point(50, 3)], true, pixels);
  expect(curve.map(({ x, value }) => `${x}:${value}`)).toEqual(["0:1", "50:1", "50:3"]);
});

test("constant and enormous plots have a scale", () => {
  expect(levelOf(7, 7, 7)).toBe(0.5);
  expect(levelOf(Number.MAX_VALUE, -Number.MAX_VALUE, Number.MAX_VALUE)).toBe(1);
});

test("groups fold, a filter looks inside them, and a row moves only among its siblings", () => {
  const row = (key: string, more = {}) => ({ key, title: key, ...more }) as Row;
  const rows = [
    row("game", { children: [row("main"), row("audio")] }),
    row("shell", { children: [row("main2")], startsFolded: true }),
  ];
  const keys = (changes: Partial<Arrangement>) => {
    const { pinned, scrolled } = arrange(rows, {
      pinned: [],
      hidden: [],
      toggled: [],
      moves: [],
      filter: "",
      ...changes,
    });
    return [pinned, scrolled].map((part) => part.map(({ key }) => key).join(" ")).join(" | ");
  };
  expect(keys({})).toBe(" | game main audio shell");
  expect(keys({ toggled: ["game", "shell"], pinned: ["audio"] })).toBe("audio | game shell main2");
  expect(keys({ filter: "MAIN" })).toBe(" | game main shell main2");
  expect(keys({ filter: "game", hidden: ["main"] })).toBe(" | game audio");
  const moves = [
    { key: "game", side: "after", target: "shell" },
    { key: "main", side: "before", target: "main2" },
  ] as const;
  expect(keys({ moves })).toBe(" | shell game main audio");
});
