// This trace against a baseline: what changed, ranked by effect, and where in the call tree.

import { signal, useSignal } from "@preact/signals";
import { type Answer, useAnswer } from "../api/answer";
import { counted, formatCount, formatDuration, formatValue } from "../format";
import type { Column, Order } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Filter, Segments, Toolbar } from "../parts/Toolbar";
import { chooseFile } from "../state/files";
import { range } from "../state/focus";
import { choiceOption, flagOption, textOption } from "../state/options";
import { status } from "../state/trace";
import { formatSigned } from "./Explanation";
import { DIRECTIONS, Flame, focusOption } from "./Flame";
import { Histogram } from "./Histogram";
import { SOURCES, SourceChoice, sourceOption } from "./sources";
import type {
  BucketInfo,
  ChangeInfo,
  ComparedFlameRequest,
  Comparison,
  FlameGraph,
  OverlayRequest,
  Subject,
} from "./types";

const VIEWS = [
  ["table", "Changes"],
  ["flame", "Flame graph"],
] as const;
const VERDICTS = {
  worse: "slower",
  better: "faster",
  new: "new",
  vanished: "vanished",
  absorbed: "absorbed",
  same: "same",
  tooFew: "too few",
};
const KINDS = { common: "", zone: "", frames: "(frame set)", memory: "(memory pool)" };

const view = choiceOption("compare.view", ["table", "flame"]);
const filter = textOption("compare.filter");
const bottomUp = flagOption("compare.up");
const focus = focusOption("compare.focus", bottomUp);
const source = sourceOption("compare.source", ["zones", "gpu", "samples", "waits", "allocations"]);
/** At first the rows are in the server's order, with the changes before the rest. */
const order = signal<Order>({ sort: "", descending: true });

const isMemory = (row: ChangeInfo) => row.subject.kind === "memory";
const formatOf = (row: ChangeInfo) => (isMemory(row) ? (bytes: number) => formatValue(bytes, "bytes") : formatDuration);
const percent = (value: number) =>
  formatSigned(
    value,
    (size) => `${size < 99.95 ? size.toFixed(1) : size < 1e6 ? formatCount(Math.round(size)) : size.toExponential(0)}%`,
  );

function verdictOf(row: ChangeInfo): string {
  const ofMemory = isMemory(row) && { worse: "larger", better: "smaller" }[row.verdict as string];
  return `${ofMemory || VERDICTS[row.verdict]}${row.measure === "mean" && row.change ? " (mean)" : ""}`;
}

function callsOf({ base, new: now, ...row }: ChangeInfo): string {
  const counts = [base, now].flatMap((level) => (level ? [formatCount(Number(level.calls.toFixed(2)))] : []));
  return row.subject.kind === "memory" ? "" : [...new Set(counts)].join(" → ");
}

function columnsOf(isPerFrame: boolean): Column<ChangeInfo>[] {
  const per = isPerFrame ? "frame" : "call";
  const amount = (id: "base" | "new", title: string): Column<ChangeInfo> => ({
    id,
    title,
    hint: `A zone's self time per ${per}, a frame's length, or a pool's peak`,
    width: 76,
    numeric: true,
    value: (row) => row[id] && Math.round(row[id].value),
    cell: (row) => row[id] && formatOf(row)(row[id].value),
  });
  const name = ({ subject }: ChangeInfo) => (
    <>
      {subject.name} <span class="muted">{KINDS[subject.kind]}</span>
    </>
  );
  const interval = (row: ChangeInfo) => row.change?.slice(1).map(percent).join(" to ") ?? null;
  return [
    { id: "name", title: "Name", value: (row) => row.subject.name, cell: name },
    {
      id: "verdict",
      title: "Verdict",
      width: 104,
      value: verdictOf,
      cell: (row) => <span class={`verdict ${row.verdict}`}>{verdictOf(row)}</span>,
    },
    {
      id: "effect",
      title: "Effect",
      hint: `What the change adds to each ${isPerFrame ? "frame" : "run"}`,
      width: 76,
      numeric: true,
      value: (row) => (row.verdict === "tooFew" ? null : Math.round(row.effect)),
      cell: (row) => row.verdict !== "tooFew" && formatSigned(row.effect, formatOf(row)),
    },
    {
      id: "change",
      title: "Change",
      hint: "A zone's leaves out a shift that all zones share, if that is within the noise",
      width: 72,
      numeric: true,
      unit: "%",
      value: (row) => row.change?.[0] ?? null,
      cell: (row) => row.change && percent(row.change[0]),
    },
    {
      id: "interval",
      title: "99% interval",
      width: 136,
      numeric: true,
      sortable: false,
      value: interval,
      cell: (row) => <span class="muted">{interval(row)}</span>,
    },
    amount("base", "Baseline"),
    amount("new", "This trace"),
    {
      id: "calls",
      title: "Calls",
      hint: `Per ${isPerFrame ? "frame" : "run"}`,
      width: 116,
      numeric: true,
      sortable: false,
      value: callsOf,
    },
  ];
}

function Legend({ entries }: { entries: [colour: string, title: string][] }) {
  return (
    <span class="legend muted">
      {entries.map(([colour, title]) => (
        <span>
          <span class="swatch" style={{ background: `var(--${colour})` }} />
          {title}
        </span>
      ))}
    </span>
  );
}

function Overlay({ subject }: { subject: Subject }) {
  const answer = useAnswer<[BucketInfo[], BucketInfo[]], OverlayRequest>("zones/compare/histograms", {
    subject,
    span: range.value,
  });
  return (
    <div class="times">
      <div class="axes">
        <strong>{subject.name}</strong>
        <span class="muted">durations</span>
        <span class="spacer" />
        <Legend
          entries={[
            ["accent", "Baseline"],
            ["warning", "This trace"],
          ]}
        />
      </div>
      <Answered answer={answer}>
        {([base, now]) =>
          base.length + now.length > 0 ? (
            <Histogram
              series={[
                { title: "Baseline", buckets: base, colour: "accent" },
                { title: "This trace", buckets: now, colour: "warning" },
              ]}
              logTime
              logCount={false}
            />
          ) : (
            <Empty>Only zones and frames have durations to draw.</Empty>
          )
        }
      </Answered>
    </div>
  );
}

function Changes({ comparison }: { comparison: Comparison }) {
  const chosen = useSignal("");
  const rows = comparison.rows.filter(({ subject }) => subject.name.toLowerCase().includes(filter.value.toLowerCase()));
  const current =
    rows.find(({ subject }) => JSON.stringify(subject) === chosen.value) ??
    rows.find(({ subject }) => subject.kind !== "common");
  return (
    <div class="split changes">
      <Table
        label="Changes"
        columns={columnsOf(comparison.isPerFrame)}
        rows={rows}
        order={order}
        empty="No name matches the filter."
        isCurrent={(row) => row === current}
        onSelect={({ subject }) => {
          chosen.value = JSON.stringify(subject);
        }}
      />
      {current && <Overlay subject={current.subject} />}
    </div>
  );
}

function summaryOf({ value: it }: Answer<Comparison>) {
  const isShifted = it?.rows.some(({ subject, verdict }) => subject.kind === "common" && verdict === "same");
  const sides = range.value ? `${describeRange()} against the whole baseline` : "Whole traces";
  const unframed = view.value === "table" ? "per call" : range.value ? "in equal time" : "per run";
  return [
    it && `${sides}, ${it.isPerFrame ? "per frame" : unframed}`,
    isShifted && view.value === "table" && "net of the shift in all zones",
    it?.isUnlike && "most zones differ, as in two programs",
    it?.hasLosses && "events were lost, so calls are not judged",
    it && it.subjects > it.rows.length && `the first ${counted(it.rows.length, "row")}`,
    "run-to-run noise is unknown",
  ];
}

function Compared({ baseline }: { baseline: string }) {
  const isFlame = view.value === "flame";
  const answer = useAnswer<Comparison>("zones/compare", range.value);
  const request = { source: source.value, bottomUp: bottomUp.value, focus: focus.value, span: range.value };
  const graph = useAnswer<FlameGraph, ComparedFlameRequest>("zones/compare/flame", isFlame ? request : undefined);
  // The graph waits for the table's work, so the two stop and start together.
  const flame: Answer<FlameGraph> = {
    ...graph,
    share: graph.busy ? (answer.share + graph.share) / 2 : graph.share,
    cancel() {
      for (const it of [answer, graph]) if (it.busy) it.cancel();
    },
    retry() {
      for (const it of [answer, graph]) it.retry();
    },
  };
  const compared = answer.value?.isPerFrame ? "per frame" : range.value ? "in equal time" : "in all";
  return (
    <>
      <Toolbar answer={isFlame ? flame : answer} summary={summaryOf(answer)}>
        <Segments label="View" setting={view} choices={VIEWS} />
        {isFlame && <SourceChoice setting={source} />}
        {isFlame && <Segments label="Direction" setting={bottomUp} choices={DIRECTIONS} />}
        <Filter label={isFlame ? "Highlight names" : "Filter names"} setting={filter} />
        {isFlame && (
          <Legend
            entries={[
              ["danger", "More"],
              ["accent", "Less"],
            ]}
          />
        )}
        <button type="button" class="link crumb" title="Choose another baseline" onClick={() => chooseFile("baseline")}>
          {`Against ${baseline}`}
        </button>
      </Toolbar>
      {isFlame ? (
        <Answered answer={flame}>
          {(graph) =>
            graph.boxes.length > 1 ? (
              <Flame graph={graph} source={source.value} focus={focus} sought={filter.value} compared={compared} />
            ) : (
              <Empty>{`${SOURCES[source.value].none} in either trace.`}</Empty>
            )
          }
        </Answered>
      ) : (
        <Answered answer={answer}>{(comparison) => <Changes comparison={comparison} />}</Answered>
      )}
    </>
  );
}

export function Compare() {
  const baseline = status.value?.baseline;
  if (baseline) return <Compared key={`${baseline} ${source.value}`} baseline={baseline} />;
  return (
    <div class="nothing">
      <p>
        Compare this trace with an earlier run of the program, in any format that kymo opens. You can also start with{" "}
        <code>kymo view NEW --compare BASE</code>.
      </p>
      <button type="button" class="action" onClick={() => chooseFile("baseline")}>
        Choose a baseline…
      </button>
    </div>
  );
}
