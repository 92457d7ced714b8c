// The panel of frame times: their percentiles, the slowest frames, and the player.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import type { FramePlace, FrameTimes } from "../api/types";
import type { Panel } from "../dock/panel";
import { counted, formatCount, formatDuration } from "../format";
import { Meter } from "../parts/Cells";
import { type Column, countColumn, durationColumn, type Order, timeColumn } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Toolbar } from "../parts/Toolbar";
import { type Fact, Facts } from "../shell/Facts";
import { picked, range, show } from "../state/focus";
import { budgetNs, frameSet } from "../state/frames";
import { selection } from "../state/navigation";
import { durationOf, parseSpan } from "../time/span";
import { Player } from "./Player";
import { pickedFrame, timesRequest } from "./steps";

const PERCENTILES = ["Median", "p90", "p99", "p99.9"];
const order = signal<Order>({ sort: "duration", descending: true });

const lengthOf = (frame: FramePlace) => durationOf(parseSpan(frame.span));

function columnsOf(worstNs: number): Column<FramePlace>[] {
  const bar = (frame: FramePlace) => <Meter share={lengthOf(frame) / worstNs} text={formatDuration(lengthOf(frame))} />;
  return [
    countColumn("number", "Frame", (frame) => frame.number, { width: 64 }),
    timeColumn("start", "Start", (frame) => BigInt(frame.span.start)),
    durationColumn("duration", "Duration", lengthOf, { width: undefined, cell: bar }),
    durationColumn(
      "over",
      "Over budget",
      (frame) => (lengthOf(frame) > budgetNs.value ? Math.round(lengthOf(frame) - budgetNs.value) : null),
      { width: 96 },
    ),
  ];
}

function factsOf({ count, meanNs, percentilesNs, late, slowest: [worst] }: FrameTimes): Fact[] {
  if (!worst) return [];
  return [
    ["Mean", formatDuration(meanNs)],
    ...percentilesNs.map((ns, index): Fact => [PERCENTILES[index] ?? "", formatDuration(ns)]),
    ["Worst", formatDuration(lengthOf(worst))],
    ["Over budget", formatCount(late)],
    ["In budget", `${(Math.floor((1000 * (count - late)) / count) / 10).toFixed(1)}%`],
  ];
}

function Frames() {
  const set = frameSet.value;
  const item = picked.value?.kind === "frame" && picked.value.key === set?.id ? picked.value : undefined;
  // The range of one picked frame would leave nothing to compare it with.
  const isOneFrame = item && item.span.start === selection.value?.start && item.span.end === selection.value.end;
  const answer = useAnswer<FrameTimes>("frames/times", set && timesRequest(set.id, isOneFrame ? null : range.value));
  if (!set) return null;
  const summary = [isOneFrame ? "Whole trace" : describeRange(), answer.value && counted(answer.value.count, "frame")];
  return (
    <div class="split frames">
      <div class="times">
        <Toolbar answer={answer} summary={summary}>
          <strong>{`The slowest of “${set.name}”`}</strong>
        </Toolbar>
        <Answered answer={answer}>
          {(times) => (
            <div class="split">
              {times.count > 0 && <Facts facts={factsOf(times)} />}
              <Table
                label="Slowest frames"
                columns={columnsOf(Math.max(...times.slowest.map(lengthOf), 1))}
                rows={times.slowest}
                order={order}
                empty={answer.busy ? "" : "No frame starts in the selection."}
                isCurrent={({ number }) => String(number) === item?.id}
                onSelect={(frame) => show(pickedFrame(set.id, frame))}
              />
            </div>
          )}
        </Answered>
      </div>
      {set.images > 0 && <Player key={set.id} set={set.id} />}
    </div>
  );
}

export const FRAMES: Panel = {
  id: "frames",
  title: "Frames",
  Body: Frames,
  missing: ({ frameSets }) =>
    frameSets.length === 0 &&
    "This trace has no frames. Mark the end of each with kymo::frame!() or Tracy's FrameMark.",
};
