import { batch, effect, signal } from "@preact/signals";
import { latestOnly } from "../api/latest";
import type { Point } from "../shell/drag";
import { tip } from "../shell/Tooltip";
import type { Finding } from "./row";
import { body, head, projectionsOf, size } from "./scene";

/** Where the pointer is on the timeline's canvas, unless it is dragging. */
export const pointer = signal<Point>();

/** Where in the view the pointer is, or else its middle. */
export function pointerPlace(): number {
  return pointer.value ? pointer.value.x / size.value.width : 0.5;
}

/** What is under the pointer, and the key of its row. */
export const hovered = signal<Finding & { rowKey: string }>();

/** Finds what is at a point of the canvas. The signals that decide it are read at once, and the server is asked later. */
export function inspector({ x, y }: Point): () => Promise<(Finding & { rowKey: string }) | undefined> {
  const placed = [...head.value, ...body.value].find((at) => at.y + at.band.top <= y && y < at.y + at.band.bottom);
  const projection = placed && projectionsOf(placed).find(({ left, right }) => left <= x && x <= right);
  return async () => {
    const finding = projection && (await placed.row.inspect({ projection, x, y: y - placed.y }));
    return finding && placed && { ...finding, rowKey: placed.row.key };
  };
}

function show(finding?: Finding & { rowKey: string }): void {
  batch(() => {
    tip.value = finding?.tip;
    hovered.value = finding;
  });
}

/** Keeps the tooltip true to what is under the pointer, whichever of the two moves. */
export function trackHover(): () => void {
  const enqueue = latestOnly();
  return effect(() => {
    if (!pointer.value) return show();
    const inspect = inspector(pointer.value);
    enqueue(async () => {
      const finding = pointer.value && (await inspect());
      if (pointer.value) show(finding);
    });
  });
}
