import type { TrackInfo } from "../../api/types";
import { counted } from "../../format";
import { heightOf, placeRows } from "../layout";
import { type Band, lanesOf, type Row, type Strip } from "../row";
import { drawCrash, inspectCrash } from "./crashes";
import { collectionStrip, eventStrip } from "./events";
import { drawGaps, GAP_KINDS, inspectGap } from "./gaps";
import { lockStrip } from "./locks";
import { messageStrip } from "./messages";
import { sampleStrip } from "./samples";
import { stateStrip } from "./states";
import { COMPACT_HEIGHT } from "./stays";
import { zoneStrip } from "./zones";

const BOTTOM_PADDING = 5;
/** Async lanes with more rows of zones than this start folded. */
const MOST_OPEN_ROWS = 12;

function lowered({ top, bottom }: Band, y: number): Band {
  return { top: top + y, bottom: bottom + y };
}

/** Strips under one another, with the track's gaps and its crash across them all. */
function stacked({ id, name, detail, crashes, zoneLanes }: TrackInfo, strips: Strip[]): Row {
  const height = Math.max(heightOf(strips) + BOTTOM_PADDING, COMPACT_HEIGHT);
  return {
    key: `t${id}`,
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
      return { ...found, item: { span: found.item.span, band: lowered(found.item.band, strip.y) } };
    },
    locate(lane) {
      let y = 0;
      for (const strip of strips) {
        const band = strip.locate?.(lane);
        if (band) return lowered(band, y);
        y += strip.height;
      }
    },
    holds: ({ kind, key }) => kind === "zones" && (key === id || zoneLanes.some(({ track }) => track === key)),
  };
}

/** A thread or another track. Folded, it keeps its messages, its states and its outermost zones. */
export function trackRow(track: TrackInfo): Row {
  const { id, states, zoneLanes } = track;
  const top = [messageStrip(id), states !== null && stateStrip(states)];
  const strips = [
    ...top,
    track.hasSamples && sampleStrip(id),
    track.hasEvents && eventStrip(id),
    ...zoneLanes.map((lane) => zoneStrip(lane, states)),
    track.hasLocks && lockStrip(id),
    track.hasCollections && collectionStrip(id),
  ].filter((strip) => strip !== false);
  const row = stacked(track, strips);
  const outermost = zoneLanes.slice(0, 1).map((lane) => zoneStrip({ ...lane, depth: 1 }, states));
  const few = [...top.filter((strip) => strip !== false), ...outermost];
  if (heightOf(few) === heightOf(strips)) return row;
  const rows = zoneLanes.reduce((sum, { depth }) => sum + depth, 0);
  const subtitle = rows > 1 ? counted(rows - 1, "more row") : row.subtitle;
  return {
    ...row,
    folded: () => ({ ...stacked(track, few), subtitle }),
    startsFolded: track.isAsync && rows > MOST_OPEN_ROWS,
  };
}
