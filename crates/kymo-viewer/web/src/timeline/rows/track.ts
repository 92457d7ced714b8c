import type { TrackInfo } from "../../api/types";
import { lanesOf, type Row } from "../row";
import { drawGaps, GAP_KINDS, inspectGap } from "./gaps";
import { drawMessages, inspectMessages, MESSAGES_HEIGHT } from "./messages";
import { drawZones, inspectZone, ZONE_HEIGHT } from "./zones";

const BOTTOM_PADDING = 5;
/** Depths are fetched in groups, so that scrolling through a very deep track seldom needs a new picture. */
const DEPTH_GROUP = 32;

function depthAt(y: number): number {
  return Math.max(Math.floor((y - MESSAGES_HEIGHT) / ZONE_HEIGHT), 0);
}

function topOf(depth: number): number {
  return MESSAGES_HEIGHT + depth * ZONE_HEIGHT;
}

/** A thread or another track: a strip of message marks over nested zones, with its gaps across both. */
export function trackRow({ id, name, detail, depth }: TrackInfo): Row {
  const groupAt = (y: number) => Math.floor(depthAt(y) / DEPTH_GROUP) * DEPTH_GROUP;
  return {
    key: `track ${id}`,
    title: name,
    subtitle: detail === name ? undefined : detail,
    height: topOf(Math.max(depth, 1)) + BOTTOM_PADDING,
    lanes: (band) => [
      { kind: "zones", key: id, firstRow: groupAt(band.top), lastRow: groupAt(band.bottom) + DEPTH_GROUP - 1 },
      lanesOf("messages", id, 1),
      lanesOf("gaps", id, GAP_KINDS.length),
    ],
    draw(brush, projection, y, band) {
      for (let level = depthAt(band.top); level <= depthAt(band.bottom); level++) {
        drawZones(brush, projection, id, level, y + topOf(level));
      }
      drawGaps(brush, projection, id, y + band.top, band.bottom - band.top);
      drawMessages(brush, projection, id, y);
    },
    async inspect(probe) {
      const level = depthAt(probe.y);
      const gap = inspectGap(probe, id);
      const found = await (probe.y < MESSAGES_HEIGHT
        ? inspectMessages(probe, id)
        : inspectZone(probe, id, level, topOf(level)));
      return found ?? gap;
    },
  };
}
