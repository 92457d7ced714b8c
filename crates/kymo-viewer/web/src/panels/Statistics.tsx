// A row for each site. The server sorts and filters, and only the rows near the screen are fetched.

import { computed, effect, signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { SiteStats, StatsColumn, StatsPage } from "../api/types";
import { inkOf } from "../canvas/ink";
import { theme } from "../canvas/theme";
import { counted, formatBriefLocation, formatCount, formatDuration, formatLocation } from "../format";
import { NO_SIZE, useSize } from "../shell/size";
import { selection } from "../state/navigation";
import { revision } from "../state/trace";
import { durationOf, printSpan } from "../time/span";

const ROW_PX = 22;
const PAGE_ROWS = 20;
/** Numbers that change faster than this cannot be read. */
const LIVE_REFRESH_MS = 1000;

interface Column {
  id: StatsColumn;
  title: string;
  hint?: string;
  text(row: SiteStats): string;
}

const NUMBER_COLUMNS: Column[] = [
  { id: "count", title: "Count", text: (row) => formatCount(row.count) },
  { id: "total", title: "Total", text: (row) => formatDuration(row.totalNs) },
  { id: "self", title: "Self", hint: "Time outside child zones", text: (row) => formatDuration(row.selfNs) },
  { id: "mean", title: "Mean", text: (row) => formatDuration(row.meanNs) },
  { id: "min", title: "Min", text: (row) => formatDuration(row.minNs) },
  { id: "p50", title: "Median", text: (row) => formatDuration(row.p50Ns) },
  { id: "p90", title: "p90", text: (row) => formatDuration(row.p90Ns) },
  { id: "p99", title: "p99", text: (row) => formatDuration(row.p99Ns) },
  { id: "max", title: "Max", text: (row) => formatDuration(row.maxNs) },
  { id: "std", title: "Std dev", text: (row) => formatDuration(row.stdNs) },
];

const filter = signal("");
const order = signal<{ sort: StatsColumn; descending: boolean }>({ sort: "total", descending: true });
const scroll = signal(0);
const size = signal(NO_SIZE);
const page = signal<StatsPage & { offset: number }>();

const offset = computed(() => Math.max(Math.floor(scroll.value / ROW_PX / PAGE_ROWS) - 1, 0) * PAGE_ROWS);
const limit = computed(() => (Math.ceil(size.value.height / ROW_PX / PAGE_ROWS) + 3) * PAGE_ROWS);

function keepPageFresh(): () => void {
  const enqueue = latestOnly();
  const slowRevision = signal(revision.peek());
  const timer = setInterval(() => {
    slowRevision.value = revision.value;
  }, LIVE_REFRESH_MS);
  const stop = effect(() => {
    slowRevision.value;
    const span = selection.value ? printSpan(selection.value) : null;
    const request = { span, filter: filter.value, ...order.value, offset: offset.value, limit: limit.value };
    enqueue(async () => {
      page.value = { ...(await api.stats(request)), offset: request.offset };
    });
  });
  return () => {
    clearInterval(timer);
    stop();
  };
}

function Heading({ id, title, hint }: Omit<Column, "text">) {
  const { sort, descending } = order.value;
  const choose = () => {
    order.value = { sort: id, descending: id === sort ? !descending : id !== "name" && id !== "location" };
  };
  return (
    <th class={id} title={hint} aria-sort={id === sort ? (descending ? "descending" : "ascending") : undefined}>
      <button type="button" onClick={choose}>
        {title}
      </button>
    </th>
  );
}

function SiteRow({ row, rangeNs }: { row: SiteStats; rangeNs: number }) {
  const percent = rangeNs > 0 ? (100 * row.outerNs) / rangeNs : 0;
  const { fill } = inkOf(row.name, row.colour, theme.value);
  return (
    <tr style={{ height: `${ROW_PX}px` }}>
      <td class="name" title={row.name}>
        <span class="swatch" style={{ background: fill }} />
        {row.name}
      </td>
      <td class="location muted" title={formatLocation(row)}>
        {formatBriefLocation(row)}
      </td>
      <td class="share">
        <span class="meter">
          <span style={{ width: `${Math.min(percent, 100)}%` }} />
        </span>
        {`${percent.toFixed(1)}%`}
      </td>
      {NUMBER_COLUMNS.map((column) => (
        <td key={column.id}>{column.text(row)}</td>
      ))}
    </tr>
  );
}

function whyEmpty(): string {
  if (filter.value) return "No zone matches the filter.";
  return selection.value ? "No finished zone starts in the selection." : "This trace has no finished zones.";
}

export function Statistics() {
  const scroller = useRef<HTMLDivElement>(null);
  useSize(scroller, size);
  useEffect(() => {
    scroll.value = 0;
    return keepPageFresh();
  }, []);
  const { rows = [], sites = 0, offset = 0, rangeNs = 0 } = page.value ?? {};
  const above = Math.min(offset, sites);
  return (
    <div
      class="statistics"
      ref={scroller}
      onScroll={(event) => {
        scroll.value = event.currentTarget.scrollTop;
      }}
    >
      <table>
        <thead>
          <tr>
            <Heading id="name" title="Zone" />
            <Heading id="location" title="Location" />
            <Heading id="share" title="Share" hint="Share of the range, with recursion counted once. Threads add up." />
            {NUMBER_COLUMNS.map((column) => (
              <Heading key={column.id} {...column} />
            ))}
          </tr>
        </thead>
        <tbody>
          <tr style={{ height: `${above * ROW_PX}px` }} />
          {rows.map((row) => (
            <SiteRow key={row.site} row={row} rangeNs={rangeNs} />
          ))}
          <tr style={{ height: `${(sites - above - rows.length) * ROW_PX}px` }} />
        </tbody>
      </table>
      {page.value && sites === 0 && <p class="empty">{whyEmpty()}</p>}
    </div>
  );
}

export function StatisticsTools() {
  const { sites, incomplete } = page.value ?? {};
  const scope = [
    selection.value ? `Selection of ${formatDuration(durationOf(selection.value))}` : "Whole trace",
    sites !== undefined && counted(sites, "site"),
    incomplete && `${counted(incomplete, "incomplete zone")} left out`,
  ];
  return (
    <>
      <span class="scope muted">{scope.filter(Boolean).join(" · ")}</span>
      <input
        type="search"
        placeholder="Filter zones"
        aria-label="Filter zones"
        value={filter}
        onInput={(event) => {
          filter.value = event.currentTarget.value;
        }}
      />
    </>
  );
}
