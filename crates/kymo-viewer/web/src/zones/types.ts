// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

import type { ExactTime, SiteInfo, StackLine, TimeSpan, ZoneState } from "../api/types";

/**
 * The least and the greatest time in a bucket, and how many it holds.
 */
export type BucketInfo = [number, number, number];

export type Calls = { total: number,
/**
 * The time that a sample stands for, if the trace says.
 */
periodNs: number | null,
/**
 * The costliest, and how many match the filter.
 */
rows: Array<CostInfo>, matches: number, chosen: CostInfo | null, callers: Array<CostInfo>, callees: Array<CostInfo>, };

export type CallsRequest = { scope: TreeScope, filter: string,
/**
 * Whose callers and callees to give: a label's, or else a site's, or else those of the first row.
 */
key: number | null, site: number | null, };

export type CauseInfo = { kind: "slower" | "more_calls" | "lock" | "preempted" | "blocked" | "gc" | "gpu" | "other", name: string, excessNs: number,
/**
 * The zones that were open, outermost first.
 */
path: Array<string>, sentence: Array<WordInfo>, place: TimeSpan | null, stack: Array<StackLine>, };

export type ChangeInfo = { subject: Subject, verdict: "worse" | "better" | "new" | "vanished" | "absorbed" | "same" | "tooFew", measure: "typical" | "mean" | "peak", base: LevelInfo | null, new: LevelInfo | null,
/**
 * In percent: the estimate, and the least and the greatest that the runs allow.
 */
change: [number, number, number] | null, effect: number, };

export type ChildrenInfo = { count: number, totalNs: number, longest: Relative, };

export type ComparedFlameRequest = { source: TreeSource, bottomUp: boolean, focus: Array<number>, span: TimeSpan | null, };

export type Comparison = {
/**
 * Changes come first, by their effect.
 */
rows: Array<ChangeInfo>, subjects: number,
/**
 * Whether a zone's figures are per frame, and not per call.
 */
isPerFrame: boolean, isUnlike: boolean, hasLosses: boolean, };

export type CostInfo = { label: LabelInfo, total: number, own: number, calls: number, };

export type DetailsRequest = { track: number, depth: number, span: TimeSpan, };

export type ExplainRequest = { subject: ExplainSubject,
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, };

export type ExplainSubject = { "kind": "frames", set: number, number: number | null, } | { "kind": "site", site: number, } | { "kind": "zone", id: string, };

export type Explained = {
/**
 * Why nothing can be explained.
 */
refusal: string | null, instances: number, typicalNs: number,
/**
 * How many took half as long again, where all were counted.
 */
hitches: number | null,
/**
 * Whether there may be more hitches than were explained.
 */
isCut: boolean,
/**
 * By their first cause. The group that lost the most time comes first.
 */
groups: Array<Array<ExplanationInfo>>, };

export type ExplanationInfo = {
/**
 * A frame's number or a zone's id, in decimal.
 */
id: string, span: TimeSpan, track: number | null, isHitch: boolean, headline: Array<WordInfo>, causes: Array<CauseInfo>, notes: Array<Array<WordInfo>>, };

export type FindMeasure = "duration" | "self" | "onCpu";

export type FindScope = { site: number,
/**
 * Null for the whole trace.
 */
span: TimeSpan | null,
/**
 * Part of the names of the tracks that count.
 */
thread: string, measure: FindMeasure, };

export type FlameBoxInfo = { label: number, parent: number,
/**
 * In the trace, and in its baseline.
 */
total: [number, number], own: [number, number], calls: number, };

export type FlameGraph = { labels: Array<LabelInfo>,
/**
 * The root comes first, a parent before its children, and the wider of two siblings before the other.
 */
boxes: Array<FlameBoxInfo>,
/**
 * The box that fills the width. Those before it lead to it.
 */
focus: number,
/**
 * Whether there were too many paths to keep apart.
 */
isFull: boolean, };

export type FlameRequest = { scope: TreeScope, bottomUp: boolean,
/**
 * The keys of the labels on the way to the box that fills the width.
 */
focus: Array<number>, };

export type GroupBy = "thread" | "parent" | "text" | "stack" | { "field": string };

export type GroupInfo = {
/**
 * Empty for the zones that have none.
 */
value: string, count: number, totalNs: number, maxNs: number, };

export type InstanceInfo = { id: string, track: number, thread: string, depth: number, span: TimeSpan,
/**
 * The time that is measured.
 */
ns: number, notes: string, };

export type Instances = {
/**
 * The longest first.
 */
instances: Array<InstanceInfo>,
/**
 * Whether there may be more.
 */
isCut: boolean, groups: Array<GroupInfo>,
/**
 * How many zones are in none of them.
 */
ungrouped: number, fields: Array<string>, };

export type InstancesRequest = { scope: FindScope,
/**
 * The least and the greatest time of those to list.
 */
between: [number, number] | null, grouping: GroupBy | null,
/**
 * The value of the one group to list.
 */
group: string | null, };

export type LabelInfo = { key: number, name: string, file: string, line: number, site: number | null, colour: number | null, };

export type LevelInfo = { value: number, calls: number, };

export type LinkInfo = { other: Relative, isIncoming: boolean, delayNs: number, };

export type OverlayRequest = { subject: Subject, span: TimeSpan | null, };

export type Relative = { id: string, name: string, colour: number | null, track: number, thread: string, depth: number, span: TimeSpan, };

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
rangeNs: number,
/**
 * Whether any site of the trace has a file.
 */
hasLocations: boolean, };

export type StatsRequest = {
/**
 * Null for the whole trace.
 */
span: TimeSpan | null, filter: string,
/**
 * Part of the names of the tracks that count.
 */
thread: string, gpu: boolean, sort: StatsColumn, descending: boolean, offset: number, limit: number, };

/**
 * What a row is about.
 */
export type Subject = { kind: "common" | "zone" | "frames" | "memory", name: string, file: string, line: number, };

export type TimesInfo = { site: SiteInfo, colour: number | null, count: number, totalNs: number, minNs: number, maxNs: number, stdNs: number,
/**
 * The median, p90, p99 and p99.9.
 */
percentilesNs: [number, number, number, number], buckets: Array<BucketInfo>, };

export type TreeScope = { source: TreeSource,
/**
 * Null for the whole trace.
 */
span: TimeSpan | null,
/**
 * Part of the names of the tracks that count.
 */
thread: string, };

export type TreeSource = "zones" | "gpu" | "samples" | "waits" | "waitStacks" | "allocations";

export type WordInfo = { "text": string } | { "name": string } | { "duration": number } | { "time": ExactTime };

/**
 * Its parts come without the rank, the children, the allocations and the time on a core.
 */
export type ZoneReport = { zone: Relative, site: SiteInfo, isGpu: boolean, isComplete: boolean, onCpuNs: number | null,
/**
 * How many finished zones its site has, about how many of them took longer, and their median.
 */
alike: number, longer: number, medianNs: number, isHitch: boolean,
/**
 * The nearest first.
 */
parents: Array<Relative>,
/**
 * By site, the greatest first, and how many sites there are.
 */
children: Array<ChildrenInfo>, childSites: number, links: Array<LinkInfo>, allocations: number, allocatedBytes: number, largestAllocation: number, };
