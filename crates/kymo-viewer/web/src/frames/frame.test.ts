import { expect, test } from "vitest";
import type { Cell } from "../api/picture";
import { frameColour, graphCeiling } from "./frame";

const ceilingOf = (...durations: number[]) =>
  graphCeiling(
    durations.map((value) => ({ value }) as Cell),
    16,
  );

test("the graph shows the budget, unless a stall or the budget itself would flatten the bars", () => {
  expect(ceilingOf(8, 9, 10)).toBe(20);
  expect(ceilingOf(8, 9, 5000)).toBe(48);
  expect(ceilingOf(1, 1, 1.5)).toBe(1.5);
  expect(ceilingOf(100, 110, 120)).toBe(120);
});

test("jitter around the budget is not lateness", () => {
  expect([16.2, 20, 40].map((duration) => frameColour(duration, 16))).toEqual(["bar", "warning", "danger"]);
});
