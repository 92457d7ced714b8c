// What a search has found, and how that shows on the canvases.

import { computed, signal } from "@preact/signals";
import type { Look, SearchReply } from "../api/types";
import type { Brush } from "../canvas/brush";
import { highlightedSites } from "../state/focus";
import { textOption } from "../state/options";
import { durationOf, parseSpan } from "../time/span";
import { nsInto, type View } from "../time/view";
import { pickedOf } from "./step";

const TICK_HEIGHT = 4;

export const searchText = textOption("search");
export const found = signal<SearchReply>();
export const foundInView = signal<SearchReply>();

/** The closest look that there is. */
export const nearestHits = computed(() => foundInView.value ?? found.value);
export const listedHits = computed(() => nearestHits.value?.hits.map(pickedOf) ?? []);

/** While something is searched for or highlighted: whether a zone or an event of some look is it. */
export const spotlight = computed<((look: Look) => boolean) | undefined>(() => {
  const [text, sites] = [searchText.value.toLowerCase(), highlightedSites.value];
  if (text) return ({ name, label }) => [name, label].some((it) => it?.toLowerCase().includes(text));
  return sites && (({ site }) => site !== null && sites.has(site));
});

/** A tick wherever there are hits, along a line that shows `view`. */
export function drawHitTicks(brush: Brush, reply: SearchReply | undefined, view: View, bottom: number): void {
  if (!reply) return;
  const span = parseSpan(reply.span);
  const xOf = (ns: number) => ((nsInto(view, span.start) + ns) / view.duration) * brush.width;
  const tick = (from: number, to: number) =>
    brush.box(xOf(from) - 1, xOf(to) + 1, bottom - TICK_HEIGHT, TICK_HEIGHT, brush.theme.found);
  for (const hit of reply.hits) {
    const ns = Number(BigInt(hit.span.start) - span.start);
    tick(ns, ns);
  }
  if (reply.hits.length > 0) return;
  const columnNs = (durationOf(span) + 1) / reply.columns.length;
  for (const run of reply.columns.matchAll(/1+/g)) tick(run.index * columnNs, (run.index + run[0].length) * columnNs);
}
