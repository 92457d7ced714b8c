// Ways of going from frame to frame.

import { batch } from "@preact/signals";
import { askPanel } from "../api/answer";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { FramePlace, FrameTimes, FrameTimesRequest, TimeSpan } from "../api/types";
import { registerCommands } from "../state/commands";
import { picked, show, showNearby } from "../state/focus";
import { budgetNs, frameSet } from "../state/frames";
import type { Picked } from "../state/item";
import { selection, view } from "../state/navigation";
import { parseSpan } from "../time/span";
import { timeAt } from "../time/view";
import { TOLERANCE } from "./frame";

export function timesRequest(set: number, span: TimeSpan | null): FrameTimesRequest {
  return { set, span, budgetNs: Math.round(budgetNs.value * TOLERANCE) };
}

export function pickedFrame(set: number, { number, span }: FramePlace): Picked {
  return { kind: "frame", key: set, row: 0, id: String(number), span: parseSpan(span) };
}

/** Picks a frame and selects its range, so that every panel is about it. */
export function selectFrame(frame: Picked, go = show): void {
  batch(() => {
    go(frame);
    selection.value = frame.span;
  });
}

const enqueue = latestOnly();
const currentIn = (set: number) =>
  picked.value?.kind === "frame" && picked.value.key === set ? picked.value : undefined;

/** From one of the slowest frames, `onwards` goes to the next slowest. */
export function goToWorst(onwards: boolean): void {
  enqueue(async () => {
    const set = frameSet.value?.id;
    if (set === undefined) return;
    const { slowest } = await askPanel<FrameTimes>("frames/times", timesRequest(set, null));
    const rank = onwards ? slowest.findIndex(({ number }) => String(number) === currentIn(set)?.id) : -1;
    const frame = slowest[rank + 1] ?? slowest[0];
    if (frame) selectFrame(pickedFrame(set, frame));
  });
}

function stepFrame(backwards: boolean): void {
  enqueue(async () => {
    const set = frameSet.value?.id;
    if (set === undefined) return;
    const time = String(currentIn(set)?.span[backwards ? "start" : "end"] ?? timeAt(view.value, 0.5));
    const near = await api.nearFrame({ set, time, backwards });
    if (near) selectFrame(pickedFrame(set, near.frame), showNearby);
  });
}

const when = () => frameSet.value !== undefined;

registerCommands(
  { title: "Go to the worst frame, then the next worst", key: "h", when, run: () => goToWorst(true) },
  { title: "Next frame", key: ">", when, run: () => stepFrame(false) },
  { title: "Previous frame", key: "<", when, run: () => stepFrame(true) },
);
