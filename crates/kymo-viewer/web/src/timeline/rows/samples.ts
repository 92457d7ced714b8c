import type { CounterInfo } from "../../api/types";
import { forEachShown } from "../../pictures/projection";
import { lanesOf, locator, type Row, type Strip } from "../row";
import { inspectItem } from "./items";
import { COMPACT_HEIGHT } from "./stays";

const TICK_HEIGHT = 6;
/** Of a thread's samples: those taken by the timer, and those taken as it blocked. */
const LANE_COLOURS = ["muted", "accent"] as const;

function tickStrip(kind: "samples" | "hardwareSamples", key: number, lanes: number, top: number): Strip {
  const band = { top, bottom: top + TICK_HEIGHT };
  const colours = LANE_COLOURS.slice(0, lanes);
  return {
    height: band.bottom + 2,
    lanes: () => [lanesOf(kind, key, lanes)],
    draw(brush, projection, y) {
      colours.forEach((colour, row) => {
        forEachShown(projection, projection.picture.cells(kind, key, row), (_, left, right) =>
          brush.box(left, right, y + top, TICK_HEIGHT, brush.theme[colour], 0.7),
        );
      });
    },
    async inspect(probe) {
      // The last lane is drawn on top.
      for (let row = lanes - 1; row >= 0; row--) {
        const found = await inspectItem(probe, { kind, key, row, noun: "sample" }, band);
        if (found) return found;
      }
    },
    locate: locator(kind, key, band),
  };
}

/** A tick for each of a track's samples. */
export function sampleStrip(track: number): Strip {
  return tickStrip("samples", track, LANE_COLOURS.length, 0);
}

/** A tick for each sample of a hardware counter. */
export function counterRow({ id, name }: CounterInfo): Row {
  const ticks = tickStrip("hardwareSamples", id, 1, (COMPACT_HEIGHT - TICK_HEIGHT - 1) / 2);
  return { ...ticks, key: `h${id}`, title: name, subtitle: "counter", height: COMPACT_HEIGHT };
}
