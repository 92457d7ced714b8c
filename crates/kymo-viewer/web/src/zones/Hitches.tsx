// The frames, or the zones of one name, that took half as long again as usual, grouped by their first cause.

import { signal, useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { useAnswer } from "../api/answer";
import { capitalised, counted, formatDuration } from "../format";
import { Meter } from "../parts/Cells";
import { type Column, countColumn, durationColumn, type Order, timeColumn } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Segments, Toolbar } from "../parts/Toolbar";
import { picked, range, show, showZone } from "../state/focus";
import { frameSet } from "../state/frames";
import { selection } from "../state/navigation";
import { durationOf, parseSpan, type Span } from "../time/span";
import { KINDS, plainly, Words } from "./Explanation";
import { hitchesOf, SitePicker, useSites } from "./subject";
import type { Explained, ExplainRequest, ExplainSubject, ExplanationInfo } from "./types";

type Group = ExplanationInfo[];

const order = signal<Order>({ sort: "duration", descending: true });
const SUBJECTS = [
  ["frames", "Frames"],
  ["zone", "A zone"],
] as const;

const lengthOf = (hitch: ExplanationInfo) => durationOf(parseSpan(hitch.span));
const kindOf = ([first]: Group) => KINDS[first?.causes[0]?.kind ?? "other"];
const nameOf = ([first]: Group) => first?.causes[0]?.name ?? "";
const titleOf = (group: Group) => `${kindOf(group)}: ${nameOf(group)}`;

function groupColumns(groups: Group[], typicalNs: number): Column<Group>[] {
  const lost = (group: Group) => group.reduce((sum, hitch) => sum + lengthOf(hitch) - typicalNs, 0);
  const most = Math.max(...groups.map(lost));
  const cause = (group: Group) => (
    <>
      <span class="kind muted">{kindOf(group)}</span> {nameOf(group)}
    </>
  );
  const meter = (group: Group) => <Meter share={lost(group) / most} text={formatDuration(lost(group))} />;
  return [
    { id: "cause", title: "First cause", value: titleOf, cell: cause },
    countColumn("count", "Hitches", (group) => group.length, { width: 56 }),
    durationColumn("lost", "Time lost", lost, { width: 116, cell: meter }),
  ];
}

function hitchColumns(areFrames: boolean): Column<ExplanationInfo>[] {
  const why = (hitch: ExplanationInfo) => hitch.causes[0]?.sentence ?? [];
  return [
    areFrames
      ? countColumn("number", "Frame", (hitch) => Number(hitch.id), { width: 64 })
      : timeColumn("start", "Start", (hitch) => BigInt(hitch.span.start)),
    durationColumn("duration", "Duration", lengthOf),
    { id: "why", title: "Why", value: (hitch) => plainly(why(hitch)), cell: (hitch) => <Words words={why(hitch)} /> },
  ];
}

function Lists({ reply, set }: { reply: Explained; set: number | undefined }) {
  const chosen = useSignal<string>();
  const groups = reply.groups.filter(([first]) => first?.isHitch);
  const open = (hitch: ExplanationInfo) =>
    set === undefined
      ? showZone(hitch.id)
      : show({ kind: "frame", key: set, row: 0, id: hitch.id, span: parseSpan(hitch.span) });
  if (reply.refusal) return <Empty>{`${capitalised(reply.refusal)}.`}</Empty>;
  if (groups.length === 0) {
    const slowest = formatDuration(Math.max(...reply.groups.flat().map(lengthOf)));
    return (
      <Empty>{`No hitches: the slowest took ${slowest}, against a usual ${formatDuration(reply.typicalNs)}.`}</Empty>
    );
  }
  return (
    <div class="split hitches">
      <Table
        label="Causes"
        columns={groupColumns(groups, reply.typicalNs)}
        rows={groups}
        empty=""
        isCurrent={(group) => titleOf(group) === chosen.value}
        onSelect={(group) => {
          chosen.value = titleOf(group) === chosen.value ? undefined : titleOf(group);
          if (chosen.value && group[0]) open(group[0]);
        }}
      />
      <Table
        label="Hitches"
        columns={hitchColumns(set !== undefined)}
        rows={groups.find((group) => titleOf(group) === chosen.value) ?? groups.flat()}
        order={order}
        empty=""
        isCurrent={({ id }) => id === picked.value?.id}
        onSelect={open}
      />
    </div>
  );
}

/** The range to search. One inside the picked item, as after a click on a frame or a cause, leaves it as it was. */
function useRange() {
  const held = useRef({ span: null as typeof range.value, words: "Whole trace", seen: undefined as Span | undefined });
  const [item, seen] = [picked.value?.span, selection.value];
  if (seen !== held.current.seen) {
    const isInside = item && seen && item.start <= seen.start && seen.end <= item.end;
    held.current = isInside ? { ...held.current, seen } : { span: range.value, words: describeRange(), seen };
  }
  return held.current;
}

export function Hitches() {
  const set = hitchesOf.value === "frames" ? frameSet.value?.id : undefined;
  const { sites, site, whyNone } = useSites(set === undefined);
  const ofZone = site === undefined ? undefined : ({ kind: "site", site } as const);
  const subject: ExplainSubject | undefined = set === undefined ? ofZone : { kind: "frames", set, number: null };
  const { span, words } = useRange();
  const answer = useAnswer<Explained, ExplainRequest>("zones/explain", subject && { subject, span });
  const reply = answer.value?.refusal === null ? answer.value : undefined;
  const listed = reply?.groups.flat().filter((it) => it.isHitch).length ?? 0;
  const summary = [
    words,
    reply &&
      `${counted(reply.instances, set === undefined ? "zone" : "frame")}, usually ${formatDuration(reply.typicalNs)}`,
    reply && (reply.hitches !== null || !reply.isCut) && counted(reply.hitches ?? listed, "hitch", "hitches"),
    reply?.isCut && `the worst ${listed} are listed`,
  ];
  return (
    <>
      <Toolbar answer={answer} summary={summary}>
        {frameSet.value && <Segments label="Hitches of" setting={hitchesOf} choices={SUBJECTS} />}
        {set === undefined && <SitePicker sites={sites} site={site} />}
      </Toolbar>
      {subject ? (
        <Answered answer={answer}>{(reply) => <Lists reply={reply} set={set} />}</Answered>
      ) : (
        <Empty>{whyNone}</Empty>
      )}
    </>
  );
}
