// A row for each site, or for each sampled function.
// The server sorts and filters, and only the rows near the screen are fetched.

import { signal, useSignal } from "@preact/signals";
import { askPanel, useAnswer } from "../api/answer";
import { counted, formatLocation } from "../format";
import { Location, Meter, Named } from "../parts/Cells";
import { type Column, countColumn, durationColumn, type Order } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { FIRST_WINDOW, Table } from "../parts/Table";
import { describeRange, Filter, Toolbar } from "../parts/Toolbar";
import { range } from "../state/focus";
import { textOption } from "../state/options";
import { describeCut } from "./Callers";
import { costColumns, SourceChoice, scopeOf, sourceOption, ThreadFilter, thread, where } from "./sources";
import { findZone, showCallers } from "./subject";
import type { Calls, CallsRequest, CostInfo, SiteStats, StatsColumn, StatsPage, StatsRequest } from "./types";

const filter = textOption("stats.filter");
const source = sourceOption("stats.source", ["zones", "gpu", "samples"]);
const functionOrder = signal<Order>({ sort: "own", descending: true });
const order = signal<Order>({ sort: "total", descending: true });

const LOCATION: Column<SiteStats> = {
  id: "location",
  title: "Location",
  width: 150,
  value: formatLocation,
  cell: (row) => <Location place={row} />,
};

function columnsOf(rangeNs: number, hasLocations: boolean): Column<SiteStats>[] {
  const share = (row: SiteStats) => (rangeNs > 0 ? row.outerNs / rangeNs : 0);
  return [
    { id: "name", title: "Zone", value: (row) => row.name, cell: (row) => <Named {...row} /> },
    ...(hasLocations ? [LOCATION] : []),
    {
      id: "share",
      title: "Share",
      hint: "Share of the range, with recursion counted once. Threads add up.",
      width: 124,
      numeric: true,
      value: share,
      cell: (row) => <Meter share={share(row)} />,
    },
    countColumn("count", "Count", (row) => row.count),
    durationColumn("total", "Total", (row) => row.totalNs),
    durationColumn("self", "Self", (row) => row.selfNs, { hint: "Time outside child zones" }),
    durationColumn("mean", "Mean", (row) => row.meanNs),
    durationColumn("min", "Min", (row) => row.minNs),
    durationColumn("p50", "Median", (row) => row.p50Ns),
    durationColumn("p90", "p90", (row) => row.p90Ns),
    durationColumn("p99", "p99", (row) => row.p99Ns),
    durationColumn("max", "Max", (row) => row.maxNs),
    durationColumn("std", "Std dev", (row) => row.stdNs),
  ];
}

function whyEmpty(): string {
  if (filter.value) return "No zone matches the filter.";
  return range.value || thread.value ? `No finished zone starts ${where()}.` : "This trace has no finished zones.";
}

function Controls({ label }: { label: string }) {
  return (
    <>
      <SourceChoice setting={source} />
      <Filter label={label} setting={filter} />
      <ThreadFilter />
    </>
  );
}

function functionColumns({ total, periodNs }: Calls): Column<CostInfo>[] {
  const share = (row: CostInfo) => (100 * row.own) / total;
  const time = (id: "total" | "own", title: string) =>
    durationColumn<CostInfo>(`${id}Time`, title, (row) => row[id] * (periodNs ?? 0), {
      width: 88,
      hint: "Samples times their period",
    });
  const columns = costColumns("samples", "Function", total).map((it) => (it.width ? { ...it, width: 180 } : it));
  return [
    ...columns.slice(0, 1),
    {
      id: "location",
      title: "Location",
      width: 220,
      value: (row) => formatLocation(row.label),
      cell: (row) => <Location place={row.label} />,
    },
    ...columns.slice(1),
    {
      id: "share",
      title: "Self share",
      width: 88,
      numeric: true,
      unit: "%",
      value: share,
      cell: (row) => `${share(row).toFixed(1)}%`,
    },
    ...(periodNs ? [time("total", "Total time"), time("own", "Self time")] : []),
  ];
}

function Functions() {
  const answer = useAnswer<Calls, CallsRequest>("zones/calls", {
    scope: scopeOf("samples"),
    filter: filter.value,
    key: null,
    site: null,
  });
  const summary = [describeRange(), answer.value && counted(answer.value.total, "sample"), describeCut(answer.value)];
  return (
    <>
      <Toolbar answer={answer} summary={summary}>
        <Controls label="Filter functions" />
      </Toolbar>
      <Answered answer={answer}>
        {(calls) => (
          <Table
            label="Functions"
            columns={functionColumns(calls)}
            rows={calls.rows}
            order={functionOrder}
            empty={calls.total > 0 ? "No function matches the filter." : `The timer took no sample ${where()}.`}
            onOpen={({ label }) => showCallers(label, "samples")}
          />
        )}
      </Answered>
    </>
  );
}

function Sites() {
  const window = useSignal(FIRST_WINDOW);
  const request: StatsRequest = {
    span: range.value,
    filter: filter.value,
    thread: thread.value,
    gpu: source.value === "gpu",
    sort: order.value.sort as StatsColumn,
    descending: order.value.descending,
    ...window.value,
  };
  const answer = useAnswer<StatsPage>("zones/stats", request);
  const all = async (limit: number) =>
    (await askPanel<StatsPage>("zones/stats", { ...request, offset: 0, limit })).rows;
  const { sites, incomplete } = answer.value ?? {};
  const summary = [
    describeRange(),
    sites !== undefined && counted(sites, "site"),
    incomplete && `${counted(incomplete, "incomplete zone")} left out`,
  ];
  return (
    <>
      <Toolbar answer={answer} summary={summary}>
        <Controls label="Filter zones" />
      </Toolbar>
      <Answered answer={answer}>
        {({ rows, sites, offset, rangeNs, hasLocations }) => (
          <Table
            label="Statistics"
            columns={columnsOf(rangeNs, hasLocations)}
            rows={rows}
            order={order}
            paging={{ total: sites, offset, window, all: () => all(sites) }}
            empty={answer.busy ? "" : whyEmpty()}
            onOpen={({ site, name }) => findZone(site, name)}
          />
        )}
      </Answered>
    </>
  );
}

export function Statistics() {
  return source.value === "samples" ? <Functions /> : <Sites />;
}
