// Arrows from causes to effects: all in view where they are few, and always those of the picked or hovered item.

import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { useAnswer } from "../api/answer";
import type { ArrowEnd, ArrowInfo, ArrowKind, ArrowsRequest } from "../api/types";
import type { Brush } from "../canvas/brush";
import type { Point } from "../shell/drag";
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
const SAG_PX = 14;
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

/** Where an arrow meets its lanes: at the edges that face each other, so that it crosses no name. */
function endsOf({ from, to }: ArrowInfo, brush: Brush): [Point, Point] | undefined {
  const [source, target] = [bandOnScreen(from), bandOnScreen(to)];
  if (!source || !target) return;
  const pointOf = ({ time }: ArrowEnd, band: typeof source, edge: "top" | "bottom") => ({
    x: Math.max(-FAR_PX, Math.min(placeOf(view.value, BigInt(time)) * brush.width, brush.width + FAR_PX)),
    // A row that has scrolled under the pinned ones is met at their edge.
    y: band.isPinned ? band[edge] : Math.max(band[edge], headHeight.value),
  });
  return [
    pointOf(from, source, target.top < source.top ? "top" : "bottom"),
    pointOf(to, target, target.top > source.top ? "top" : "bottom"),
  ];
}

function drawKind(brush: Brush, arrows: readonly ArrowInfo[], kind: ArrowKind, opacity: number): void {
  const [lines, ends] = [new Path2D(), new Path2D()];
  for (const arrow of arrows.filter((arrow) => arrow.kind === kind)) {
    const [from, to] = endsOf(arrow, brush) ?? [];
    if (!from || !to || Math.hypot(to.x - from.x, to.y - from.y) < HEAD_PX) continue;
    // One that only passes through says nothing here.
    if ([from, to].every(({ x }) => x < 0 || x > brush.width)) continue;
    // An arrow within one lane hangs below it.
    const [across, down] = [to.x - from.x, to.y - from.y];
    const [leave, arrive] = down === 0 ? [SAG_PX, SAG_PX] : [down / 2, -down / 2];
    const slant = across / 4;
    lines.moveTo(from.x, from.y);
    lines.bezierCurveTo(from.x + slant, from.y + leave, to.x - slant, to.y + arrive, to.x, to.y);
    const angle = Math.atan2(-arrive, slant);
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
    [inView.value, own.length > 0 ? 0.2 : 0.55],
    [own, 1],
  ] as const) {
    for (const kind of new Set(arrows.map(({ kind }) => kind))) drawKind(brush, arrows, kind, opacity);
  }
}
