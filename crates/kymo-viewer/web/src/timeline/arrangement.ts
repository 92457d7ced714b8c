// How the user has arranged the rows. The URL keeps it.

import { batch, computed } from "@preact/signals";
import { registerCommands } from "../state/commands";
import type { LanePlace } from "../state/item";
import { textOption } from "../state/options";
import { type Arrangement, arrange, type Move, matches } from "./arrange";
import type { Row } from "./row";
import { allRows } from "./rows";

function keyList(name: string) {
  const option = textOption(name);
  const keys = computed(() => option.value.split("_").filter(Boolean));
  return {
    keys,
    set(next: readonly string[]) {
      option.value = next.join("_");
    },
    toggle(key: string, present = !keys.value.includes(key)) {
      this.set([...keys.value.filter((other) => other !== key), ...(present ? [key] : [])]);
    },
  };
}

export const [pins, hidden, folds] = [keyList("pin"), keyList("hide"), keyList("fold")];
export const trackFilter = textOption("tracks");
const moves = keyList("order");

export function move({ key, side, target }: Move): void {
  moves.set([...moves.keys.value, `${key}.${side}.${target}`]);
}

const arrangement = computed<Arrangement>(() => ({
  pinned: pins.keys.value,
  hidden: hidden.keys.value,
  toggled: folds.keys.value,
  filter: trackFilter.value,
  moves: moves.keys.value.map((text) => {
    const [key = "", side, target = ""] = text.split(".");
    return { key, side: side === "after" ? "after" : "before", target };
  }),
}));

export const arranged = computed(() => arrange(allRows.value, arrangement.value));

/** Undoes whatever keeps a lane out of sight. */
export function uncover(lane: LanePlace): void {
  const holds = (row: Row) => row.locate?.(lane) || row.holds?.(lane);
  const top = allRows.value.find((row) => row.children?.some(holds) ?? holds(row));
  const row = top?.children?.find(holds) ?? top;
  if (!top || !row) return;
  batch(() => {
    for (const { key, startsFolded = false, folded } of pins.keys.value.includes(row.key) ? [row] : [top, row]) {
      hidden.toggle(key, false);
      // A folded track still shows its outermost zones.
      if (!folded?.().locate?.(lane)) folds.toggle(key, startsFolded);
    }
    if (!matches(top, trackFilter.value) && !matches(row, trackFilter.value)) trackFilter.value = "";
  });
}

function foldAll(folded: boolean): void {
  const rows = allRows.value.flatMap((row) => [row, ...(row.children ?? [])]);
  const foldable = rows.filter((row) => row.folded || (row.children && !folded));
  folds.set(foldable.filter((row) => Boolean(row.startsFolded) !== folded).map((row) => row.key));
}

registerCommands(
  { title: "Collapse every track", run: () => foldAll(true) },
  { title: "Expand every track", run: () => foldAll(false) },
  { title: "Show the hidden tracks", when: () => hidden.keys.value.length > 0, run: () => hidden.set([]) },
  {
    title: "Reset the tracks' arrangement",
    run: () =>
      batch(() => {
        for (const list of [pins, hidden, folds, moves]) list.set([]);
        trackFilter.value = "";
      }),
  },
);
