import { api } from "../../api/client";
import { type Cell, cellSpan, type Picture } from "../../api/picture";
import type { ZoneInfo, ZoneState } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import { type Ink, inkOf } from "../../canvas/ink";
import type { Theme } from "../../canvas/theme";
import { counted, formatDuration, formatExact, formatLocation } from "../../format";
import { cellNear, forEachShown, type Projection } from "../../pictures/projection";
import type { Tip } from "../../shell/Tooltip";
import { durationOf, parseSpan, printSpan, type Span } from "../../time/span";
import type { Finding, Probe } from "../row";
import { joinedRuns } from "./runs";

export const ZONE_HEIGHT = 17;
const BOX_HEIGHT = ZONE_HEIGHT - 1;
/** A merged run is thinner and paler than a zone. */
const RUN_INSET = 3;
const RUN_OPACITY = 0.85;
const REACH_PX = 2;

const CAVEATS: Record<ZoneState, string | undefined> = {
  complete: undefined,
  unfinished: "Unfinished: its end has not been seen, so it lasted at least this long.",
  partial: "Partial: its begin was lost, so it lasted at least this long.",
};

const inkCache = new WeakMap<Picture, { theme: Theme; inks: Ink[] }>();

function inksOf(picture: Picture, theme: Theme): Ink[] {
  const cached = inkCache.get(picture);
  if (cached?.theme === theme) return cached.inks;
  const inks = picture.looks.map((look) => inkOf(look.name, look.colour, theme));
  inkCache.set(picture, { theme, inks });
  return inks;
}

export function drawZones(brush: Brush, projection: Projection, track: number, depth: number, y: number): void {
  const { picture } = projection;
  const inks = inksOf(picture, brush.theme);
  const column = (durationOf(picture.span) + 1) / picture.request.columns;
  forEachShown(projection, joinedRuns(picture.cells("zones", track, depth), column), (cell, left, right) => {
    const [look, ink] = [picture.looks[cell.tag], inks[cell.tag]];
    if (!look || !ink) return;
    if (cell.count > 1) {
      brush.box(left, right, y + RUN_INSET, BOX_HEIGHT - 2 * RUN_INSET, ink.fill, RUN_OPACITY);
      return;
    }
    // A pixel of background parts a zone from the next.
    brush.box(left, right - left > 3 ? right - 1 : right, y, BOX_HEIGHT, ink.fill);
    const complete = look.state === "complete";
    if (!complete) brush.hatch(left, right, y, BOX_HEIGHT, brush.theme.surface, 0.45);
    const note = () => (complete ? formatDuration(cell.value) : look.state);
    brush.label(look.label ?? look.name, note, left, right, y + BOX_HEIGHT / 2, ink.text);
  });
}

function zoneTip(zone: ZoneInfo): Tip {
  const { start, end } = parseSpan(zone.span);
  return {
    title: zone.label ?? zone.name,
    subtitles: [
      zone.label === null ? "" : zone.name,
      zone.function === zone.name ? "" : zone.function,
      formatLocation(zone),
    ],
    facts: [
      ["Duration", formatExact(end - start)],
      ["Self time", formatExact(BigInt(zone.selfNs))],
      ["Start", formatExact(start)],
      ...zone.fields,
    ],
    text: zone.text ?? undefined,
  };
}

/** The details of the zone that a cell stands for, unless a longer neighbour that touches the cell hides it. */
async function zoneOf(cell: Cell, { start, end }: Span, track: number, depth: number): Promise<ZoneInfo | undefined> {
  const inset = end - start > 1n ? 1n : 0n;
  const zone = await api.zone({ track, depth, span: printSpan({ start: start + inset, end: end - inset }) });
  if (!zone) return;
  const found = parseSpan(zone.span);
  return (cell.count === 1 ? found.start === start : durationOf(found) <= cell.value) ? zone : undefined;
}

export async function inspectZone(probe: Probe, track: number, depth: number, y: number): Promise<Finding | undefined> {
  const { picture } = probe.projection;
  const cell = cellNear(probe.projection, picture.cells("zones", track, depth), probe.x, REACH_PX);
  const look = cell && picture.looks[cell.tag];
  if (!cell || !look) return;
  const span = cellSpan(picture, cell);
  const zone = await zoneOf(cell, span, track, depth);
  const sketch: Tip = { title: look.label ?? look.name, facts: [["Duration", formatExact(BigInt(cell.value))]] };
  const run = cell.count > 1 ? `The longest in a run of ${counted(cell.count, "zone")}.` : undefined;
  return {
    tip: { ...(zone ? zoneTip(zone) : sketch), note: CAVEATS[look.state] ?? run },
    item: { span: zone ? parseSpan(zone.span) : span, band: { top: y, bottom: y + BOX_HEIGHT } },
  };
}
