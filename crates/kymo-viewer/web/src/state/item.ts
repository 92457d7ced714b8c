import type { ItemKind, ItemRequest, LaneKind } from "../api/types";
import { printSpan, type Span } from "../time/span";

export const ITEM_KINDS = [
  "zone",
  "frame",
  "message",
  "event",
  "lock",
  "stay",
  "state",
  "sample",
  "hardwareSample",
  "collection",
  "allocation",
] as const;

/** One thing in the trace, by where it is drawn. */
export interface Picked {
  kind: (typeof ITEM_KINDS)[number];
  /** Its track. For a frame its set, for a stay its CPU, for a state its thread, for a hardware sample its counter. */
  key: number;
  /** A zone's depth. For a lock, 0 is the wait and 1 the hold; for a sample, 1 is one at blocking. Otherwise 0. */
  row: number;
  span: Span;
  /** A zone's id, a frame's number, an allocation's address: decimal digits. */
  id?: string;
}

/** One lane of the timeline. */
export interface LanePlace {
  kind: LaneKind;
  key: number;
  row: number;
}

/** What the items of each lane that the server can look into are. */
export const KINDS_BY_LANE: Record<ItemKind, Picked["kind"]> = {
  zones: "zone",
  locks: "lock",
  stays: "stay",
  samples: "sample",
  hardwareSamples: "hardwareSample",
  events: "event",
  collections: "collection",
  states: "state",
};

/** Asks for all that is known of an item, unless it is a frame, a message or an allocation. */
export function itemRequest({ kind: picked, key, row, span }: Picked): ItemRequest | undefined {
  const kind = (Object.keys(KINDS_BY_LANE) as ItemKind[]).find((kind) => KINDS_BY_LANE[kind] === picked);
  return kind && { kind, key, row, span: printSpan(span) };
}

/** Where an item is drawn. An allocation is not, and counts as being at the top of its track. */
export function laneOf(item: Picked): LanePlace {
  return {
    kind: itemRequest(item)?.kind ?? (item.kind === "frame" ? "frames" : "messages"),
    key: item.key,
    row: item.row,
  };
}
