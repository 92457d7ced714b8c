// What the timeline shows at this moment, derived from the trace, the view and the scroll position.

import { computed, signal } from "@preact/signals";
import { loadPictures } from "../pictures/loader";
import { type Projection, patchwork } from "../pictures/projection";
import { wishFor } from "../pictures/window";
import { NO_SIZE } from "../shell/size";
import { view } from "../state/navigation";
import { status } from "../state/trace";
import { axisOf } from "../time/axis";
import { heightOf, type Placed, placeRows } from "./layout";
import { pinnedRows, scrolledRows } from "./rows";

export const AXIS_HEIGHT = 24;
/** Rows this far off screen are fetched too, so that they are ready when they scroll in. */
const OVERSCAN_PX = 150;

export const size = signal(NO_SIZE);
export const scroll = signal(0);

export const axis = computed(() => axisOf(view.value, size.value.width));

/** The height of the axis and the pinned rows. */
export const headHeight = computed(() => AXIS_HEIGHT + heightOf(pinnedRows.value));

function placeScrolled(overscan: number): Placed[] {
  const area = { top: headHeight.value - overscan, bottom: size.value.height + overscan };
  return placeRows(scrolledRows.value, headHeight.value - scroll.value, area);
}

export const head = computed(() => placeRows(pinnedRows.value, AXIS_HEIGHT, { top: 0, bottom: headHeight.value }));
export const body = computed(() => placeScrolled(0));

const lanes = computed(() =>
  [...head.value, ...placeScrolled(OVERSCAN_PX)].flatMap(({ row, band }) => row.lanes(band)),
);

export const pictures = loadPictures(
  computed(
    () => status.value && (size.value.width > 0 ? wishFor(view.value, size.value.width, lanes.value) : undefined),
  ),
);

/** The best that is at hand for a row, from edge to edge. */
export function projectionsOf({ row, band }: Placed): Projection[] {
  const [{ kind, key }] = row.lanes(band);
  const holding = pictures.atHand.value.filter(({ request }) =>
    request.lanes.some((lane) => lane.kind === kind && lane.key === key),
  );
  return patchwork(holding, view.value, size.value.width);
}
