// Arrows from causes to effects: all in view where they are few, and always those of the picked or hovered item.

import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { useAnswer } from "../api/answer";
import type { ArrowEnd, ArrowInfo, ArrowKind, ArrowsRequest } from "../api/types";
import type { Brush } from "../canvas/brush";
import { registerCommands } from "../state/commands";
import { picked } from "../state/focus";
import { itemRequest } from "../state/item";
import { view } from "../state/navigation";
import { flagOption } from "../state/options";
import { status } from "../state/trace";
import { placeOf } from "../time/view";
import { hovered } from "./hover";
import { bandOnScreen, headHeight, wish } from "./scene";

const COLOURS = { flow: "text", wakeup: "accent", submission: "text", lock: "warning" } as const;
const HEAD_PX = 6;
/** An end that is further off screen than this is drawn here. */
const FAR_PX = 4000;

const showsAll = flagOption("arrows", true);
const inView = signal<readonly ArrowInfo[]>([]);
const ofHovered = signal<readonly ArrowInfo[]>([]);
export const ofPicked = signal<readonly ArrowInfo[]>([]);

registerCommands({
  title: "Show all arrows, or only the picked item's",
  key: "l",
  run() {
    showsAll.value = !showsAll.value;
  },
});

const hasArrows = computed(() => {
  const { counts, cpus = [] } = status.value ?? {};
  return Boolean(counts && counts.flows + counts.gpuZones + counts.lockWaits + cpus.length > 0);
});

// These are text, so that only a real change renders the loader again.
const viewQuestion = computed(() => {
  const keysOf = (wanted: string) => [
    ...new Set(wish.value?.lanes.flatMap(({ kind, key }) => (kind === wanted ? key : []))),
  ];
  const request: ArrowsRequest | undefined = wish.value && {
    span: wish.value.span,
    tracks: keysOf("zones"),
    threads: keysOf("states"),
  };
  return showsAll.value && hasArrows.value ? JSON.stringify(request) : undefined;
});
const [pickedQuestion, hoveredQuestion] = [() => picked.value, () => hovered.value?.pick].map((item) =>
  computed(() => {
    const chosen = item();
    return chosen && hasArrows.value ? JSON.stringify(itemRequest(chosen)) : undefined;
  }),
);

function useArrows(route: string, question: string | undefined, target: typeof inView, keepsOld = false): void {
  const { value, busy } = useAnswer<ArrowInfo[]>(route, question && JSON.parse(question));
  const arrows = busy && !keepsOld ? undefined : value;
  useEffect(() => {
    if (arrows?.length || target.value.length > 0) target.value = arrows ?? [];
  }, [arrows]);
}

/** Draws nothing itself: it keeps the arrows true to the view and the items. */
export function ArrowLoader() {
  useArrows("arrows/view", viewQuestion.value, inView, true);
  useArrows("arrows/item", pickedQuestion?.value, ofPicked);
  useArrows("arrows/item", hoveredQuestion?.value, ofHovered);
  return null;
}

function pointOf(end: ArrowEnd, brush: Brush): { x: number; y: number } | undefined {
  const band = bandOnScreen(end);
  if (!band) return;
  const [x, y] = [placeOf(view.value, BigInt(end.time)) * brush.width, (band.top + band.bottom) / 2];
  // A row that has scrolled under the pinned ones is met at their edge.
  return {
    x: Math.max(-FAR_PX, Math.min(x, brush.width + FAR_PX)),
    y: band.isPinned ? y : Math.max(y, headHeight.value),
  };
}

function drawKind(brush: Brush, arrows: readonly ArrowInfo[], kind: ArrowKind, opacity: number): void {
  const [lines, ends] = [new Path2D(), new Path2D()];
  for (const arrow of arrows.filter((arrow) => arrow.kind === kind)) {
    const [from, to] = [pointOf(arrow.from, brush), pointOf(arrow.to, brush)];
    if (!from || !to || Math.hypot(to.x - from.x, to.y - from.y) < HEAD_PX) continue;
    // A long arrow leaves and arrives level, and one that is nearly upright stays straight.
    const bend = Math.abs(to.x - from.x) > 4 * HEAD_PX ? (to.x - from.x) / 2 : 0;
    lines.moveTo(from.x, from.y);
    lines.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x, to.y);
    const angle = bend ? Math.atan2((to.y - from.y) / 8, 2 * bend) : Math.atan2(to.y - from.y, to.x - from.x);
    ends.moveTo(to.x, to.y);
    for (const side of [-0.45, 0.45]) {
      ends.lineTo(to.x - HEAD_PX * Math.cos(angle + side), to.y - HEAD_PX * Math.sin(angle + side));
    }
    ends.moveTo(from.x, from.y);
    ends.arc(from.x, from.y, 1.8, 0, 2 * Math.PI);
  }
  brush.stroke(lines, brush.theme[COLOURS[kind]], opacity);
  brush.fill(ends, brush.theme[COLOURS[kind]], opacity);
}

export function drawArrows(brush: Brush): void {
  const own = [...ofPicked.value, ...ofHovered.value];
  for (const [arrows, opacity] of [
    [inView.value, own.length > 0 ? 0.18 : 0.45],
    [own, 1],
  ] as const) {
    for (const kind of new Set(arrows.map(({ kind }) => kind))) drawKind(brush, arrows, kind, opacity);
  }
}
