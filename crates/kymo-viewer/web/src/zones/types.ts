// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

import type { ExactTime, SiteInfo, StackLine, TimeSpan, ZoneState } from "../api/types";

export type SiteStats = { site: number, name: string, colour: number | null, file: string, line: number, count: number, totalNs: number, outerNs: number, selfNs: number, meanNs: number, minNs: number, p50Ns: number, p90Ns: number, p99Ns: number, maxNs: number, stdNs: number, };

export type StatsColumn = "name" | "location" | "share" | "count" | "total" | "self" | "mean" | "min" | "p50" | "p90" | "p99" | "max" | "std";

export type StatsPage = { rows: Array<SiteStats>,
/**
 * How many come before them.
 */
offset: number,
/**
 * How many rows there are, on all pages.
 */
sites: number,
/**
 * How many zones were left out because one of their ends is missing.
 */
incomplete: number,
/**
 * The length of the part of the span that lies within the trace.
 */
rangeNs: number, };

export type StatsRequest = {
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, filter: string, sort: StatsColumn, descending: boolean, offset: number, limit: number, };
