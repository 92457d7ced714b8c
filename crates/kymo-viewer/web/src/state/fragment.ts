// The part of the URL after the "#", which says what is on screen.

import { type Span, spanBetween } from "../time/span";
import type { View } from "../time/view";
import { ITEM_KINDS, type Picked } from "./item";

export interface Place {
  view?: View;
  selection?: Span;
  frameSet?: number;
  fps?: number;
  panel?: string;
  item?: Picked;
  /** All the other keys. */
  options?: Readonly<Record<string, string>>;
}

const OWN_KEYS = ["view", "select", "frames", "fps", "panel", "item"];

/** Keeps four decimals, which is a tenth of a pixel at the deepest zoom. */
function brief(ns: number): number {
  return ns < 1e5 ? Math.floor(ns * 1e4) / 1e4 : Math.round(ns);
}

export function printFragment({ view, selection, frameSet, fps, panel, item, options }: Place): string {
  const parts = {
    view: view && [view.start, brief(view.duration), brief(view.fraction)].join().replace(/,0$/, ""),
    select: selection && `${selection.start},${selection.end}`,
    frames: frameSet,
    fps,
    panel,
    item: item && [item.kind, item.key, item.row, item.span.start, item.span.end, item.id].join().replace(/,$/, ""),
  };
  const others = Object.entries(options ?? {}).map(([key, value]) => [key, encodeURIComponent(value.toWellFormed())]);
  return [...Object.entries(parts), ...others]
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
  const [named, key, row, begin, end, id] = match(
    "item",
    /^(\w+),(\d{1,10}),(\d{1,9}),(-?\d{1,19}),(-?\d{1,19})(?:,(\d+))?$/,
  );
  const kind = ITEM_KINDS.find((kind) => kind === named);
  const others = [...parameters].filter(([key]) => /^[\w.-]+$/.test(key) && !OWN_KEYS.includes(key));
  return {
    item:
      kind && begin && end
        ? { kind, key: Number(key), row: Number(row), span: spanBetween(BigInt(begin), BigInt(end)), id }
        : undefined,
    options: others.length > 0 ? Object.fromEntries(others) : undefined,
    view: start ? { start: BigInt(start), fraction: Number(fraction ?? 0), duration: Number(duration) } : undefined,
    selection: from && to ? spanBetween(BigInt(from), BigInt(to)) : undefined,
    frameSet: frameSet ? Number(frameSet) : undefined,
    fps: fps ? Number(fps) : undefined,
    panel: match("panel", /^(\w+)$/)[0],
  };
}
