import type { Brush } from "../canvas/brush";
import { formatExact } from "../format";
import { frameSet } from "../state/frames";
import { selection, view } from "../state/navigation";
import type { Span } from "../time/span";
import { placeOf } from "../time/view";
import { hovered } from "./hover";
import type { Placed } from "./layout";
import { drawFrameBoundaries } from "./rows/frames";
import { AXIS_HEIGHT, axis, body, head, projectionsOf } from "./scene";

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
  const item = hovered.value;
  if (item?.rowKey !== row.key) return;
  const [left, right] = edgesOf(item.span, brush);
  brush.clipped(0, brush.width, top, height, () =>
    brush.outline(left, right - 1, y + item.band.top, item.band.bottom - item.band.top, brush.theme.text),
  );
}

/** Frame boundaries where frames are wide enough to have them, and the axis's ticks in a trace without frames. */
function drawGrid(brush: Brush): void {
  const [set, [frames]] = [frameSet.value, head.value];
  if (set && frames) for (const projection of projectionsOf(frames)) drawFrameBoundaries(brush, projection, set);
  else for (const { x } of axis.value.ticks) brush.rule(x, 0, brush.height, brush.theme.grid);
}

function drawAxis(brush: Brush): void {
  brush.box(0, brush.width, 0, AXIS_HEIGHT, brush.theme.raised);
  brush.box(0, brush.width, AXIS_HEIGHT - 1, 1, brush.theme.line);
  for (const { x, label } of axis.value.ticks) {
    brush.rule(x, 7, AXIS_HEIGHT - 8, brush.theme.muted, 0.45);
    brush.text(label, x + 5, AXIS_HEIGHT / 2, brush.theme.muted);
  }
}

function drawSelection(brush: Brush, span: Span): void {
  const { accent, surface } = brush.theme;
  const [left, right] = edgesOf(span, brush);
  if (right < 0 || left > brush.width) return;
  brush.box(left, right, 0, brush.height, accent, 0.1);
  for (const x of [left, right]) brush.rule(x, 0, brush.height, accent);
  const label = formatExact(span.end - span.start);
  const half = brush.textWidth(label) / 2 + 6;
  const centre = (Math.max(left, 0) + Math.min(right, brush.width)) / 2;
  const middle = Math.max(half, Math.min(centre, brush.width - half));
  brush.box(middle - half, middle + half, 3, AXIS_HEIGHT - 7, accent);
  brush.text(label, middle - half + 6, AXIS_HEIGHT / 2 - 0.5, surface);
}

export function paintTimeline(brush: Brush): void {
  drawGrid(brush);
  for (const placed of [...body.value, ...head.value]) drawRow(brush, placed);
  drawAxis(brush);
  if (selection.value) drawSelection(brush, selection.value);
}
