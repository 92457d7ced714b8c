import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { Picture } from "../api/picture";
import type { Detail } from "../api/types";
import { revision } from "../state/trace";
import { worthKeeping } from "./projection";
import type { Wish } from "./window";

/** How long a view must rest before a coarse picture of it is refined. */
const REST_MS = 120;

export interface Pictures {
  /** The pictures at hand, newest first. */
  atHand: ReadonlySignal<readonly Picture[]>;
  /** Whether a better picture of the wish is still to come. */
  busy: ReadonlySignal<boolean>;
}

/** Fetches the picture that is wished for whenever the wish or the trace changes. */
export function loadPictures(wish: ReadonlySignal<Wish | undefined>): Pictures {
  const atHand = signal<readonly Picture[]>([]);
  const wished = computed(() => JSON.stringify(wish.value));
  const granted = signal<string>();
  // A slow, full picture must not hold up the quick ones of a view that has moved on.
  const queues = { quick: latestOnly(), full: latestOnly() };
  let resting: ReturnType<typeof setTimeout> | undefined;

  function load(detail: Detail): void {
    queues[detail](async () => {
      const [request, asked] = [wish.value, wished.value];
      if (!request) return;
      const picture = await api.picture({ ...request, detail });
      const current = asked === wished.value;
      if (detail === "full" && !current) return;
      const final = detail === "full" || !picture.coarse;
      batch(() => {
        atHand.value = worthKeeping([picture, ...atHand.value]);
        granted.value = final ? asked : undefined;
      });
      if (current && !final) resting = setTimeout(load, REST_MS, "full");
    });
  }

  effect(() => {
    revision.value;
    clearTimeout(resting);
    // When only the trace has grown, a coarse picture in between would flicker.
    load(wished.value === granted.peek() ? "full" : "quick");
  });

  return { atHand, busy: computed(() => wished.value === undefined || wished.value !== granted.value) };
}
