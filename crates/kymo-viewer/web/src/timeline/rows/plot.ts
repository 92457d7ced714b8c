import { cellSpan } from "../../api/picture";
import type { PlotInfo } from "../../api/types";
import { cssColour } from "../../canvas/ink";
import { formatCount, formatExact, formatValue } from "../../format";
import { cellNear, forEachShown, type Projection } from "../../pictures/projection";
import type { Fact } from "../../shell/Facts";
import { lanesOf, type Row } from "../row";
import { curveOf, levelOf } from "./curve";

const HEIGHT = 46;
const PADDING = 7;
const [GREATEST, LEAST] = [0, 1];
/** Points are marked when they are, on average, at least this far apart. */
const DOT_SPACING_PX = 12;

/** A series of numbers. Where points are merged, a band spans their least and greatest values. */
export function plotRow(plot: PlotInfo): Row {
  const print = (value: number) => formatValue(value, plot.unit);
  const yOf = (value: number) => HEIGHT - PADDING - levelOf(value, plot.min, plot.max) * (HEIGHT - 2 * PADDING);
  const cellsOf = (projection: Projection, lane: number) => projection.picture.cells("plots", plot.id, lane);
  return {
    key: `p${plot.id}`,
    title: plot.name,
    scale: [print(plot.max), print(plot.min)],
    height: HEIGHT,
    lanes: () => [lanesOf("plots", plot.id, 2)],
    draw(brush, projection, y) {
      const colour = plot.colour === null ? brush.theme.accent : cssColour(plot.colour);
      const pointsOf = (lane: number) =>
        curveOf(cellsOf(projection, lane), plot.stepped, projection).map(
          ({ x, value }) => [x, y + yOf(value)] as const,
        );
      const through = (points: (readonly [number, number])[]) => {
        const path = new Path2D();
        for (const point of points) path.lineTo(...point);
        return path;
      };
      const highs = pointsOf(GREATEST);
      const [first, last] = [highs[0], highs.at(-1)];
      if (!first || !last) return;
      if (!plot.hollow) brush.fill(through([[first[0], y + HEIGHT], ...highs, [last[0], y + HEIGHT]]), colour, 0.13);
      const cells = cellsOf(projection, GREATEST);
      if (cells.some((cell) => cell.count > 1)) {
        brush.fill(through([...highs, ...pointsOf(LEAST).reverse()]), colour, 0.4);
      }
      // Points that all share a pixel make no line and no band.
      if (last[0] - first[0] < 1) brush.stroke(through([...highs, ...pointsOf(LEAST)]), colour);
      brush.stroke(through(highs), colour);
      if (highs.length * DOT_SPACING_PX > brush.width) return;
      forEachShown(projection, cells, (cell, x) => {
        if (cell.count === 1) brush.box(x - 1.5, x + 1.5, y + yOf(cell.value) - 1.5, 3, colour);
      });
    },
    async inspect({ projection, x }) {
      const cells = cellsOf(projection, GREATEST);
      const held = plot.stepped ? cells.findLast((cell) => projection.x(cell.start) <= x) : undefined;
      const high = held ?? cellNear(projection, cells, x, Number.POSITIVE_INFINITY);
      if (!high) return;
      const low = cellsOf(projection, LEAST)[cells.indexOf(high)] ?? high;
      const values: Fact[] =
        high.count === 1
          ? [["Value", print(high.value)]]
          : [
              ["Greatest", print(high.value)],
              ["Least", print(low.value)],
              ["Points", formatCount(high.count)],
            ];
      const span = cellSpan(projection.picture, high);
      return {
        tip: { title: plot.name, facts: [...values, ["Time", formatExact(span.start)]] },
        item: { span, band: { top: 0, bottom: HEIGHT } },
      };
    },
  };
}
