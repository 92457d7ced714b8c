import type { TimeSpan } from "../api/types";

/** Nanoseconds from the trace's origin, both ends included. Times pass 2^53, so they are never doubles. */
export interface Span {
  start: bigint;
  end: bigint;
}

export function parseSpan(span: TimeSpan): Span {
  return { start: BigInt(span.start), end: BigInt(span.end) };
}

export function printSpan(span: Span): TimeSpan {
  return { start: String(span.start), end: String(span.end) };
}

/** The span between two times, in whichever order they come. */
export function spanBetween(a: bigint, b: bigint): Span {
  return a <= b ? { start: a, end: b } : { start: b, end: a };
}

export function durationOf(span: Span): number {
  return Number(span.end - span.start);
}

/** The greatest multiple of `step` that is at most `time`. */
export function floorTo(time: bigint, step: bigint): bigint {
  return time - (((time % step) + step) % step);
}
