import { expect, test } from "vitest";
import type { SqlColumn } from "../api/types";
import { formatCell, whereaboutsOf } from "./values";

const column = (name: string, holds: SqlColumn["holds"] = "numbers") => ({ name, holds });

test("nanoseconds are shown as times, and every other value as it came", () => {
  expect(formatCell("1670000000000000001", "times")).toBe("1,670,000,000.000\u202f000\u202f001 s");
  expect(formatCell("1500.4", "durations")).toBe("1.50 µs");
  expect(["NaN", "inf"].map((value) => formatCell(value, "times"))).toEqual(["NaN", "inf"]);
  expect(formatCell("9007199254740993", "numbers")).toBe("9007199254740993");
});

test("a row is placed by a zone's id, or else by its times", () => {
  expect(whereaboutsOf("FROM zones z", [column("z.id")], ["7"])).toEqual({ zone: "7" });
  expect(whereaboutsOf("FROM flows", [column("to_zone_id")], ["7"])).toEqual({ zone: "7" });
  expect(whereaboutsOf("FROM tracks", [column("id")], ["7"])).toBeUndefined();
  expect(whereaboutsOf("FROM traces", [column("origin_unix_ns", "times")], ["7"])).toBeUndefined();
  const columns = [column("track_id"), column("start_ns", "times"), column("dur_ns", "durations")];
  expect(whereaboutsOf("FROM gaps", columns, ["2", "10", "5"])).toEqual({ span: { start: 10n, end: 15n }, track: 2 });
  expect(whereaboutsOf("FROM gaps", columns, [null, "10", null])).toEqual({ span: { start: 10n, end: 10n } });
});
