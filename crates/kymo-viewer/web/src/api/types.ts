// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

export type AnomalyInfo = { kind: string, detail: string, count: number, firstTime: ExactTime | null, firstTrack: string | null, };

/**
 * What some track or thread did to an item, and when.
 */
export type Cause = { by: string | null, time: ExactTime, };

/**
 * A hardware counter that has samples.
 */
export type CounterInfo = { id: number, name: string, };

/**
 * How much there is for each panel to show.
 */
export type Counts = { gpuZones: number, messages: number, events: number, samples: number, lockHolds: number, lockWaits: number, allocations: number, flows: number, collections: number, parameters: number, };

/**
 * A logical CPU that has stays.
 */
export type CpuInfo = { cpu: number,
/**
 * Where it sits, in words.
 */
place: string | null, };

export type CrashInfo = { time: ExactTime, reason: string, stack: Array<StackLine>, };

export type Detail = "quick" | "full";

/**
 * Nanoseconds from the trace's origin, in decimal.
 */
export type ExactTime = string;

export type FrameSetInfo = { id: number, name: string, frames: number, longestNs: number, images: number, };

/**
 * Its reply is the width as a little-endian `u32` and then RGBA pixels, or nothing if the frame has no picture.
 */
export type ImageRequest = { set: number, frame: number, };

export type Item = { "kind": "zone" } & ZoneInfo | { "kind": "lock" } & LockInfo | { "kind": "stay" } & StayInfo | { "kind": "sample" } & SampleInfo;

/**
 * The kinds of lane whose items hold more than their cells show.
 */
export type ItemKind = "zones" | "locks" | "stays" | "samples" | "hardwareSamples";

/**
 * Asks for the item that a cell of a picture stands for.
 */
export type ItemRequest = { kind: ItemKind, key: number, row: number, span: TimeSpan, };

export type LaneHeader = { kind: LaneKind, key: number, row: number, cells: number, };

export type LaneKind = "zones" | "messages" | "gaps" | "frames" | "plots" | "locks" | "stays" | "samples" | "hardwareSamples";

/**
 * Asks for some of the lanes of one track, frame set, plot, CPU or counter.
 */
export type LaneRequest = { kind: LaneKind, key: number, firstRow: number, lastRow: number, };

export type LockInfo = {
/**
 * The wait or the hold, whichever was asked for.
 */
span: TimeSpan, name: string, site: SiteInfo, shared: boolean, track: string, wait: TimeSpan,
/**
 * Null if it was never obtained.
 */
hold: TimeSpan | null, released: boolean, blocker: string | null, mark: SiteInfo | null, };

/**
 * How an item is drawn.
 */
export type Look = {
/**
 * The name of a zone's site, a lock or a stay's thread, or a message's severity.
 */
name: string, label: string | null, colour: number | null, state: ZoneState,
/**
 * Whether it is a stay of a process that was not traced.
 */
foreign: boolean,
/**
 * The id of a zone's or an event's site.
 */
site: number | null, };

export type MessageInfo = { time: ExactTime, severity: string, text: string, stack: Array<StackLine>, };

export type MessagesRequest = { track: number, span: TimeSpan, limit: number, };

export type PictureHeader = {
/**
 * Whether a request for full detail would show more.
 */
coarse: boolean, lanes: Array<LaneHeader>, looks: Array<Look>, };

export type PictureRequest = { span: TimeSpan, columns: number, detail: Detail, lanes: Array<LaneRequest>, };

/**
 * Asks where a zone is.
 */
export type PlaceRequest = {
/**
 * Its id, in decimal.
 */
zone: string, };

export type PlotInfo = { id: number, name: string, unit: Unit, stepped: boolean, hollow: boolean, colour: number | null, min: number, max: number, };

export type SampleInfo = { span: TimeSpan,
/**
 * What took it.
 */
trigger: string, stack: Array<StackLine>, };

export type SiteInfo = { id: number, name: string, function: string, file: string, line: number, };

export type SqlColumn = { name: string, holds: SqlValues, };

/**
 * Names a query whose later rows the server holds.
 */
export type SqlCursor = { query: number, };

export type SqlFailure = { message: string,
/**
 * The line and the column, from 1.
 */
position: [number, number] | null, };

export type SqlPage = { columns: Array<SqlColumn>,
/**
 * Every value is text, because JavaScript rounds numbers beyond 2^53.
 */
rows: Array<Array<string | null>>,
/**
 * Null on the last page.
 */
next: SqlCursor | null, };

/**
 * What an editor can complete.
 */
export type SqlReference = { tables: Array<[SqlWord, Array<SqlWord>]>, functions: Array<SqlWord>, };

export type SqlReply = { "kind": "page" } & SqlPage | { "kind": "error" } & SqlFailure;

export type SqlRequest = { sql: string, };

export type SqlValues = "text" | "numbers" | "times" | "durations";

export type SqlWord = { name: string,
/**
 * A column's type, or a call of a function.
 */
detail: string, description: string, };

export type StackLine = {
/**
 * Its name, or its address in hex if it was not resolved.
 */
function: string,
/**
 * The source file, or else the executable or library.
 */
file: string, line: number,
/**
 * Whether it was inlined into the next.
 */
inlined: boolean,
/**
 * The instruction's address, in decimal.
 */
address: string, };

export type State = "live" | "complete" | "cut";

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
frameSets: Array<FrameSetInfo>, cpus: Array<CpuInfo>, counters: Array<CounterInfo>, topology: Topology, counts: Counts,
/**
 * The name of the trace that this one is compared with.
 */
baseline: string | null,
/**
 * Whether this build can run queries.
 */
hasSql: boolean, };

export type StayInfo = { span: TimeSpan, thread: string | null, tid: number, process: string | null, pid: number | null, endState: string, waitReason: string | null, woken: Cause | null, };

/**
 * A stretch of time that includes both of its ends.
 */
export type TimeSpan = { start: ExactTime, end: ExactTime, };

/**
 * How many of each part the machine has. All are 0 if it is not known.
 */
export type Topology = { packages: number, dies: number, cores: number, cpus: number, };

export type TrackInfo = { id: number, name: string,
/**
 * What tells it from a track of the same name.
 */
detail: string,
/**
 * Itself and its extra lanes, if they have zones.
 */
zoneLanes: Array<ZoneLane>, hasLocks: boolean, hasSamples: boolean, crashes: Array<CrashInfo>, };

export type Unit = "number" | "bytes" | "percent" | "watts";

export type ZoneInfo = {
/**
 * In decimal.
 */
id: string, span: TimeSpan, site: SiteInfo, label: string | null, selfNs: number, text: string | null, fields: Array<[string, string]>, stack: Array<StackLine>, submitted: Cause | null, };

export type ZoneLane = { track: number,
/**
 * How many rows of zones it has.
 */
depth: number, };

export type ZonePlace = { track: number, depth: number, span: TimeSpan, };

export type ZoneState = "complete" | "unfinished" | "partial";
