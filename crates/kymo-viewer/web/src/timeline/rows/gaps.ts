import { cellSpan } from "../../api/picture";
import type { Brush } from "../../canvas/brush";
import { formatCount, formatExact } from "../../format";
import { cellNear, forEachShown, type Projection } from "../../pictures/projection";
import type { Fact } from "../../shell/Facts";
import type { Finding, Probe } from "../row";

/** In the order of their lanes. */
export const GAP_KINDS = [
  { title: "Lost data", colour: "danger", note: "This track's events were lost before they reached the recorder." },
  { title: "Waited for the recorder", colour: "warning", note: "Nothing was lost, but open zones include the wait." },
] as const;

const LEAST_HATCHED_PX = 6;

export function drawGaps(brush: Brush, projection: Projection, track: number, y: number, height: number): void {
  GAP_KINDS.forEach((kind, lane) => {
    const colour = brush.theme[kind.colour];
    forEachShown(projection, projection.picture.cells("gaps", track, lane), (_, left, right) => {
      const hatched = right - left >= LEAST_HATCHED_PX;
      brush.box(left, right, y, height, colour, hatched ? 0.12 : 0.4);
      if (hatched) brush.hatch(left, right, y, height, colour, 0.45);
    });
  });
}

export function inspectGap({ projection, x }: Probe, track: number): Finding | undefined {
  for (const [lane, { title, note }] of GAP_KINDS.entries()) {
    const cell = cellNear(projection, projection.picture.cells("gaps", track, lane), x, 2);
    if (!cell) continue;
    const { start, end } = cellSpan(projection.picture, cell);
    const size: Fact = cell.count > 1 ? ["Gaps", formatCount(cell.count)] : ["Duration", formatExact(end - start)];
    return { tip: { title, note, facts: [size, ["Start", formatExact(start)]] } };
  }
}
