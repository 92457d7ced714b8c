// A view is the stretch of time on screen. A place in it is a share of its width, from 0 at the left to 1 at the right.

import { durationOf, type Span } from "./span";

export interface View {
  /** The left edge is at `start + fraction`, which stays exact however far it is from the origin. */
  start: bigint;
  /** At least 0, and less than 1. */
  fraction: number;
  /** Nanoseconds from edge to edge. */
  duration: number;
}

const SHORTEST_NS = 1;
/** The share of a trace's length that can be seen beyond each of its ends. */
const TRACE_MARGIN = 0.01;

export function shifted(view: View, ns: number): View {
  const sum = view.fraction + ns;
  const whole = Math.floor(sum);
  return { start: view.start + BigInt(whole), fraction: sum - whole, duration: view.duration };
}

/** The view of all of `span`, with `margin` times its length to spare on each side. */
export function fitted(span: Span, margin = TRACE_MARGIN): View {
  const spare = Math.max(durationOf(span) * margin, 1);
  return shifted({ start: span.start, fraction: 0, duration: durationOf(span) + 2 * spare }, -spare);
}

/** Scales the view's duration by `factor`, up to `longest`, and keeps the time at `place` where it is. */
export function zoomed(view: View, factor: number, place: number, longest: number): View {
  const duration = Math.max(SHORTEST_NS, Math.min(view.duration * factor, longest));
  return shifted({ ...view, duration }, (view.duration - duration) * place);
}

/** The nearest view that shows no more than the trace and its margins. */
export function confined(view: View, trace: Span): View {
  const whole = fitted(trace);
  const duration = Math.max(view.duration, SHORTEST_NS);
  if (duration >= whole.duration) return whole;
  // Each limit is measured from its own end of the trace, since their distance may be too long for a double.
  const spare = nsInto(whole, trace.start);
  const at = (time: bigint, ns: number) => shifted({ start: time, fraction: 0, duration }, ns);
  if (nsInto(view, trace.start) > spare) return at(trace.start, -spare);
  if (nsInto(view, trace.end) + spare < duration) return at(trace.end, spare - duration);
  return { ...view, duration };
}

/** Nanoseconds from the view's left edge to `time`. */
export function nsInto(view: View, time: bigint): number {
  return Number(time - view.start) - view.fraction;
}

export function placeOf(view: View, time: bigint): number {
  return nsInto(view, time) / view.duration;
}

/** The nanosecond nearest to `place`. */
export function timeAt(view: View, place: number): bigint {
  return view.start + BigInt(Math.round(view.fraction + place * view.duration));
}
