import type { LaneRequest, PictureRequest } from "../api/types";
import { floorTo, printSpan } from "../time/span";
import { timeAt, type View } from "../time/view";

const COLUMN_PX = 3;
const TILE_COLUMNS = 64n;

/** A picture to ask for, at whatever detail. */
export type Wish = Omit<PictureRequest, "detail">;

/**
 * The picture that covers a view `width` pixels wide. Columns lie on a fixed grid of a power of two nanoseconds, so
 * that merged runs hold still while the view moves, and a spare tile or two on each side is there before it is needed.
 */
export function wishFor(view: View, width: number, lanes: LaneRequest[], columnPx = COLUMN_PX): Wish {
  const column = 1n << BigInt(Math.max(Math.round(Math.log2((view.duration * columnPx) / width)), 0));
  const tile = column * TILE_COLUMNS;
  const start = floorTo(view.start, tile) - tile;
  const end = floorTo(timeAt(view, 1), tile) + 2n * tile;
  return { span: printSpan({ start, end: end - 1n }), columns: Number((end - start) / column), lanes };
}
