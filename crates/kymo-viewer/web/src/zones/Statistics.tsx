// A row for each site. The server sorts and filters, and only the rows near the screen are fetched.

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
import type { SiteStats, StatsColumn, StatsPage, StatsRequest } from "./types";

const filter = textOption("stats.filter");
const order = signal<Order>({ sort: "total", descending: true });

function columnsOf(rangeNs: number): Column<SiteStats>[] {
  const share = (row: SiteStats) => (rangeNs > 0 ? row.outerNs / rangeNs : 0);
  return [
    { id: "name", title: "Zone", value: (row) => row.name, cell: (row) => <Named {...row} /> },
    { id: "location", title: "Location", width: 150, value: formatLocation, cell: (row) => <Location place={row} /> },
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
  return range.value ? "No finished zone starts in the selection." : "This trace has no finished zones.";
}

export function Statistics() {
  const window = useSignal(FIRST_WINDOW);
  const request: StatsRequest = {
    span: range.value,
    filter: filter.value,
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
        <Filter label="Filter zones" setting={filter} />
      </Toolbar>
      <Answered answer={answer}>
        {({ rows, sites, offset, rangeNs }) => (
          <Table
            label="Statistics"
            columns={columnsOf(rangeNs)}
            rows={rows}
            order={order}
            paging={{ total: sites, offset, window, all: () => all(sites) }}
            empty={whyEmpty()}
          />
        )}
      </Answered>
    </>
  );
}
