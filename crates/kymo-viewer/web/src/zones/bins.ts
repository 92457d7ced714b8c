// Turns the server's buckets, whose widths vary, into bars of one width on screen.

import type { BucketInfo } from "./types";

/** Maps times to places from 0 to 1. A time of `n` nanoseconds covers `n` to `n + 1`. */
export interface Scale {
  placeOf(ns: number): number;
  timeAt(place: number): number;
  /** Round times to label, at least `gap` apart. */
  ticks(gap: number): number[];
}

function spaced(times: number[], placeOf: (ns: number) => number, gap: number): boolean {
  return times.every((time, index) => index === 0 || placeOf(time) - placeOf(times[index - 1] ?? 0) >= gap);
}

export function scaleOf(buckets: readonly BucketInfo[], isLog: boolean): Scale {
  const [warp, unwarp] = isLog ? [Math.log1p, Math.expm1] : [Number, Number];
  const [low, high] = [Math.min(...buckets.map(([low]) => low)), Math.max(...buckets.map(([, high]) => high)) + 1];
  const margin = Math.max((warp(high) - warp(low)) * 0.02, warp(high * 1.01) - warp(high));
  const [from, to] = [Math.max(warp(low) - margin, 0), warp(high) + margin];
  const placeOf = (ns: number) => (warp(ns) - from) / (to - from);
  const timeAt = (place: number) => unwarp(from + place * (to - from));
  const inside = (times: number[]) => times.filter((time) => time >= timeAt(0) && time <= timeAt(1));
  const powers = (every: number, factors: number[]) =>
    Array.from({ length: 19 }, (_, power) => factors.map((factor) => factor * 10 ** (every * power))).flat();
  const multiples = (step: number) =>
    Array.from({ length: 40 }, (_, index) => (Math.ceil(timeAt(0) / step) + index) * step);
  // Three digits tell no finer steps apart.
  const steps = powers(1, [1, 2, 5]).filter((step) => step >= timeAt(1) / 100 && 40 * step > timeAt(1) - timeAt(0));
  const choices =
    isLog && high > 8 * low
      ? [powers(1, [1, 2, 5]), powers(1, [1, 3]), powers(1, [1]), powers(3, [1])]
      : steps.map(multiples);
  return { placeOf, timeAt, ticks: (gap) => choices.map(inside).find((times) => spaced(times, placeOf, gap)) ?? [] };
}

/** How many fall in each of `count` bins. A bucket that straddles bins is shared out in whole numbers. */
export function binsOf(buckets: readonly BucketInfo[], scale: Scale, count: number): number[] {
  const bins = new Array<number>(count).fill(0);
  for (const [low, high, held] of buckets) {
    const [from, to] = [scale.placeOf(low) * count, scale.placeOf(high + 1) * count];
    const before = (edge: number) => Math.round(held * Math.min(Math.max((edge - from) / (to - from || 1e-9), 0), 1));
    for (let bin = Math.max(Math.floor(from), 0); bin <= Math.min(to, count - 1); bin++) {
      bins[bin] = (bins[bin] ?? 0) + before(bin + 1) - before(bin);
    }
  }
  return bins;
}

/** The least and greatest time of the buckets that reach between two places, so that none that is drawn is missed. */
export function timesBetween(buckets: readonly BucketInfo[], scale: Scale, from: number, to: number): [number, number] {
  const [least, most] = [Math.floor(scale.timeAt(from)), Math.floor(scale.timeAt(to))];
  const touched = buckets.filter(([low, high]) => high >= least && low <= most);
  return [Math.min(least, touched[0]?.[0] ?? least), Math.max(most, touched.at(-1)?.[1] ?? most)];
}
