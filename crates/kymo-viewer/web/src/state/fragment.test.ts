import { expect, test } from "vitest";
import { parseFragment, printFragment } from "./fragment";

test.each([0, 0.25])("a place survives the URL, with a fraction of %d", (fraction) => {
  const place = {
    view: { start: 1_670_000_000_000_000_001n, fraction, duration: 1.5 },
    selection: { start: -5n, end: 0n },
    frameSet: 0,
    fps: 144,
    panel: "trace",
    item: { kind: "zone", key: 3, row: 1, span: { start: 1n, end: 2n }, id: "3000000000007" },
    options: { "stats.filter": "a&b=c #+%" },
  };
  expect(parseFragment(printFragment(place))).toEqual(place);
});

test("nonsense is left out", () => {
  expect(parseFragment("view=1e9,NaN&select=4&frames=-1&fps=0&panel=<b>&%")).toEqual({});
});
