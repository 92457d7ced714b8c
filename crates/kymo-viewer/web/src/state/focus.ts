// What the user is looking at, as the timeline and the panels tell each other.

import { batch, computed, signal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import { parseSpan, printSpan, type Span } from "../time/span";
import { registerCommands } from "./commands";
import { laneOf, type Picked } from "./item";
import { goTo, lookAt, nudgeTo, selection, sought, toggleFollowing } from "./navigation";
import { openPanel } from "./panel";
import { live, traceSpan } from "./trace";

/** The selected range as a request has it: null for the whole trace. */
export const range = computed(() => (selection.value ? printSpan(selection.value) : null));

/** The item that the details pane describes and the timeline outlines. */
export const picked = signal<Picked>();

/** Picks an item and brings it into view. The selected range stays, so a list that follows it holds still. */
export function show(item: Picked): void {
  showBy(lookAt, item);
}

/** The same, but the zoom is kept if the item can be made out at it: for a step from one item to the next. */
export function showNearby(item: Picked): void {
  showBy(nudgeTo, item);
}

function showBy(go: (span: Span) => void, item: Picked): void {
  batch(() => {
    picked.value = item;
    go(item.span);
    sought.value = laneOf(item);
  });
}

/** Shows the selection, or else the picked item, or else the whole trace. */
export function fit(): void {
  if (selection.value || !picked.value) goTo(selection.value ?? traceSpan.value);
  else show(picked.value);
}

registerCommands(
  { title: "Fit the selection, the picked item or the trace", key: "f", run: fit },
  { title: "Show the whole trace", key: "F", run: () => goTo(traceSpan.value) },
  {
    title: "Select the picked item's range",
    key: "r",
    when: () => Boolean(picked.value),
    run() {
      selection.value = picked.value?.span;
    },
  },
  {
    title: "Clear the selection and the picked item",
    key: "Escape",
    run: () =>
      batch(() => {
        [selection.value, picked.value] = [undefined, undefined];
      }),
  },
  { title: "Follow the recording, or stop following", key: "End", when: () => live.value, run: toggleFollowing },
);

const enqueue = latestOnly();

/** Shows the zone that has this id. */
export function showZone(id: string, go = show): void {
  enqueue(async () => {
    const place = await api.place({ zone: id });
    if (place) go({ kind: "zone", id, key: place.track, row: place.depth, span: parseSpan(place.span) });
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
