import type { Brush } from "../canvas/brush";
import { formatExact } from "../format";
import { playerTime } from "../frames/Player";
import { drawHitTicks, listedHits, nearestHits } from "../search/hits";
import { marks, picked } from "../state/focus";
import { frameSet } from "../state/frames";
import { type LanePlace, laneOf } from "../state/item";
import { selection, view } from "../state/navigation";
import type { Span } from "../time/span";
import { placeOf } from "../time/view";
import { arranged } from "./arrangement";
import { drawArrows } from "./arrows";
import { hovered } from "./hover";
import type { Placed } from "./layout";
import { drawFrameBoundaries } from "./rows/frames";
import { AXIS_HEIGHT, axis, bandOnScreen, body, head, headHeight, projectionsOf } from "./scene";

const CAPTION_PADDING = 6;
const INSTANT_REACH_PX = 5;

function edgesOf(span: Span, brush: Brush): [left: number, right: number] {
  return [placeOf(view.value, span.start) * brush.width, placeOf(view.value, span.end) * brush.width];
}

function drawRow(brush: Brush, placed: Placed): void {
  const { row, y, band } = placed;
  const [top, height] = [y + band.top, band.bottom - band.top];
  for (const projection of projectionsOf(placed)) {
    brush.clipped(projection.left, projection.right, top, height, () => row.draw(brush, projection, y, band));
  }
  brush.box(0, brush.width, y + row.height - 1, 1, brush.theme.line);
  const item = hovered.value?.rowKey === row.key && hovered.value.item;
  if (!item) return;
  const [left, right] = edgesOf(item.span, brush);
  brush.clipped(0, brush.width, top, height, () =>
    brush.outline(left, right - 1, y + item.band.top, item.band.bottom - item.band.top, brush.theme.text),
  );
}

/** Outlines an item wherever its lane is, so that it shows however short it is. */
function drawOutline(brush: Brush, lane: LanePlace, span: Span, colour: string, weight: number): void {
  const [from, to] = edgesOf(span, brush);
  const band = to >= 0 && from <= brush.width && bandOnScreen(lane);
  if (!band || band.top > brush.height || (!band.isPinned && band.top < headHeight.value - 2)) return;
  const spare = span.start === span.end ? INSTANT_REACH_PX : 0;
  const [left, right, height] = [from - spare, Math.max(to - 1, from + 1) + spare, band.bottom - band.top];
  for (let ring = 0; ring < weight; ring++) {
    brush.outline(left - ring, right + ring, band.top - ring, height + 2 * ring, colour);
  }
}

function drawMarks(brush: Brush): void {
  const { found, text } = brush.theme;
  for (const hit of listedHits.value) drawOutline(brush, laneOf(hit), hit.span, found, 1);
  for (const { track, depth, span } of marks.value)
    drawOutline(brush, { kind: "zones", key: track, row: depth }, span, found, 1);
  const item = picked.value;
  if (item && item.kind !== "allocation") drawOutline(brush, laneOf(item), item.span, text, 2);
}

/** Frame boundaries where frames are wide enough to have them, and the axis's ticks in a trace without frames. */
function drawGrid(brush: Brush): void {
  const [set, [frames]] = [frameSet.value, head.value];
  if (set && frames) for (const projection of projectionsOf(frames)) drawFrameBoundaries(brush, projection, set);
  else for (const { x } of axis.value.ticks) brush.rule(x, 0, brush.height, brush.theme.grid);
}

interface Caption {
  text: string;
  left: number;
  right: number;
}

/** The selection's length, over the middle of the part of it that is in view. */
function captionOf(span: Span, brush: Brush): Caption | undefined {
  const [left, right] = edgesOf(span, brush);
  if (right < 0 || left > brush.width) return;
  const text = formatExact(span.end - span.start);
  const half = brush.textWidth(text) / 2 + CAPTION_PADDING;
  const centre = (Math.max(left, 0) + Math.min(right, brush.width)) / 2;
  const middle = Math.max(half, Math.min(centre, brush.width - half));
  return { text, left: middle - half, right: middle + half };
}

function drawAxis(brush: Brush): void {
  const { raised, line, muted, accent, surface } = brush.theme;
  const caption = selection.value && captionOf(selection.value, brush);
  brush.box(0, brush.width, 0, AXIS_HEIGHT, raised);
  brush.box(0, brush.width, AXIS_HEIGHT - 1, 1, line);
  for (const { x, label } of axis.value.ticks) {
    brush.rule(x, 7, AXIS_HEIGHT - 8, muted, 0.45);
    const [left, right] = [x + 5, x + 5 + brush.textWidth(label)];
    const covered = caption && left < caption.right && caption.left < right;
    if (left >= 0 && right <= brush.width && !covered) brush.text(label, left, AXIS_HEIGHT / 2, muted);
  }
  drawHitTicks(brush, nearestHits.value, view.value, AXIS_HEIGHT - 1);
  if (!caption) return;
  brush.box(caption.left, caption.right, 3, AXIS_HEIGHT - 7, accent);
  brush.text(caption.text, caption.left + CAPTION_PADDING, AXIS_HEIGHT / 2 - 0.5, surface);
}

export function paintTimeline(brush: Brush): void {
  const selected = selection.value && edgesOf(selection.value, brush);
  // Behind the rows, where it does not change the zones' colours.
  if (selected) brush.box(...selected, 0, brush.height, brush.theme.accent, 0.09);
  drawGrid(brush);
  for (const placed of [...body.value, ...head.value]) drawRow(brush, placed);
  if (arranged.value.pinned.length > 0) brush.box(0, brush.width, headHeight.value - 1, 1, brush.theme.muted);
  drawMarks(brush);
  drawArrows(brush);
  drawAxis(brush);
  const playing = playerTime.value;
  if (playing !== undefined) brush.rule(placeOf(view.value, playing) * brush.width, 0, brush.height, brush.theme.text);
  for (const x of selected ?? []) brush.rule(x, AXIS_HEIGHT - 4, brush.height, brush.theme.accent);
}
