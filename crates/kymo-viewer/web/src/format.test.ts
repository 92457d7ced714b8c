import { expect, test } from "vitest";
import { formatDuration, formatExact, formatValue } from "./format";

test.each([
  [0, "0 ns"],
  [999, "999 ns"],
  [1000, "1.00 µs"],
  [9999, "10.0 µs"],
  [999_700, "1.00 ms"],
  [16_666_667, "16.7 ms"],
  [28_800e9, "28,800 s"],
])("%d ns is about %s", (ns, text) => expect(formatDuration(ns)).toBe(text));

test.each([
  [0n, "0 ns"],
  [-1500n, "−1.5 µs"],
  [40_000_000n, "40 ms"],
  [1_670_000_000_000_000_001n, "1,670,000,000.000\u202f000\u202f001 s"],
])("%s ns is exactly %s", (ns, text) => expect(formatExact(ns)).toBe(text));

test("plot values carry their units", () => {
  expect(formatValue(-3 * 2 ** 20, "bytes")).toBe("-3.00 MiB");
  expect(formatValue(12.5, "percent")).toBe("12.5%");
  expect(formatValue(1234567, "number")).toBe("1,234,567");
  expect(formatValue(1e300, "watts")).toBe("1.000e+300 W");
});
