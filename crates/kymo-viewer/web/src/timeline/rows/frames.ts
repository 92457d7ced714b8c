import { cellSpan } from "../../api/picture";
import type { FrameSetInfo } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import { formatCount, formatDuration } from "../../format";
import { frameColour, frameTip, slowestFrame } from "../../frames/frame";
import { cellNear, forEachShown, type Projection } from "../../pictures/projection";
import { lanesOf, locator, type Row } from "../row";

const HEIGHT = 22;
const BOX = { top: 2, bottom: HEIGHT - 3 };
/** The boundaries of narrower frames would hide the zones. */
const LEAST_BOUNDED_PX = 24;

/** The frames of one set, each with its number and duration. */
export function frameRow(set: FrameSetInfo, budgetNs: number): Row {
  return {
    key: "frames",
    isFixed: true,
    locate: locator("frames", set.id, BOX),
    title: set.name,
    height: HEIGHT,
    lanes: () => [lanesOf("frames", set.id, 1)],
    draw(brush, projection, y) {
      forEachShown(projection, projection.picture.cells("frames", set.id, 0), (cell, left, right) => {
        const colour = brush.theme[frameColour(cell.value, budgetNs)];
        const opacity = colour === brush.theme.bar ? 0.3 : 0.45;
        brush.box(
          left,
          cell.count === 1 && right - left > 4 ? right - 1 : right,
          y + BOX.top,
          BOX.bottom - BOX.top,
          colour,
          opacity,
        );
        const number = `#${formatCount(cell.tag)}`;
        if (cell.count > 1 || right - left < brush.textWidth(number) + 10) return;
        const middle = y + (BOX.top + BOX.bottom) / 2;
        brush.label(number, () => formatDuration(cell.value), left, right, middle, brush.theme.text);
      });
    },
    async inspect({ projection, x }) {
      const { picture } = projection;
      const cell = cellNear(projection, picture.cells("frames", set.id, 0), x, 2);
      return (
        cell && {
          tip: await frameTip(set, picture, cell, budgetNs),
          item: { span: cellSpan(picture, cell), band: BOX },
          pick: {
            kind: "frame",
            key: set.id,
            row: 0,
            id: String(cell.tag),
            span: await slowestFrame(set.id, picture, cell),
          },
        }
      );
    },
  };
}

/** Draws a line down the timeline at each end of a frame. */
export function drawFrameBoundaries(brush: Brush, projection: Projection, set: FrameSetInfo): void {
  forEachShown(projection, projection.picture.cells("frames", set.id, 0), (cell, left, right) => {
    if (cell.count > 1 || right - left < LEAST_BOUNDED_PX) return;
    for (const x of [left, right]) brush.rule(x - 1, 0, brush.height, brush.theme.line);
  });
}
