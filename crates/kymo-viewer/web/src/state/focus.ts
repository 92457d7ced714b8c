// What the user is looking at, as the timeline and the panels tell each other.

import { batch, computed, signal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import { parseSpan, printSpan, type Span } from "../time/span";
import type { Picked } from "./item";
import { lookAt, selection } from "./navigation";
import { openPanel } from "./panel";

/** The selected range as a request has it: null for the whole trace. */
export const range = computed(() => (selection.value ? printSpan(selection.value) : null));

/** The item that the details pane describes and the timeline outlines. */
export const picked = signal<Picked>();

/** Picks an item and brings it into view. The selected range stays, so a list that follows it holds still. */
export function show(item: Picked): void {
  const isOnTrack = !["frame", "stay", "state", "hardwareSample"].includes(item.kind);
  batch(() => {
    picked.value = item;
    lookAt(item.span, isOnTrack ? item.key : undefined, item.kind === "zone" ? item.row : 0);
  });
}

const enqueue = latestOnly();

/** Shows the zone that has this id. */
export function showZone(id: string): void {
  enqueue(async () => {
    const place = await api.place({ zone: id });
    if (place) show({ kind: "zone", id, key: place.track, row: place.depth, span: parseSpan(place.span) });
  });
}

/** While set, the zones of other sites are faded. Clear it when the panel that set it closes. */
export const highlightedSites = signal<ReadonlySet<number>>();

/** Stretches of tracks that the timeline flags, such as the instances that a panel lists. */
export const marks = signal<readonly { track: number; depth: number; span: Span }[]>([]);

/** A place in the code. */
export interface SourcePlace {
  file: string;
  line: number;
  function?: string;
  /** Of an instruction, in decimal. */
  address?: string;
}

/** What the source panel was last asked to show. */
export const sourcePlace = signal<SourcePlace>();

export function showSource(place: SourcePlace): void {
  batch(() => {
    sourcePlace.value = place;
    openPanel("source");
  });
}
