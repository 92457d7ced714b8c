import { askPanel } from "../api/answer";
import { latestOnly } from "../api/latest";
import type { HitInfo, StepOrigin, StepRequest } from "../api/types";
import type { Picked } from "../state/item";
import { parseSpan, printSpan } from "../time/span";

export function pickedOf({ kind, track, depth, span, id }: HitInfo): Picked {
  return { kind, key: track, row: depth, span: parseSpan(span), id: id ?? undefined };
}

/** A step starts from the item, if it is of a kind that is searched, and otherwise from `time`. */
export function originOf(item: Picked | undefined, time: bigint): StepOrigin {
  if (item?.kind !== "zone" && item?.kind !== "event" && item?.kind !== "message") return { time: String(time) };
  return {
    hit: { kind: item.kind, track: item.key, depth: item.row, span: printSpan(item.span), id: item.id ?? null },
  };
}

const enqueue = latestOnly();
let running: AbortController | undefined;

/** Gives up a step that has far to look. */
export function cancelStep(): void {
  running?.abort();
}

/** Asks for the next hit. `request` is called once the step before has arrived, so that quick presses add up. */
export function step(request: () => StepRequest | undefined, arrive: (hit: HitInfo | null) => unknown): void {
  enqueue(async () => {
    const asked = request();
    running = new AbortController();
    const { signal } = running;
    try {
      if (asked) arrive(await askPanel<HitInfo | null>("step", asked, { signal }));
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  });
}
