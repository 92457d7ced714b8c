import type { Span } from "../time/span";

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
