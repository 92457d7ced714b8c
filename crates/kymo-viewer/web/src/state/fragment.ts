// The part of the URL after the "#", which says what is on screen.

import { type Span, spanBetween } from "../time/span";
import type { View } from "../time/view";

export interface Place {
  view?: View;
  selection?: Span;
  frameSet?: number;
  fps?: number;
  panel?: string;
}

/** Keeps four decimals, which is a tenth of a pixel at the deepest zoom. */
function brief(ns: number): number {
  return ns < 1e5 ? Math.floor(ns * 1e4) / 1e4 : Math.round(ns);
}

export function printFragment({ view, selection, frameSet, fps, panel }: Place): string {
  const parts = {
    view: view && [view.start, brief(view.duration), brief(view.fraction)].join().replace(/,0$/, ""),
    select: selection && `${selection.start},${selection.end}`,
    frames: frameSet,
    fps,
    panel,
  };
  return Object.entries(parts)
    .flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`))
    .join("&");
}

/** Whatever cannot be understood is left out. */
export function parseFragment(fragment: string): Place {
  const parameters = new URLSearchParams(fragment);
  const match = (key: string, pattern: RegExp) => parameters.get(key)?.match(pattern)?.slice(1) ?? [];
  const [start, duration, fraction] = match("view", /^(-?\d{1,19}),(\d{1,19}(?:\.\d+)?)(?:,(0\.\d+))?$/);
  const [from, to] = match("select", /^(-?\d{1,19}),(-?\d{1,19})$/);
  const [frameSet] = match("frames", /^(\d+)$/);
  const [fps] = match("fps", /^([1-9]\d{0,5})$/);
  return {
    view: start ? { start: BigInt(start), fraction: Number(fraction ?? 0), duration: Number(duration) } : undefined,
    selection: from && to ? spanBetween(BigInt(from), BigInt(to)) : undefined,
    frameSet: frameSet ? Number(frameSet) : undefined,
    fps: fps ? Number(fps) : undefined,
    panel: match("panel", /^(\w+)$/)[0],
  };
}
