import type { CpuInfo } from "../../api/types";
import { inkOf } from "../../canvas/ink";
import { lanesOf, locator, type Row } from "../row";
import { boxPainter } from "./boxes";
import { drawGaps, GAP_KINDS, inspectGap } from "./gaps";
import { inspectItem } from "./items";

/** The height of a row of which there may be a hundred. */
export const COMPACT_HEIGHT = 21;
const BOX = { top: 2, bottom: COMPACT_HEIGHT - 3 };

const paint = boxPainter(BOX.bottom - BOX.top, (look, theme) =>
  look.foreign ? { fill: theme.quiet, text: theme.text } : inkOf(look.name, null, theme),
);

/** The threads that ran on one logical CPU. Only those of a traced process are in colour. */
export function cpuRow({ cpu, place, gaps }: CpuInfo): Row {
  return {
    key: `c${cpu}`,
    title: `CPU ${cpu}`,
    subtitle: place ?? undefined,
    height: COMPACT_HEIGHT,
    lanes: () => [lanesOf("stays", cpu, 1), ...(gaps === null ? [] : [lanesOf("gaps", gaps, GAP_KINDS.length)])],
    draw(brush, projection, y) {
      paint(brush, projection, projection.picture.cells("stays", cpu, 0), y + BOX.top);
      if (gaps !== null) drawGaps(brush, projection, gaps, y, COMPACT_HEIGHT - 1);
    },
    async inspect(probe) {
      const stay = await inspectItem(probe, { kind: "stays", key: cpu, row: 0, noun: "stay" }, BOX);
      return stay ?? (gaps === null ? undefined : inspectGap(probe, gaps));
    },
    locate: locator("stays", cpu, BOX),
  };
}
