import { expect, test } from "vitest";
import { axisOf } from "./axis";
import { advance, viewBehind } from "./follow";
import { confined, fitted, placeOf, shifted, timeAt, zoomed } from "./view";

const EPOCH = 1_670_000_000_000_000_001n;
const MS = 1_000_000n;
const trace = { start: EPOCH, end: EPOCH + 60_000n * MS };

test("zooming down to a nanosecond keeps the time under the pointer", () => {
  let view = fitted(trace);
  const pointed = timeAt(view, 0.25);
  for (let step = 0; step < 200; step++) view = zoomed(view, 0.8, 0.25, Infinity);
  expect(view.duration).toBe(1);
  expect(timeAt(view, 0.25)).toBe(pointed);
});

test("shifts of less than a nanosecond add up", () => {
  let view = { start: EPOCH, fraction: 0, duration: 1 };
  for (let step = 0; step < 10; step++) view = shifted(view, -0.25);
  expect(view).toEqual({ start: EPOCH - 3n, fraction: 0.5, duration: 1 });
});

test("a view cannot leave the trace, and is not rounded within it", () => {
  const inside = { start: EPOCH, fraction: 0.5, duration: 10 };
  expect(confined(inside, { start: 0n, end: EPOCH + 100n })).toEqual(inside);
  expect(confined({ ...inside, start: 0n }, trace).start).toBe(fitted(trace).start);
  expect(timeAt(confined({ ...inside, start: 2n * EPOCH }, trace), 1)).toBe(timeAt(fitted(trace), 1));
  expect(confined({ ...inside, duration: 1e19 }, trace)).toEqual(fitted(trace));
});

test("a trace of one instant can be shown", () => {
  expect(placeOf(fitted({ start: EPOCH, end: EPOCH }), EPOCH)).toBe(0.5);
});

test.each([
  [EPOCH, 3, EPOCH - 1n, ["1 ns", "2 ns", "3 ns", "4 ns"]],
  [12_340n * MS, 4e6, 12_000n * MS, ["340 ms", "342 ms", "344 ms"]],
  [-1000n * MS, 2e9, 0n, ["−1 s", "0 s", "1 s"]],
])("the axis from %s counts from a round base", (start, duration, base, labels) => {
  const axis = axisOf({ start, fraction: 0, duration }, 300);
  expect([axis.base, axis.ticks.map(({ label }) => label)]).toEqual([base, labels]);
});

test("the playhead glides while the trace grows in steps", () => {
  let playhead = 0n;
  for (let now = 0; now < 10_000; now += 16) {
    const end = EPOCH + BigInt(now - (now % 250)) * MS;
    const next = advance(playhead, end, now % 250, 16);
    if (now > 2000) expect(Number(next - playhead) / 1e6).toBeCloseTo(16, 0);
    playhead = next;
  }
});

test("the playhead stops at the end of a trace that has stalled", () => {
  expect(advance(EPOCH - MS, EPOCH, 5000, 16)).toBe(EPOCH);
});

test("a young trace fills the followed view from the left", () => {
  expect(viewBehind(EPOCH + MS, 2e9, trace).start).toBe(EPOCH);
  expect(timeAt(viewBehind(trace.end, 2e9, trace), 1)).toBe(trace.end);
});
