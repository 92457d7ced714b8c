// Goes from the picked zone to its neighbours, by keyboard.

import { originOf, pickedOf, step } from "../search/step";
import { registerCommands } from "../state/commands";
import { picked, showNearby, showZone } from "../state/focus";
import { view } from "../state/navigation";
import { timeAt } from "../time/view";
import { ofPicked } from "./arrows";
import { body, head } from "./scene";

const pickedZone = () => (picked.value?.kind === "zone" ? picked.value : undefined);

/** With no zone picked, it starts from the edge of the view, on the topmost track. */
function toNeighbour(backwards: boolean): void {
  const lanes = [...head.value, ...body.value].flatMap(({ row, band }) => row.lanes(band));
  step(() => {
    const zone = pickedZone();
    const track = zone?.key ?? lanes.find(({ kind }) => kind === "zones")?.key;
    if (track === undefined) return;
    const from = originOf(zone, timeAt(view.value, Number(backwards)));
    return { among: { lane: { track, depth: zone?.row ?? 0 } }, from, backwards };
  }, showHit);
}

const showHit: Parameters<typeof step>[1] = (hit) => hit && showNearby(pickedOf(hit));

function toRelative(levels: 1 | -1): void {
  const zone = pickedZone();
  if (!zone) return;
  const among = { lane: { track: zone.key, depth: zone.row + levels } };
  step(
    () => ({ among, from: originOf(zone, 0n), backwards: levels < 0 }),
    (hit) => hit && BigInt(hit.span.start) <= zone.span.end && showHit(hit),
  );
}

/** The zone at the far end of an arrow that leaves the picked one, or that reaches it. */
function linkedZone(near: "from" | "to"): string | undefined {
  const [id, far] = [pickedZone()?.id, near === "from" ? ("to" as const) : ("from" as const)];
  return (id && ofPicked.value.find((arrow) => arrow[near].zone === id && arrow[far].zone)?.[far].zone) ?? undefined;
}

function follow(title: string, key: string, near: "from" | "to") {
  return { title, key, when: () => Boolean(linkedZone(near)), run: () => showZone(linkedZone(near) ?? "", showNearby) };
}

registerCommands(
  { title: "Next zone", key: ".", run: () => toNeighbour(false) },
  { title: "Previous zone", key: ",", run: () => toNeighbour(true) },
  { title: "Up to the parent zone", key: "u", when: () => Boolean(pickedZone()?.row), run: () => toRelative(-1) },
  { title: "Into the first child zone", key: "i", when: () => Boolean(pickedZone()), run: () => toRelative(1) },
  follow("Follow an arrow forwards", "]", "from"),
  follow("Follow an arrow backwards", "[", "to"),
);
