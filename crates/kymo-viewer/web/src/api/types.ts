// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

export type AnomalyInfo = { kind: string, detail: string, count: number, firstTime: ExactTime | null, firstTrack: string | null, };

export type Detail = "quick" | "full";

/**
 * Nanoseconds from the trace's origin, in decimal.
 */
export type ExactTime = string;

export type FrameSetInfo = { id: number, name: string, frames: number, longestNs: number, };

export type LaneHeader = { kind: LaneKind, key: number, row: number, cells: number, };

export type LaneKind = "zones" | "messages" | "gaps" | "frames" | "plots";

/**
 * Asks for some of the lanes of one track, frame set or plot.
 */
export type LaneRequest = { kind: LaneKind, key: number, firstRow: number, lastRow: number, };

/**
 * How a zone or a message is drawn.
 */
export type Look = {
/**
 * A zone's site's name, or a message's severity.
 */
name: string, label: string | null, colour: number | null, state: ZoneState, };

export type MessageInfo = { time: ExactTime, severity: string, text: string, };

export type MessagesRequest = { track: number, span: TimeSpan, limit: number, };

export type PictureHeader = {
/**
 * Whether a request for full detail would show more.
 */
coarse: boolean, lanes: Array<LaneHeader>, looks: Array<Look>, };

export type PictureRequest = { span: TimeSpan, columns: number, detail: Detail, lanes: Array<LaneRequest>, };

export type PlotInfo = { id: number, name: string, unit: Unit, stepped: boolean, hollow: boolean, colour: number | null, min: number, max: number, };

export type SiteStats = { site: number, name: string, colour: number | null, file: string, line: number, count: number, totalNs: number, outerNs: number, selfNs: number, meanNs: number, minNs: number, p50Ns: number, p90Ns: number, p99Ns: number, maxNs: number, stdNs: number, };

export type State = "live" | "complete" | "cut";

export type StatsColumn = "name" | "location" | "share" | "count" | "total" | "self" | "mean" | "min" | "p50" | "p90" | "p99" | "max" | "std";

export type StatsPage = { rows: Array<SiteStats>,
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

export type Status = {
/**
 * Changes whenever any answer may have.
 */
revision: string,
/**
 * Changes whenever the list of tracks does, which is too long to send at each poll.
 */
tracksRevision: string, name: string, path: string, fileBytes: number, state: State,
/**
 * Why the recording stopped, in words.
 */
ending: string | null, endedBadly: boolean,
/**
 * Null while the trace is empty.
 */
span: TimeSpan | null, zones: number, properties: Array<[string, string]>, anomalies: Array<AnomalyInfo>, plots: Array<PlotInfo>,
/**
 * The main set comes first.
 */
frameSets: Array<FrameSetInfo>, };

/**
 * A stretch of time that includes both of its ends.
 */
export type TimeSpan = { start: ExactTime, end: ExactTime, };

export type TrackInfo = { id: number, name: string,
/**
 * What tells it from a track of the same name.
 */
detail: string,
/**
 * How many rows of zones it has.
 */
depth: number, };

export type Unit = "number" | "bytes" | "percent" | "watts";

export type ZoneInfo = { name: string, label: string | null, function: string, file: string, line: number, span: TimeSpan, selfNs: number, state: ZoneState, text: string | null, fields: Array<[string, string]>, };

/**
 * Asks for the longest zone at one depth that overlaps a span.
 */
export type ZoneRequest = { track: number, depth: number, span: TimeSpan, };

export type ZoneState = "complete" | "unfinished" | "partial";
