// What the timeline shows at this moment, derived from the trace, the view and the scroll position.

import { computed, signal } from "@preact/signals";
import { loadPictures } from "../pictures/loader";
import { type Projection, patchwork } from "../pictures/projection";
import { wishFor } from "../pictures/window";
import { NO_SIZE } from "../shell/size";
import type { LanePlace } from "../state/item";
import { view } from "../state/navigation";
import { status } from "../state/trace";
import { axisOf } from "../time/axis";
import type { Arranged } from "./arrange";
import { arranged } from "./arrangement";
import { heightOf, type Placed, placeRows } from "./layout";
import type { Band } from "./row";
import { fixedRows } from "./rows";

export const AXIS_HEIGHT = 24;
/** Rows this far off screen are fetched too, so that they are ready when they scroll in. */
const OVERSCAN_PX = 150;

export const size = signal(NO_SIZE);
export const scroll = signal(0);

export const axis = computed(() => axisOf(view.value, size.value.width));

/** Pinned rows that would take more of the timeline than this scroll with the others, at their top. */
const MOST_PINNED_SHARE = 0.7;

const fittingPins = computed(() => {
  let room = MOST_PINNED_SHARE * size.value.height - AXIS_HEIGHT - heightOf(fixedRows.value);
  return arranged.value.pinned.filter(({ height }) => {
    room -= height;
    return room >= 0;
  }).length;
});

const pinnedRows = computed<Arranged[]>(() => [
  ...fixedRows.value,
  ...arranged.value.pinned.slice(0, fittingPins.value),
]);
export const scrolledRows = computed(() => [
  ...arranged.value.pinned.slice(fittingPins.value),
  ...arranged.value.scrolled,
]);

/** The height of the axis and the pinned rows. */
export const headHeight = computed(() => AXIS_HEIGHT + heightOf(pinnedRows.value));

function placeScrolled(overscan: number): Placed<Arranged>[] {
  const area = { top: headHeight.value - overscan, bottom: size.value.height + overscan };
  return placeRows(scrolledRows.value, headHeight.value - scroll.value, area);
}

export const head = computed(() => placeRows(pinnedRows.value, AXIS_HEIGHT, { top: 0, bottom: headHeight.value }));
export const body = computed(() => placeScrolled(0));

const lanes = computed(() =>
  [...head.value, ...placeScrolled(OVERSCAN_PX)].flatMap(({ row, band }) => row.lanes(band)),
);

export const wish = computed(
  () => status.value && (size.value.width > 0 ? wishFor(view.value, size.value.width, lanes.value) : undefined),
);
export const pictures = loadPictures(wish);

/** The best that is at hand for a row, from edge to edge. */
export function projectionsOf({ row, band }: Placed): Projection[] {
  const [own] = row.lanes(band);
  const holding = pictures.atHand.value.filter(
    ({ request }) => !own || request.lanes.some((lane) => lane.kind === own.kind && lane.key === own.key),
  );
  return patchwork(holding, view.value, size.value.width);
}

type Located = Band & { isPinned: boolean };

/** Finds lanes among the rows as they are before any scrolling. It remembers them, as there may be a thousand rows. */
const locate = computed(() => {
  const [rows, pins] = [[...pinnedRows.value, ...scrolledRows.value], pinnedRows.value.length];
  const known = new Map<string, Located | undefined>();
  const search = (lane: LanePlace) => {
    let y = AXIS_HEIGHT;
    for (const [index, row] of rows.entries()) {
      const band = row.locate?.(lane) ?? (row.holds?.(lane) && { top: row.height - 4, bottom: row.height - 1 });
      if (band) return { top: y + band.top, bottom: y + band.bottom, isPinned: index < pins };
      y += row.height;
    }
  };
  return (lane: LanePlace) => {
    const name = `${lane.kind} ${lane.key} ${lane.row}`;
    if (!known.has(name)) known.set(name, search(lane));
    return known.get(name);
  };
});

/** Where on the canvas a lane is, which may be off it. One that is folded away is at the foot of its row. */
export function bandOnScreen(lane: LanePlace): (Band & { isPinned: boolean }) | undefined {
  const band = locate.value(lane);
  return band && (band.isPinned ? band : { ...band, top: band.top - scroll.value, bottom: band.bottom - scroll.value });
}
