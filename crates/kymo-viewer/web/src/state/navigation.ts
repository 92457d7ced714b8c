// Where the user is in the trace, and every way of moving.

import { batch, computed, effect, signal } from "@preact/signals";
import { advance, viewBehind } from "../time/follow";
import type { Span } from "../time/span";
import { confined, fitted, placeOf, shifted, type View, zoomed } from "../time/view";
import { everyFrame } from "./animation";
import type { LanePlace } from "./item";
import { live, traceSpan } from "./trace";

/** A shorter view would scroll past faster than it can be read, or fetched. */
const SHORTEST_FOLLOWED_NS = 250e6;
const DEFAULT_FOLLOWED_NS = 2e9;
/** The share of a span's length that is shown on each side of it when going there. */
const CONTEXT = 0.1;

/** The least share of the view that can be made out. */
const LEAST_SEEN = 0.004;

/** How much is shown on each side of an instant when going there. */
const AROUND_NS = 500_000n;

/** The view that the user chose. With none, a live trace is followed and a finished one is shown whole. */
export const chosenView = signal<View>();
export const selection = signal<Span>();
/** The lane that the timeline was last asked to scroll to. */
export const sought = signal<LanePlace>();

const playhead = signal(0n);
const followedDuration = signal(DEFAULT_FOLLOWED_NS);

export const following = computed(() => live.value && !chosenView.value);

export const view = computed(() => {
  if (chosenView.value) return confined(chosenView.value, traceSpan.value);
  return live.value ? viewBehind(playhead.value, followedDuration.value, traceSpan.value) : fitted(traceSpan.value);
});

function choose(next: View): void {
  chosenView.value = confined(next, traceSpan.value);
}

/** Moves later in time by a share of the view. */
export function pan(share: number): void {
  choose(shifted(view.value, share * view.value.duration));
}

/** Scales the view's duration around a place in it. */
export function zoom(factor: number, place: number): void {
  const longest = Math.max(fitted(traceSpan.value).duration, following.value ? DEFAULT_FOLLOWED_NS : 0);
  const next = zoomed(view.value, factor, place, longest);
  if (following.value && next.duration >= SHORTEST_FOLLOWED_NS) followedDuration.value = next.duration;
  else choose(next);
}

export function goTo(span: Span, margin = CONTEXT): void {
  choose(fitted(span, margin));
}

/** Goes to a span or an instant, with its track in sight. */
export function lookAt(span: Span, track?: number, depth = 0): void {
  batch(() => {
    goTo(span.start < span.end ? span : { start: span.start - AROUND_NS, end: span.end + AROUND_NS });
    sought.value = track === undefined ? undefined : { kind: "zones", key: track, row: depth };
  });
}

/** Brings a span into view, and keeps the zoom if the span can be made out at it. */
export function nudgeTo(span: Span): void {
  const [from, to] = [placeOf(view.value, span.start), placeOf(view.value, span.end)];
  const isInstant = span.start === span.end;
  if (to - from > 1 || (to - from < LEAST_SEEN && !isInstant)) lookAt(span);
  else pan(from < 0 || to > 1 ? (from + to - 1) / 2 : 0);
}

/** Goes to a span or an instant, and selects it. */
export function reveal(span: Span, track?: number, depth = 0): void {
  batch(() => {
    lookAt(span, track, depth);
    selection.value = span;
  });
}

export function toggleFollowing(): void {
  chosenView.value = following.value ? view.value : undefined;
}

/** Moves the playhead for as long as a live trace is followed. */
export function followLiveTrace(): void {
  const end = computed(() => traceSpan.value.end);
  let grewAt = 0;
  end.subscribe(() => {
    grewAt = performance.now();
  });
  effect(() => {
    if (!following.value) return;
    return everyFrame((elapsedMs) => {
      playhead.value = advance(playhead.value, end.value, performance.now() - grewAt, elapsedMs);
    });
  });
}
