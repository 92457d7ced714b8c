import { formatIn, SECOND } from "../format";
import { floorTo } from "./span";
import { placeOf, timeAt, type View } from "./view";

const LEAST_TICK_SPACING_PX = 90;

/** The digits that all times in view share are printed once, as the base, and the ticks count from it. */
export interface Axis {
  base: bigint;
  ticks: { x: number; label: string }[];
}

/** The least of 1, 2, 5, 10, 20… that is at least `ns`. */
function roundStep(ns: number): bigint {
  for (let decade = 1n; ; decade *= 10n) {
    const step = [decade, 2n * decade, 5n * decade].find((candidate) => candidate >= ns);
    if (step) return step;
  }
}

export function axisOf(view: View, width: number): Axis {
  const step = roundStep((view.duration * LEAST_TICK_SPACING_PX) / Math.max(width, 1));
  let unit = 1n;
  while (unit * 1000n < view.duration) unit *= 1000n;
  const base = view.start - (view.start % (unit * 1000n));
  const ticks = [];
  for (let time = floorTo(view.start, step); time <= timeAt(view, 1); time += step) {
    ticks.push({ x: placeOf(view, time) * width, label: formatIn(time - base, unit < SECOND ? unit : SECOND) });
  }
  return { base, ticks };
}
