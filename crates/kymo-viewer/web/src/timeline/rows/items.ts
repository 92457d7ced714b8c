// Asks the server for the item that a cell stands for, and says in a tooltip what it is.

import { api } from "../../api/client";
import { cellSpan } from "../../api/picture";
import type {
  CollectionInfo,
  EventInfo,
  Item,
  ItemKind,
  LockInfo,
  MessageInfo,
  SampleInfo,
  StateInfo,
  StayInfo,
  TimeSpan,
  ZoneInfo,
  ZoneState,
} from "../../api/types";
import { capitalised, counted, formatDuration, formatExact, formatLocation, formatValue } from "../../format";
import { cellNear } from "../../pictures/projection";
import { factsOf } from "../../shell/Facts";
import type { Tip } from "../../shell/Tooltip";
import { itemRequest, KINDS_BY_LANE, type Picked } from "../../state/item";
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

function eventTip({ span, site, category, scope, fields }: EventInfo): Tip {
  return {
    title: site.name,
    subtitles: [category ? `event in ${category}` : "event", formatLocation(site)],
    facts: [...factsOf({ Time: startOf(span), Scope: scope === "thread" ? null : scope }), ...fields],
  };
}

function collectionTip({ span, reason, pauseNs, condemnedBytes, survivedBytes, fields }: CollectionInfo): Tip {
  const facts = factsOf({
    Duration: lengthOf(span),
    Start: startOf(span),
    Paused: formatExact(BigInt(pauseNs)),
    Condemned: formatValue(condemnedBytes, "bytes"),
    Survived: formatValue(survivedBytes, "bytes"),
  });
  return { title: "Collection", subtitles: [reason], facts: [...facts, ...fields] };
}

function stateTip({ span, row, cpu, ...state }: StateInfo): Tip {
  const [isRunning, isBlocked] = [row === 0, row === 2];
  return {
    title: isRunning ? "Running" : isBlocked ? `Blocked, ${state.leftAs}` : "Runnable, waiting for a CPU",
    subtitles: [state.thread],
    facts: factsOf({
      Duration: lengthOf(span),
      Start: startOf(span),
      CPU: isRunning && cpu !== null ? `${cpu}${state.migrated ? ", after another" : ""}` : null,
      "Wait reason": isBlocked ? state.waitReason : null,
      "Woken by": state.wokenBy,
      "Preempted by": row === 1 ? state.preemptedBy : null,
      "Waited for a CPU": row !== 1 && state.runnableNs > 0 ? formatDuration(state.runnableNs) : null,
    }),
  };
}

export function messageTip({ time, severity, text, stack }: MessageInfo): Tip {
  return { title: "Message", subtitles: [severity], facts: [["Time", formatExact(BigInt(time))]], text, stack };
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
    case "event":
      return eventTip(item);
    case "collection":
      return collectionTip(item);
    case "state":
      return stateTip(item);
  }
}

/** What the tooltip of a picked item says. */
export async function describe(picked: Picked): Promise<Tip> {
  const [request, span] = [itemRequest(picked), printSpan(picked.span)];
  const item = request && (await api.item(request));
  if (item) return tipOf(item);
  const [message] = picked.kind === "message" ? await api.messages({ track: picked.key, span, limit: 1 }) : [];
  if (message) return messageTip(message);
  const title = `${capitalised(picked.kind)} ${picked.id ?? ""}`;
  return { title, facts: factsOf({ Duration: lengthOf(span), Start: startOf(span) }) };
}

/** One lane of a picture, and what its items are called. */
interface Lane {
  kind: ItemKind;
  key: number;
  row: number;
  noun: string;
  /** How many pixels from an item the pointer may be. */
  reach?: number;
}

/** The item of a lane that is under the pointer. The lane is drawn in `band`. */
export async function inspectItem(
  probe: Probe,
  { noun, reach = REACH_PX, ...lane }: Lane,
  band: Band,
): Promise<Finding | undefined> {
  const { picture } = probe.projection;
  const cell = cellNear(probe.projection, picture.cells(lane.kind, lane.key, lane.row), probe.x, reach);
  const item = cell && (await api.item({ ...lane, span: printSpan(cellSpan(picture, cell)) }));
  if (!cell || !item) return;
  const tip = tipOf(item);
  const caveat = item.kind === "zone" ? CAVEATS[picture.looks[cell.tag]?.state ?? "complete"] : tip.note;
  const run = `${item.kind === "sample" || item.kind === "event" ? "One" : "The longest"} in a run of ${counted(cell.count, noun)}.`;
  return {
    tip: { ...tip, note: caveat ?? (cell.count > 1 ? run : undefined) },
    item: { span: parseSpan(item.span), band },
    pick: {
      ...lane,
      kind: KINDS_BY_LANE[lane.kind],
      span: parseSpan(item.span),
      id: "id" in item ? item.id : undefined,
    },
  };
}
