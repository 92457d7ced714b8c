// The search box in the header.

import { computed } from "@preact/signals";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { useAnswer } from "../api/answer";
import type { SearchReply, SearchRequest } from "../api/types";
import { counted, formatCount } from "../format";
import { IconButton } from "../parts/Icon";
import { Filter } from "../parts/Toolbar";
import { registerCommands } from "../state/commands";
import { picked, showNearby } from "../state/focus";
import { view } from "../state/navigation";
import { traceSpan } from "../state/trace";
import { timeAt } from "../time/view";
import { wish } from "../timeline/scene";
import { found, foundInView, searchText } from "./hits";
import { cancelStep, originOf, pickedOf, step } from "./step";

/** Goes on from the picked item or the edge of the view, and around the trace's end. */
function toHit(backwards: boolean, wrapped = false): void {
  step(
    () => {
      const from = wrapped
        ? originOf(undefined, traceSpan.value[backwards ? "end" : "start"])
        : originOf(picked.value, timeAt(view.value, Number(backwards)));
      return searchText.value ? { among: { text: searchText.value }, from, backwards } : undefined;
    },
    (hit) => (hit ? showNearby(pickedOf(hit)) : wrapped || toHit(backwards, true)),
  );
}

const isSearching = () => searchText.value !== "";

registerCommands(
  { title: "Search", key: "/", run: () => document.querySelector<HTMLInputElement>(".search input")?.select() },
  { title: "Next hit", key: "n", when: isSearching, run: () => toHit(false) },
  { title: "Previous hit", key: "N", when: isSearching, run: () => toHit(true) },
);

/** Where the whole trace has too many hits to list, a small part of it may not. */
const closerLook = computed(() => {
  const [whole, span] = [found.value, wish.value?.span];
  const isPart = span && 4n * (BigInt(span.end) - BigInt(span.start)) < traceSpan.value.end - traceSpan.value.start;
  return whole && whole.count > whole.hits.length && isPart ? `${span.start} ${span.end}` : "";
});

function useHits(request: SearchRequest | undefined, target: typeof found) {
  const answer = useAnswer<SearchReply>("search", request);
  useEffect(() => {
    target.value = answer.value;
  }, [answer.value]);
  return answer;
}

function tally({ count, hits }: SearchReply): string {
  const item = picked.value;
  const index = hits
    .map(pickedOf)
    .findIndex(
      ({ kind, key, id, span }) =>
        kind === item?.kind && key === item.key && id === item.id && span.start === item.span.start,
    );
  if (index >= 0) return `${formatCount(index + 1)} of ${formatCount(count)}`;
  return count === 0 ? "No hits" : counted(count, "hit");
}

export function Search() {
  const text = searchText.value;
  const [start, end] = closerLook.value.split(" ");
  const { value, busy, share } = useHits(text ? { text, span: null } : undefined, found);
  useHits(text && start && end ? { text, span: { start, end } } : undefined, foundInView);
  useLayoutEffect(() => cancelStep, [text]);
  const onKeyDown = (event: KeyboardEvent) =>
    event.key === "Enter" && event.target instanceof HTMLInputElement && toHit(event.shiftKey);
  const progress = busy && share > 0 ? ` in ${Math.floor(100 * share)}%` : "";
  return (
    <search class="search" aria-busy={busy} onKeyDown={onKeyDown}>
      {text && (
        <>
          <output class="muted">{value ? tally(value) + progress : "Searching…"}</output>
          <IconButton icon="left" label="Previous hit (Shift Enter)" onClick={() => toHit(true)} />
          <IconButton icon="right" label="Next hit (Enter)" onClick={() => toHit(false)} />
        </>
      )}
      <Filter label="Search" setting={searchText} />
    </search>
  );
}
