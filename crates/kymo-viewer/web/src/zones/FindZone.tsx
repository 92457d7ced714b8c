// One site: how its times are spread, and its instances, the longest first.

import { type Signal, signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { useAnswer } from "../api/answer";
import { counted, formatCount, formatDuration } from "../format";
import { type Column, countColumn, durationColumn, type Order, timeColumn } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { Choice, describeRange, Segments, Toggle, Toolbar } from "../parts/Toolbar";
import { marks, picked, range, show } from "../state/focus";
import { choiceOption, flagOption, textOption } from "../state/options";
import { status } from "../state/trace";
import { parseSpan } from "../time/span";
import { Histogram } from "./Histogram";
import { ThreadFilter, thread, where } from "./sources";
import { SitePicker, useSites } from "./subject";
import type {
  FindMeasure,
  FindScope,
  GroupBy,
  GroupInfo,
  InstanceInfo,
  Instances,
  InstancesRequest,
  TimesInfo,
} from "./types";
import { pickedZone } from "./ZoneDetails";

type Between = Signal<[number, number] | undefined>;

const PERCENTILES = ["Median", "p90", "p99", "p99.9"];
const MEASURES: Record<FindMeasure, string> = { duration: "Duration", self: "Self", onCpu: "On a core" };
const GROUPINGS = [
  ["", "Nothing"],
  ["thread", "Thread"],
  ["parent", "Parent"],
  ["text", "Text"],
  ["stack", "Stack"],
] as const;
const FIELD = "field.";

const measure = choiceOption("find.time", ["duration", "self", "onCpu"]);
const [logTime, logCount] = [flagOption("find.logTime", true), flagOption("find.logCount", true)];
const grouping = textOption("find.group");
const [order, groupOrder] = [
  signal<Order>({ sort: "time", descending: true }),
  signal<Order>({ sort: "total", descending: true }),
];

function groupBy(): GroupBy | null {
  if (grouping.value.startsWith(FIELD)) return { field: grouping.value.slice(FIELD.length) };
  return GROUPINGS.find(([id]) => id === grouping.value)?.[0] || null;
}

function Times({ times, between }: { times: TimesInfo; between: Between }) {
  const percentiles = times.percentilesNs.map((ns, index): [string, number] => [PERCENTILES[index] ?? "", ns]);
  const figures: [string, number][] = [
    ["Total", times.totalNs],
    ["Mean", times.totalNs / times.count],
    ["Std dev", times.stdNs],
    ["Min", times.minNs],
    ...percentiles,
    ["Max", times.maxNs],
  ];
  return (
    <div class="times">
      <dl class="figures">
        {figures.map(([name, ns]) => (
          <div>
            <dt class="muted">{name}</dt>
            <dd>{formatDuration(ns)}</dd>
          </div>
        ))}
      </dl>
      <Histogram
        series={[{ title: "Zones", buckets: times.buckets, colour: "bar" }]}
        logTime={logTime.value}
        logCount={logCount.value}
        marks={percentiles}
        between={between}
      />
      <div class="axes muted">
        <Toggle label="Log time" setting={logTime} />
        <Toggle label="Log count" setting={logCount} />
        <span class="spacer" />
        {between.value ? "Click beside the bars to list all" : "Drag to list those instances"}
      </div>
    </div>
  );
}

function instanceColumns(rows: InstanceInfo[]): Column<InstanceInfo>[] {
  const hasNotes = rows.some((row) => row.notes);
  const notes: Column<InstanceInfo> = { id: "notes", title: "Text and fields", value: (row) => row.notes };
  return [
    durationColumn("time", MEASURES[measure.value], (row) => row.ns, { width: 76 }),
    timeColumn("start", "Start", (row) => BigInt(row.span.start), { width: 116 }),
    { id: "thread", title: "Thread", width: hasNotes ? 84 : undefined, value: (row) => row.thread },
    ...(hasNotes ? [notes] : []),
  ];
}

function groupColumns(title: string): Column<GroupInfo>[] {
  return [
    { id: "value", title, value: (row) => row.value, cell: (row) => row.value || <span class="muted">(none)</span> },
    countColumn("count", "Count", (row) => row.count, { width: 80 }),
    durationColumn("total", "Total", (row) => row.totalNs, { width: 68 }),
    durationColumn("mean", "Mean", (row) => Math.round(row.totalNs / row.count), { width: 62 }),
    durationColumn("max", "Max", (row) => row.maxNs, { width: 62 }),
  ];
}

function Listing({ scope, between }: { scope: FindScope; between: Between }) {
  const chosen = useSignal<{ by: string; value: string }>();
  const [by, group] = [groupBy(), chosen.value?.by === grouping.value ? chosen.value.value : null];
  const answer = useAnswer<Instances, InstancesRequest>("zones/instances", {
    scope,
    between: between.value ?? null,
    grouping: by,
    group,
  });
  const flagged = between.value || group !== null ? answer.value?.instances : undefined;
  useEffect(() => {
    marks.value = flagged?.map(({ track, depth, span }) => ({ track, depth, span: parseSpan(span) })) ?? [];
    return () => {
      marks.value = [];
    };
  }, [flagged]);

  const fields = new Set([...(answer.value?.fields ?? []), ...(by instanceof Object ? [by.field] : [])]);
  const choices = [...GROUPINGS, ...[...fields].sort().map((name) => [FIELD + name, `Field ${name}`] as const)];
  const [reply, isGrouped] = [answer.value, by !== null && group === null];
  const summary = [
    between.value?.map(formatDuration).join(" to "),
    reply && isGrouped && counted(reply.groups.length, "group"),
    isGrouped && reply?.ungrouped && `${counted(reply.ungrouped, "zone")} in others`,
    reply &&
      !isGrouped &&
      (reply.isCut ? `The longest ${formatCount(reply.instances.length)}` : counted(reply.instances.length, "zone")),
  ];
  const choose = (row?: GroupInfo) => {
    chosen.value = row && { by: grouping.value, value: row.value };
  };
  return (
    <div class="listing">
      <Toolbar answer={answer} summary={summary}>
        <Choice<string> label="Group by" setting={grouping} choices={choices} />
        {group !== null && (
          <button type="button" class="link crumb" title="Back to the groups" onClick={() => choose()}>
            {`‹ ${group || "(none)"}`}
          </button>
        )}
      </Toolbar>
      <Answered answer={answer}>
        {({ groups, instances }) =>
          isGrouped ? (
            <Table
              key="groups"
              label="Groups"
              columns={groupColumns(choices.find(([id]) => id === grouping.value)?.[1] ?? "")}
              rows={groups}
              order={groupOrder}
              empty={answer.busy ? "" : "No zone took that long."}
              onSelect={choose}
            />
          ) : (
            <Table
              key="instances"
              label="Instances"
              columns={instanceColumns(instances)}
              rows={instances}
              order={order}
              empty={answer.busy ? "" : "No zone took that long."}
              isCurrent={({ id }) => picked.value?.kind === "zone" && id === picked.value.id}
              onSelect={(row) => show(pickedZone(row))}
            />
          )
        }
      </Answered>
    </div>
  );
}

function Found({ scope, times }: { scope: FindScope; times: TimesInfo }) {
  const between: Between = useSignal();
  return (
    <div class="split find">
      <Times times={times} between={between} />
      <Listing scope={scope} between={between} />
    </div>
  );
}

/** The time on a core is offered where the trace has context switches. */
function measures() {
  const isOffered = (id: FindMeasure) => id !== "onCpu" || id === measure.value || status.value?.cpus.length;
  return (Object.keys(MEASURES) as FindMeasure[]).filter(isOffered).map((id) => [id, MEASURES[id]] as const);
}

function whyEmpty({ site }: TimesInfo): string {
  return measure.value === "onCpu"
    ? `Context switches cover no finished “${site.name}” ${where()}.`
    : `No finished “${site.name}” starts ${where()}.`;
}

export function FindZone() {
  const { sites, site, whyNone } = useSites();
  const scope =
    site === undefined ? undefined : { site, span: range.value, thread: thread.value, measure: measure.value };
  const answer = useAnswer<TimesInfo, FindScope>("zones/histogram", scope);
  return (
    <>
      <Toolbar answer={answer} summary={[describeRange(), answer.value && counted(answer.value.count, "zone")]}>
        <SitePicker sites={sites} site={site} />
        <Segments label="Time" setting={measure} choices={measures()} />
        <ThreadFilter />
      </Toolbar>
      {scope ? (
        <Answered answer={answer}>
          {(times) =>
            times.count > 0 ? (
              <Found key={`${site} ${scope.measure}`} scope={scope} times={times} />
            ) : (
              <Empty>{answer.busy ? "" : whyEmpty(times)}</Empty>
            )
          }
        </Answered>
      ) : (
        <Empty>{whyNone}</Empty>
      )}
    </>
  );
}
