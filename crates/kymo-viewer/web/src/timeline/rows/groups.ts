// Rows that head others, and fold them away.

import type { Cell } from "../../api/picture";
import type { CpuInfo } from "../../api/types";
import { counted, formatDuration } from "../../format";
import { cellNear, forEachShown } from "../../pictures/projection";
import { lanesOf, type Row } from "../row";
import { drawGaps } from "./gaps";
import { COMPACT_HEIGHT, cpuRow } from "./stays";

const USAGE_HEIGHT = 29;
/** The rows of more CPUs than this would push the threads off the screen. */
const MOST_OPEN_CPUS = 4;
const [ALL, TRACED] = [0, 1];

export function groupRow(key: string, title: string, subtitle: string, children: Row[]): Row {
  return {
    key,
    title,
    subtitle,
    children,
    height: COMPACT_HEIGHT,
    lanes: () => [],
    draw: (brush, { left, right }, y) => brush.box(left, right, y, COMPACT_HEIGHT, brush.theme.raised),
    inspect: async () => undefined,
  };
}

/** How many CPUs were busy, on average. */
function busy({ value, start, end }: Cell): number {
  return value / (end - start);
}

/** The machine's CPU usage, over a row for each CPU. What the traced processes used is in colour. */
export function cpusRow(cpus: readonly CpuInfo[]): Row {
  const gaps = cpus.flatMap(({ gaps }) => gaps ?? []);
  return {
    ...groupRow("cpus", "CPU usage", counted(cpus.length, "CPU"), cpus.map(cpuRow)),
    height: USAGE_HEIGHT,
    startsFolded: cpus.length > MOST_OPEN_CPUS,
    lanes: () => [lanesOf("usage", 0, 2), ...gaps.map((track) => lanesOf("gaps", track, 1))],
    draw(brush, projection, y) {
      for (const [row, colour] of [
        [ALL, brush.theme.quiet],
        [TRACED, brush.theme.running],
      ] as const) {
        forEachShown(projection, projection.picture.cells("usage", 0, row), (cell, left, right) => {
          const height = Math.min(busy(cell) / cpus.length, 1) * (USAGE_HEIGHT - 4);
          brush.box(left, right, y + USAGE_HEIGHT - 1 - height, height, colour);
        });
      }
      for (const track of gaps) drawGaps(brush, projection, track, y, USAGE_HEIGHT - 1);
    },
    async inspect({ projection, x }) {
      const [all, traced] = [ALL, TRACED].map((row) =>
        cellNear(projection, projection.picture.cells("usage", 0, row), x, 0),
      );
      if (!all || !traced) return;
      const print = (cell: Cell) => `${busy(cell).toFixed(2)} CPUs (${Math.round((100 * busy(cell)) / cpus.length)}%)`;
      const note = all.count > 1 ? "Estimated from a part of the stays. Zoom in for exact figures." : undefined;
      const subtitles = [`mean over ${formatDuration(all.end - all.start)}`];
      return {
        tip: {
          title: "CPU usage",
          subtitles,
          facts: [
            ["Traced processes", print(traced)],
            ["All that was recorded", print(all)],
          ],
          note,
        },
      };
    },
  };
}
