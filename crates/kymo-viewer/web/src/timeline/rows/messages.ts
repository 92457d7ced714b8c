import { api } from "../../api/client";
import { cellSpan } from "../../api/picture";
import type { Look } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import { cssColour } from "../../canvas/ink";
import type { Theme } from "../../canvas/theme";
import { counted, formatCount, formatExact } from "../../format";
import { cellNear, forEachShown, type Projection } from "../../pictures/projection";
import { printSpan } from "../../time/span";
import { type Finding, lanesOf, locator, type Probe, type Strip } from "../row";
import { messageTip } from "./items";

const MESSAGES_HEIGHT = 10;
const MARK_HALF_WIDTH = 3.5;
const MOST_LISTED = 8;

function colourOf(look: Look | undefined, theme: Theme): string {
  if (look?.name === "error" || look?.name === "fatal") return theme.danger;
  if (look?.name === "warning") return theme.warning;
  return typeof look?.colour === "number" ? cssColour(look.colour) : theme.muted;
}

/** A message is a triangle that points at its time; a run of them is the same shape, stretched. */
function drawMessages(brush: Brush, projection: Projection, track: number, y: number): void {
  const { picture } = projection;
  const marks = new Map<string, Path2D>();
  const addMark = (tag: number, left: number, right: number) => {
    const colour = colourOf(picture.looks[tag], brush.theme);
    const path = marks.get(colour) ?? new Path2D();
    marks.set(colour, path);
    path.moveTo(left - MARK_HALF_WIDTH, y + 3);
    path.lineTo(right + MARK_HALF_WIDTH, y + 3);
    path.lineTo(right, y + MESSAGES_HEIGHT - 1);
    path.lineTo(left, y + MESSAGES_HEIGHT - 1);
  };
  forEachShown(
    projection,
    picture.cells("messages", track, 0),
    (cell, left, right) => addMark(cell.tag, Math.max(left, -brush.width), Math.min(right, 2 * brush.width)),
    MARK_HALF_WIDTH,
  );
  // The gravest come last, so that they stay on top.
  const gravity = (colour: string) => [brush.theme.warning, brush.theme.danger].indexOf(colour);
  for (const [colour, path] of [...marks].sort(([a], [b]) => gravity(a) - gravity(b))) brush.fill(path, colour);
}

async function inspectMessages({ projection, x }: Probe, track: number): Promise<Finding | undefined> {
  const cell = cellNear(projection, projection.picture.cells("messages", track, 0), x, MARK_HALF_WIDTH + 1);
  if (!cell) return;
  const span = printSpan(cellSpan(projection.picture, cell));
  const messages = await api.messages({ track, span, limit: MOST_LISTED });
  const [first] = messages;
  if (!first) return;
  const time = formatExact(BigInt(first.time));
  const at = { start: BigInt(first.time), end: BigInt(first.time) };
  const pick = { kind: "message", key: track, row: 0, span: at } as const;
  if (cell.count === 1) return { tip: messageTip(first), pick };
  const unlisted = cell.count - messages.length;
  return {
    pick,
    tip: {
      title: counted(cell.count, "message"),
      subtitles: [`from ${time}`],
      facts: messages.map(({ severity, text }) => [severity, text]),
      note: unlisted > 0 ? `Zoom in for ${formatCount(unlisted)} more.` : undefined,
    },
  };
}

export function messageStrip(track: number): Strip {
  return {
    height: MESSAGES_HEIGHT,
    lanes: () => [lanesOf("messages", track, 1)],
    draw: (brush, projection, y) => drawMessages(brush, projection, track, y),
    inspect: (probe) => inspectMessages(probe, track),
    locate: locator("messages", track, { top: 1, bottom: MESSAGES_HEIGHT }),
  };
}
