// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

export type Among = { "text": string } | { "lane": { track: number, depth: number, } };

export type AnomalyInfo = { kind: string, detail: string, count: number, firstTime: ExactTime | null, firstTrack: string | null, };

/**
 * A time on one lane.
 */
export type ArrowEnd = { kind: LaneKind, key: number, row: number, time: ExactTime,
/**
 * The id of the zone there.
 */
zone: string | null, };

export type ArrowInfo = { kind: ArrowKind, from: ArrowEnd, to: ArrowEnd, };

export type ArrowKind = "flow" | "wakeup" | "submission" | "lock";

export type ArrowsRequest = { span: TimeSpan,
/**
 * The tracks, and the threads with states, that are on screen.
 */
tracks: Array<number>, threads: Array<number>, };

/**
 * What some track or thread did to an item, and when.
 */
export type Cause = { by: string | null, time: ExactTime, };

export type CollectionInfo = { span: TimeSpan, reason: string, pauseNs: number, condemnedBytes: number, survivedBytes: number, fields: Array<[string, string]>, };

/**
 * A hardware counter that has samples.
 */
export type CounterInfo = { id: number, name: string, };

/**
 * How much there is for each panel to show.
 */
export type Counts = { gpuZones: number, messages: number, events: number, samples: number, lockHolds: number, lockWaits: number, allocations: number, flows: number, collections: number, parameters: number, };

/**
 * A logical CPU that has stays, or lost them.
 */
export type CpuInfo = { cpu: number,
/**
 * Where it sits, in words.
 */
place: string | null,
/**
 * The track that holds its lost stretches.
 */
gaps: number | null, };

export type CrashInfo = { time: ExactTime, reason: string, stack: Array<StackLine>, };

export type Detail = "quick" | "full";

export type EventInfo = { span: TimeSpan, site: SiteInfo, category: string | null, scope: string, fields: Array<[string, string]>, };

/**
 * Nanoseconds from the trace's origin, in decimal.
 */
export type ExactTime = string;

export type FoundKind = "zone" | "event" | "message";

export type FramePlace = { number: number, span: TimeSpan, };

export type FrameSetInfo = { id: number, name: string, frames: number, longestNs: number, images: number, };

export type FrameTimes = { count: number, meanNs: number,
/**
 * At 50, 90, 99 and 99.9%.
 */
percentilesNs: [number, number, number, number], late: number,
/**
 * The worst first.
 */
slowest: Array<FramePlace>, };

export type FrameTimesRequest = { set: number,
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, budgetNs: number, };

export type HitInfo = { kind: FoundKind, track: number, depth: number, span: TimeSpan,
/**
 * A zone's id.
 */
id: string | null, };

/**
 * Its reply is the width as a little-endian `u32` and then RGBA pixels, or nothing if the frame has no picture.
 */
export type ImageRequest = { set: number, frame: number, };

export type Item = { "kind": "zone" } & ZoneInfo | { "kind": "lock" } & LockInfo | { "kind": "stay" } & StayInfo | { "kind": "sample" } & SampleInfo | { "kind": "event" } & EventInfo | { "kind": "collection" } & CollectionInfo | { "kind": "state" } & StateInfo;

/**
 * The kinds of lane whose items hold more than their cells show.
 */
export type ItemKind = "zones" | "locks" | "stays" | "samples" | "hardwareSamples" | "events" | "collections" | "states";

/**
 * Asks for the item that a cell of a picture stands for.
 */
export type ItemRequest = { kind: ItemKind, key: number, row: number, span: TimeSpan, };

export type LaneHeader = { kind: LaneKind, key: number, row: number, cells: number, };

export type LaneKind = "zones" | "messages" | "gaps" | "frames" | "plots" | "locks" | "stays" | "samples" | "hardwareSamples" | "events" | "collections" | "states" | "usage";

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
 * The name of a site, a lock or a stay's thread, a collection's reason, or a message's severity.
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

export type NearFrame = { frame: FramePlace,
/**
 * The number of the last frame up to it that has an image, or else of the first that has.
 */
pictured: number | null, };

/**
 * Asks for the first frame that ends after a time, or backwards for the last that starts before it.
 */
export type NearFrameRequest = { set: number, time: ExactTime, backwards: boolean, };

/**
 * One change at a time, so that two pages do not undo each other's.
 */
export type NoteChange = { "put": UserNote } | { "remove": number };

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

export type SearchReply = { count: number,
/**
 * In order. Empty if there are too many to list.
 */
hits: Array<HitInfo>,
/**
 * What was searched, and for each of its equal columns "1" if a hit starts there, or else "0".
 */
span: TimeSpan, columns: string, };

export type SearchRequest = { text: string,
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, };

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

/**
 * One part of a thread's turn: blocked, then runnable, then running.
 */
export type StateInfo = { span: TimeSpan,
/**
 * 0 is running, 1 runnable and 2 blocked.
 */
row: number, thread: string,
/**
 * The state that it left its last core in.
 */
leftAs: string, waitReason: string | null, wokenBy: string | null, preemptedBy: string | null, runnableNs: number, cpu: number | null, migrated: boolean, };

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

export type StepOrigin = { "time": ExactTime } | { "hit": HitInfo };

export type StepRequest = { among: Among, from: StepOrigin, backwards: boolean, };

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
zoneLanes: Array<ZoneLane>, isAsync: boolean, pid: number,
/**
 * Its process's name, if it has one.
 */
process: string | null,
/**
 * The key of its thread's states, if scheduling tells them.
 */
states: number | null, hasEvents: boolean, hasCollections: boolean, hasLocks: boolean, hasSamples: boolean, crashes: Array<CrashInfo>, };

export type Unit = "number" | "bytes" | "percent" | "watts";

export type UserNote = { id: number, span: TimeSpan, text: string, };

export type UserNotes = { list: Array<UserNote>,
/**
 * Why they last only as long as this server; null if they are saved.
 */
unsaved: string | null, };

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
