import { expect, test } from "vitest";
import { type Column, delimited, durationColumn, sorted } from "./columns";

type Row = [name: string, ns: number | null];
const name: Column<Row> = { id: "name", title: "Name", value: (row) => row[0] };
const time = durationColumn<Row>("time", "Time", (row) => row[1]);

test("exported text stays text in a spreadsheet, and numbers stay numbers", () => {
  const rows: Row[] = [
    ["=cmd()", -5],
    ['a,"b"\nc', null],
    [" @x", 1],
  ];
  expect(delimited([name, time], rows, ",")).toBe(`Name,Time (ns)\n'=cmd(),-5\n"a,""b""\nc",\n' @x,1\n`);
});

test("rows without a value sort last, and numbers in names by size", () => {
  const rows: Row[] = [
    ["w10", null],
    ["w2", 1],
    ["w1", 2],
  ];
  const names = (column: Column<Row>, descending: boolean) => sorted(rows, column, descending).map(name.value);
  expect(names(time, true)).toEqual(["w1", "w2", "w10"]);
  expect(names(time, false)).toEqual(["w2", "w1", "w10"]);
  expect(names(name, false)).toEqual(["w1", "w2", "w10"]);
});
