import type { Cell } from "../../api/picture";

export interface Vertex {
  x: number;
  value: number;
}

/**
 * The line through a plot's cells, cut off at the pixels `left` and `right`. Deep in a zoom the nearest points lie
 * billions of pixels away, further than a canvas can draw to.
 */
export function curveOf(
  cells: readonly Cell[],
  stepped: boolean,
  { x, left, right }: { x(time: number): number; left: number; right: number },
): Vertex[] {
  const curve: Vertex[] = [];
  let last: Vertex | undefined;
  const extend = (to: Vertex) => {
    const from = last;
    for (const edge of [left, right]) {
      if (!from || from.x >= edge || to.x <= edge) continue;
      const share = (edge - from.x) / (to.x - from.x);
      curve.push({ x: edge, value: from.value * (1 - share) + to.value * share });
    }
    if (left <= to.x && to.x <= right) curve.push(to);
    last = to;
  };
  for (const { start, end, value } of cells) {
    if (stepped && last) extend({ x: x(start), value: last.value });
    extend({ x: x(start), value });
    if (end > start) extend({ x: x(end), value });
  }
  return curve;
}

/** Where `value` lies between `min` (0) and `max` (1). A constant plot lies halfway. */
export function levelOf(value: number, min: number, max: number): number {
  // Halved, because the distance between two doubles can overflow.
  return max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5;
}
