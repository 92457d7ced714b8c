// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

import type { ExactTime, SiteInfo, StackLine, TimeSpan, ZoneState } from "../api/types";

export type Block = {
/**
 * In decimal.
 */
address: string, size: number, allocated: BlockCall, freed: BlockCall | null, };

export type BlockCall = { time: ExactTime, track: number, thread: string, };

export type BlockDetails = { block: Block, pool: string, allocatedBy: Array<StackLine>, freedBy: Array<StackLine>, };

export type BlockRequest = {
/**
 * In decimal.
 */
address: string, time: ExactTime, };

export type BlockSum = { blocks: number, bytes: number, };

export type Blocks = {
/**
 * The largest 200.
 */
largest: Array<Block>, stack: Array<StackLine>, };

export type BlocksRequest = { span: TimeSpan | null, measure: MemoryMeasure, pool: number, key: OriginKey,
/**
 * Whether to list the blocks, which takes reading them all. The stack comes anyway.
 */
lists: boolean, };

export type CodeCost = { ownSamples: number, samples: number, zones: number, zoneNs: number, selfNs: number, };

export type CollectionRow = { span: TimeSpan, track: number, reason: string, pauseNs: number, memory: Mortality, };

export type CollectionsReply = { pid: number,
/**
 * The ids and names of all that collected.
 */
processes: Array<[number, string]>, rangeNs: number, whole: Mortality, generations: Array<[number, Mortality]>,
/**
 * The 500 that paused the program for longest.
 */
worst: Array<CollectionRow>, pauses: number, pausedNs: number,
/**
 * Percentages, and the pause that so many do not exceed.
 */
percentiles: Array<[number, number]>, longestPause: TimeSpan | null,
/**
 * Lengths of window, and the least share of any such window that was left to the program.
 */
leastShares: Array<[number, number]>,
/**
 * Plots, by their ids.
 */
heaps: Array<[number, TrendInfo]>, };

export type CollectionsRequest = { span: TimeSpan | null,
/**
 * Null for the first that collected.
 */
pid: number | null, };

export type Control = "integer" | "switch" | "trigger";

export type CpuReply = { processes: Array<ProcessUse>,
/**
 * The length of the part of the span that lies within the trace.
 */
rangeNs: number, };

export type CpuUse = { id: number | null, name: string | null, runningNs: number, runnableNs: number, blockedNs: number, stays: number, preemptions: number, migrations: number,
/**
 * The thread that did so most often.
 */
wokenBy: string | null, preemptedBy: string | null, };

export type Disassembly = { function: string,
/**
 * Empty if they are `missing`.
 */
instructions: Array<InstructionRow>, missing: string | null,
/**
 * The index of the one that was asked for.
 */
sought: number, samples: number, };

export type DisassemblyRequest = { span: TimeSpan | null, file: string, line: number,
/**
 * Of an instruction, in decimal. It goes before the line.
 */
address: string | null, };

export type EmbeddedCode = { sourceFiles: number, functions: number, bytes: number, };

export type EventKind = { name: string, category: string | null, count: number, };

export type EventRow = { time: ExactTime, track: number, thread: string, name: string, category: string | null, fields: Array<[string, string]>, };

export type EventsQuery = { list: LogQuery, name: string | null, category: string | null, };

export type InstructionRow = {
/**
 * In decimal.
 */
address: string,
/**
 * From the function's start.
 */
offset: number, text: string,
/**
 * The offset that it jumps to, or else the function that it calls.
 */
jump: number | null, callee: string | null,
/**
 * Its files and lines, the innermost inlined first, if some stack passed through it.
 */
lines: Array<[string, number]>, cost: CodeCost, };

export type LockSums = { waits: number, waitNs: number, holds: number, holdNs: number, longestHoldNs: number, causedNs: number, };

export type LockUse = { id: number, name: string, site: SiteInfo, instances: number, times: LockSums,
/**
 * At most 500: those that waited or made others wait for longest.
 */
threads: Array<LockUser>, worst: Array<LockWait>, };

export type LockUser = { thread: string, times: LockSums, };

export type LockWait = {
/**
 * All of it, even where it sticks out of the range.
 */
span: TimeSpan, track: number, thread: string, blocker: string | null, obtained: boolean, };

export type LocksReply = {
/**
 * The first 500.
 */
locks: Array<LockUse>,
/**
 * How many were used.
 */
total: number, };

export type LogPage<Row> = { rows: Array<Row>,
/**
 * How many come before them.
 */
offset: number,
/**
 * How many there are, on all pages.
 */
total: number,
/**
 * The ids and names of the tracks that have any, whatever the filters.
 */
tracks: Array<[number, string]>, };

/**
 * What a list of either kind is asked with.
 */
export type LogQuery = {
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, track: number | null, text: string, offset: number,
/**
 * At most 50,000 rows come at once.
 */
limit: number, };

export type MemoryMeasure = "live" | "growth" | "leaked" | "allocated";

export type MemoryReply = { pools: Array<PoolRow>,
/**
 * The greatest 1,000.
 */
origins: Array<OriginRow>,
/**
 * How many origins there are, and the sum of them.
 */
total: number, sum: BlockSum, };

export type MemoryRequest = { span: TimeSpan | null, measure: MemoryMeasure,
/**
 * Only the origins in this pool.
 */
pool: number | null, };

export type MessageRow = { time: ExactTime, track: number, thread: string, severity: string, colour: number | null, text: string, };

export type MessagesQuery = { list: LogQuery,
/**
 * The least that is listed, from 0 for `trace` to 5 for `fatal`.
 */
severity: number, };

export type Mortality = { collections: number, condemnedBytes: number, survivedBytes: number, mortality: number | null, };

/**
 * Blocks without a stack go by their track, and the power of two that their sizes round up to.
 */
export type OriginKey = { stack: number, } | { track: number, power: number, };

export type OriginRow = { pool: number, key: OriginKey,
/**
 * The innermost few of the program's own functions, or else the thread.
 */
names: Array<string>,
/**
 * Of the first of those functions.
 */
file: string, line: number, sum: BlockSum, };

export type ParameterChange = { pid: number, index: number, value: number, };

export type ParameterInfo = { pid: number, index: number, name: string, control: Control, value: number, };

export type Parameters = { list: Array<ParameterInfo>,
/**
 * Why none can be changed; null if they can.
 */
lockedBecause: string | null, };

export type PoolRow = { id: number, name: string, sum: BlockSum,
/**
 * Of its live bytes.
 */
trend: TrendInfo | null, };

export type ProcessUse = {
/**
 * Its id is null for the threads whose process is not known.
 */
sum: CpuUse, traced: boolean, threads: Array<CpuUse>, };

export type SourceFile = { file: string, isAtHand: boolean, cost: CodeCost, };

export type SourceFiles = {
/**
 * The costliest 2,000, with those that are at hand first.
 */
files: Array<SourceFile>,
/**
 * How many samples the range has in all.
 */
samples: number, };

export type SourceReply = { file: string,
/**
 * How the list of files, and instructions, spell it.
 */
spelling: string,
/**
 * Null if it is `missing`.
 */
text: string | null, missing: string | null,
/**
 * Where it was read; null if it is in the trace.
 */
path: string | null,
/**
 * Whether it was written after the recording began.
 */
isNewer: boolean,
/**
 * By line.
 */
costs: Array<[number, CodeCost]>, samples: number, };

export type SourceRequest = { span: TimeSpan | null, file: string, };

export type TrendInfo = {
/**
 * Each point's place in the span, from 0 to 1, and its value.
 */
points: Array<[number, number]>, peak: number | null, };
