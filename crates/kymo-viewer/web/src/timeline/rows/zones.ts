import type { ZoneLane } from "../../api/types";
import { inkOf } from "../../canvas/ink";
import { lanesOf, type Strip } from "../row";
import { boxPainter } from "./boxes";
import { inspectItem } from "./items";
import { offCpu } from "./states";

const ZONE_HEIGHT = 17;
const BOX_HEIGHT = ZONE_HEIGHT - 1;
/** Depths are fetched in groups, so that scrolling through a very deep track seldom needs a new picture. */
const DEPTH_GROUP = 32;

const paint = boxPainter(BOX_HEIGHT, (look, theme) => inkOf(look.name, look.colour, theme));

const depthAt = (y: number) => Math.floor(y / ZONE_HEIGHT);
const groupAt = (y: number) => Math.floor(depthAt(y) / DEPTH_GROUP) * DEPTH_GROUP;

/** The nested zones of a track, or of one of its extra lanes. They are paler while `thread` is off its CPU. */
export function zoneStrip({ track, depth }: ZoneLane, thread: number | null): Strip {
  return {
    height: depth * ZONE_HEIGHT,
    lanes: (band) => [
      {
        kind: "zones",
        key: track,
        firstRow: groupAt(band.top),
        lastRow: Math.min(groupAt(band.bottom) + DEPTH_GROUP, depth) - 1,
      },
      ...(thread === null ? [] : [lanesOf("states", thread, 3)]),
    ],
    draw(brush, projection, y, band) {
      const shades = thread === null ? [] : offCpu(projection, thread);
      for (let level = depthAt(band.top); level <= Math.min(depthAt(band.bottom), depth - 1); level++) {
        paint(brush, projection, projection.picture.cells("zones", track, level), y + level * ZONE_HEIGHT, shades);
      }
    },
    inspect(probe) {
      const row = depthAt(probe.y);
      const top = row * ZONE_HEIGHT;
      return inspectItem(probe, { kind: "zones", key: track, row, noun: "zone" }, { top, bottom: top + BOX_HEIGHT });
    },
    locate: ({ kind, key, row }) =>
      kind === "zones" && key === track && row < depth
        ? { top: row * ZONE_HEIGHT, bottom: row * ZONE_HEIGHT + BOX_HEIGHT }
        : undefined,
  };
}
