import type { TrackInfo } from "../../api/types";
import { heightOf, placeRows } from "../layout";
import { lanesOf, type Row } from "../row";
import { drawCrash, inspectCrash } from "./crashes";
import { drawGaps, GAP_KINDS, inspectGap } from "./gaps";
import { lockStrip } from "./locks";
import { messageStrip } from "./messages";
import { sampleStrip } from "./samples";
import { ZONE_HEIGHT, zoneStrip } from "./zones";

const LEAST_HEIGHT = 32;
const BOTTOM_PADDING = 5;

/** A thread or another track: its messages, samples, zones and locks, with its gaps and its crash across them all. */
export function trackRow({ id, name, detail, zoneLanes, hasLocks, hasSamples, crashes }: TrackInfo): Row {
  const marks = [messageStrip(id), ...(hasSamples ? [sampleStrip(id)] : [])];
  const zones = zoneLanes.map(zoneStrip);
  const strips = [...marks, ...zones, ...(hasLocks ? [lockStrip(id)] : [])];
  const height = Math.max(heightOf(strips) + BOTTOM_PADDING, LEAST_HEIGHT);
  return {
    key: `track ${id}`,
    title: name,
    subtitle: detail === name ? undefined : detail,
    height,
    lanes: (band) => [
      lanesOf("gaps", id, GAP_KINDS.length),
      ...placeRows(strips, 0, band).flatMap((strip) => strip.row.lanes(strip.band)),
    ],
    draw(brush, projection, y, band) {
      for (const strip of placeRows(strips, 0, band)) strip.row.draw(brush, projection, y + strip.y, strip.band);
      drawGaps(brush, projection, id, y + band.top, band.bottom - band.top);
      for (const crash of crashes) drawCrash(brush, projection, crash, y, height);
    },
    async inspect(probe) {
      const [strip] = placeRows(strips, 0, { top: probe.y, bottom: probe.y + 1 });
      const found = inspectCrash(probe, crashes) ?? (await strip?.row.inspect({ ...probe, y: probe.y - strip.y }));
      if (!strip || !found?.item) return found ?? inspectGap(probe, id);
      const { span, band } = found.item;
      return { ...found, item: { span, band: { top: strip.y + band.top, bottom: strip.y + band.bottom } } };
    },
    topOf(track, depth) {
      const lane = zoneLanes.findIndex((lane) => lane.track === track);
      if (lane >= 0) return heightOf([...marks, ...zones.slice(0, lane)]) + depth * ZONE_HEIGHT;
      return track === id ? 0 : undefined;
    },
  };
}
