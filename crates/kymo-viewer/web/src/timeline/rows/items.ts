// Asks the server for the item that a cell stands for, and says in a tooltip what it is.

import { api } from "../../api/client";
import { cellSpan } from "../../api/picture";
import type { Item, ItemKind, LockInfo, SampleInfo, StayInfo, TimeSpan, ZoneInfo, ZoneState } from "../../api/types";
import { counted, formatExact, formatLocation } from "../../format";
import { cellNear } from "../../pictures/projection";
import { factsOf } from "../../shell/Facts";
import type { Tip } from "../../shell/Tooltip";
import type { Picked } from "../../state/item";
import { parseSpan, printSpan } from "../../time/span";
import type { Band, Finding, Probe } from "../row";

const REACH_PX = 2;

const CAVEATS: Record<ZoneState, string | undefined> = {
  complete: undefined,
  unfinished: "Unfinished: its end has not been seen, so it lasted at least this long.",
  partial: "Partial: its begin was lost, so it lasted at least this long.",
};

function lengthOf({ start, end }: TimeSpan): string {
  return formatExact(BigInt(end) - BigInt(start));
}

function startOf({ start }: TimeSpan): string {
  return formatExact(BigInt(start));
}

/** Such as "20 µs earlier". Clocks that disagree can put a cause after its effect. */
function lead(cause: string, { start }: TimeSpan): string {
  const ns = BigInt(start) - BigInt(cause);
  return ns < 0n ? `${formatExact(-ns)} later` : `${formatExact(ns)} earlier`;
}

function zoneTip({ site, label, span, submitted, ...zone }: ZoneInfo): Tip {
  return {
    title: label ?? site.name,
    subtitles: [
      label === null ? "" : site.name,
      site.function === site.name ? "" : site.function,
      formatLocation(site),
    ],
    facts: [
      ...factsOf({
        Duration: lengthOf(span),
        "Self time": formatExact(BigInt(zone.selfNs)),
        Start: startOf(span),
        Submitted: submitted && lead(submitted.time, span),
        "Submitted by": submitted?.by,
      }),
      ...zone.fields,
    ],
    text: zone.text ?? undefined,
    stack: zone.stack,
  };
}

function lockTip({ name, site, wait, hold, blocker, mark, ...lock }: LockInfo): Tip {
  const unreleased = lock.released ? undefined : "Its release has not been seen, so it was held at least this long.";
  return {
    title: name,
    subtitles: [lock.shared ? "lock, shared" : "lock, exclusive", formatLocation(site)],
    facts: factsOf({
      Thread: lock.track,
      Asked: startOf(wait),
      Waited: lengthOf(wait),
      "Waited for": blocker,
      Held: hold && lengthOf(hold),
      Marked: mark && [mark.name, formatLocation(mark)].filter(Boolean).join(" · "),
    }),
    note: hold ? unreleased : "This wait has not ended: the lock was never obtained.",
  };
}

function stayTip({ span, process, pid, woken, ...stay }: StayInfo): Tip {
  return {
    title: stay.thread ?? `thread ${stay.tid}`,
    facts: factsOf({
      Thread: String(stay.tid),
      Process: process && pid !== null ? `${process} (${pid})` : pid?.toString(),
      Duration: lengthOf(span),
      Start: startOf(span),
      Woken: woken && lead(woken.time, span),
      "Woken by": woken?.by,
      "End state": stay.endState,
      "Wait reason": stay.waitReason,
    }),
  };
}

function sampleTip({ span, trigger, stack }: SampleInfo): Tip {
  return { title: "Sample", subtitles: [`taken ${trigger}`], facts: [["Time", startOf(span)]], stack };
}

function tipOf(item: Item): Tip {
  switch (item.kind) {
    case "zone":
      return zoneTip(item);
    case "lock":
      return lockTip(item);
    case "stay":
      return stayTip(item);
    case "sample":
      return sampleTip(item);
  }
}

const PICKED_KINDS: Record<ItemKind, Picked["kind"]> = {
  zones: "zone",
  locks: "lock",
  stays: "stay",
  samples: "sample",
  hardwareSamples: "hardwareSample",
};

/** What the tooltip of a picked item says. */
export async function describe({ kind: picked, key, row, span }: Picked): Promise<Tip> {
  const kind = (Object.keys(PICKED_KINDS) as ItemKind[]).find((kind) => PICKED_KINDS[kind] === picked);
  const item = kind && (await api.item({ kind, key, row, span: printSpan(span) }));
  return item ? tipOf(item) : { title: picked, facts: [["Start", formatExact(span.start)]] };
}

/** One lane of a picture, and what its items are called. */
interface Lane {
  kind: ItemKind;
  key: number;
  row: number;
  noun: string;
}

/** The item of a lane that is under the pointer. The lane is drawn in `band`. */
export async function inspectItem(probe: Probe, { noun, ...lane }: Lane, band: Band): Promise<Finding | undefined> {
  const { picture } = probe.projection;
  const cell = cellNear(probe.projection, picture.cells(lane.kind, lane.key, lane.row), probe.x, REACH_PX);
  const item = cell && (await api.item({ ...lane, span: printSpan(cellSpan(picture, cell)) }));
  if (!cell || !item) return;
  const tip = tipOf(item);
  const caveat = item.kind === "zone" ? CAVEATS[picture.looks[cell.tag]?.state ?? "complete"] : tip.note;
  const run = `${item.kind === "sample" ? "One" : "The longest"} in a run of ${counted(cell.count, noun)}.`;
  return {
    tip: { ...tip, note: caveat ?? (cell.count > 1 ? run : undefined) },
    item: { span: parseSpan(item.span), band },
    pick: {
      ...lane,
      kind: PICKED_KINDS[lane.kind],
      span: parseSpan(item.span),
      id: "id" in item ? item.id : undefined,
    },
  };
}
