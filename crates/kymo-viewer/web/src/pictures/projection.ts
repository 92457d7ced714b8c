import type { Cell, Picture } from "../api/picture";
import { durationOf } from "../time/span";
import { nsInto, type View } from "../time/view";

/** A picture laid over the view, which need not be the one that it was made for. */
export interface Projection {
  picture: Picture;
  /** The pixels that the picture is drawn in. */
  left: number;
  right: number;
  /** The pixel of a cell's time. */
  x(time: number): number;
}

export function project(picture: Picture, view: View, width: number): Projection {
  const [offset, scale] = [nsInto(view, picture.span.start), width / view.duration];
  const x = (time: number) => (time + offset) * scale;
  return { picture, left: Math.max(x(0), 0), right: Math.min(x(durationOf(picture.span) + 1), width), x };
}

/** Shares out the view's width: each picture gets the pixels that it covers and no earlier one does. */
export function patchwork(pictures: readonly Picture[], view: View, width: number): Projection[] {
  const patches: Projection[] = [];
  let bare = [{ left: 0, right: width }];
  for (const picture of pictures) {
    const whole = project(picture, view, width);
    bare = bare.flatMap((hole) => {
      const [left, right] = [Math.max(hole.left, whole.left), Math.min(hole.right, whole.right)];
      if (left >= right) return hole;
      patches.push({ ...whole, left, right });
      return [
        { left: hole.left, right: left },
        { left: right, right: hole.right },
      ].filter((rest) => rest.left < rest.right);
    });
  }
  return patches;
}

/** The newest two pictures, and the widest, which fills the edges while the view zooms out. */
export function worthKeeping(newestFirst: readonly Picture[]): Picture[] {
  const widest = newestFirst.reduce((a, b) => (durationOf(b.span) > durationOf(a.span) ? b : a));
  return newestFirst.filter((picture, index) => index < 2 || picture === widest);
}

/** Calls `visit` with each of `cells` that lies in the projection's pixels, or within `reach` of them. */
export function forEachShown(
  { x, left, right }: Projection,
  cells: readonly Cell[],
  visit: (cell: Cell, left: number, right: number) => void,
  reach = 1,
): void {
  for (const cell of cells) {
    const [from, to] = [x(cell.start), x(cell.end)];
    if (from > right + reach) return;
    if (to >= left - reach) visit(cell, from, to);
  }
}

/** However short an item is, the pointer is on it within this distance of its middle. */
const LEAST_HALF_WIDTH_PX = 1;

/** The cell nearest to the pixel `at`, if one is within `reach` of it. Of several that are there, the narrowest. */
export function cellNear({ x }: Projection, cells: readonly Cell[], at: number, reach: number): Cell | undefined {
  let nearest: Cell | undefined;
  let [least, narrowest] = [reach, Number.POSITIVE_INFINITY];
  for (const cell of cells) {
    const [left, right] = [x(cell.start), x(cell.end)];
    const slack = Math.max(LEAST_HALF_WIDTH_PX - (right - left) / 2, 0);
    const distance = Math.max(left - slack - at, at - right - slack, 0);
    if (distance < least || (distance === least && right - left <= narrowest)) {
      [nearest, least, narrowest] = [cell, distance, right - left];
    }
  }
  return nearest;
}
