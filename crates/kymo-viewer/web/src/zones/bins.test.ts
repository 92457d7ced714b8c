import { expect, test } from "vitest";
import { binsOf, scaleOf, timesBetween } from "./bins";
import type { BucketInfo } from "./types";

const SPREAD: BucketInfo[] = [
  [0, 0, 3],
  [1000, 1007, 501],
  [4_194_304, 4_259_839, 1],
];

test.each([true, false])("bins lose no zone, and a bar's times hold its zones (log: %s)", (isLog) => {
  for (const buckets of [SPREAD, [[5, 5, 7]], [[0, 0, 1]], [[3e6, 3e6, 3000]]] as BucketInfo[][]) {
    const scale = scaleOf(buckets, isLog);
    const bins = binsOf(buckets, scale, 100);
    expect(bins.reduce((sum, count) => sum + count)).toBe(buckets.reduce((sum, [, , count]) => sum + count, 0));
    const last = bins.findLastIndex((count) => count > 0);
    const [least, most] = timesBetween(buckets, scale, last / 100, (last + 1) / 100);
    expect(
      buckets
        .at(-1)
        ?.slice(0, 2)
        .every((ns) => least <= ns && ns <= most),
    ).toBe(true);
  }
});

test("ticks are round, and thin out as room shrinks", () => {
  expect(scaleOf(SPREAD, true).ticks(0.1)).toEqual([1, 10, 100, 1e3, 1e4, 1e5, 1e6]);
  expect(scaleOf(SPREAD, false).ticks(0.2)).toEqual([0, 1e6, 2e6, 3e6, 4e6]);
});
