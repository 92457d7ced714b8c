// What the scheduler did with a thread. The states differ in height as well as in colour.

import type { Cell } from "../../api/picture";
import { forEachShown, type Projection } from "../../pictures/projection";
import { lanesOf, locator, type Strip } from "../row";
import { inspectItem } from "./items";

const [RUNNING, RUNNABLE, BLOCKED] = [0, 1, 2];
const BAND = { top: 0, bottom: 6 };
/** The tag of a blocked thread that a signal cannot wake, which mostly means that it waits for a disk. */
const UNINTERRUPTIBLE = 2;
const LEAST_SHADED_PX = 1.5;

/** A run may be mostly gaps. This is the most of it that its items can fill. */
function density({ start, end, count, value }: Cell): number {
  return count === 1 ? 1 : 0.8 * Math.min((count * value) / (end - start + 1), 1);
}

export function stateStrip(thread: number): Strip {
  return {
    height: BAND.bottom + 2,
    lanes: () => [lanesOf("states", thread, 3)],
    draw(brush, projection, y) {
      const { running, wait, quiet, danger } = brush.theme;
      const paint = (row: number, inset: number, colourOf: (cell: Cell) => string) =>
        forEachShown(projection, projection.picture.cells("states", thread, row), (cell, left, right) => {
          const opacity = Math.max(density(cell) * Math.min(right - left, 1), row === RUNNING ? 0.25 : 0);
          brush.box(left, right, y + inset, BAND.bottom - 2 * inset, colourOf(cell), opacity);
        });
      paint(BLOCKED, 2, ({ tag }) => (tag === UNINTERRUPTIBLE ? danger : quiet));
      paint(RUNNABLE, 1, () => wait);
      paint(RUNNING, 0, () => running);
    },
    async inspect(probe) {
      for (const reach of [0, 2]) {
        for (const row of [RUNNABLE, RUNNING, BLOCKED]) {
          const found = await inspectItem(probe, { kind: "states", key: thread, row, noun: "period", reach }, BAND);
          if (found) return found;
        }
      }
    },
    locate: locator("states", thread, BAND),
  };
}

/** The stretches in which a thread was certainly not on a CPU, as pixels, from left to right. */
export function offCpu(projection: Projection, thread: number): [left: number, right: number][] {
  const stretches: [number, number][] = [];
  for (const row of [RUNNABLE, BLOCKED]) {
    forEachShown(projection, projection.picture.cells("states", thread, row), ({ count }, left, right) => {
      if (count === 1 && right - left >= LEAST_SHADED_PX) stretches.push([left, right]);
    });
  }
  return stretches.sort(([a], [b]) => a - b);
}
