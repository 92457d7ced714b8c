// What garbage collection cost one process.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { counted, formatCount, formatDuration, formatValue } from "../format";
import { Meter } from "../parts/Cells";
import { bytesColumn, type Column, countColumn, durationColumn, type Order, timeColumn } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { Table } from "../parts/Table";
import { Choice, describeRange, Toolbar } from "../parts/Toolbar";
import { range, show } from "../state/focus";
import type { Picked } from "../state/item";
import { lookAt } from "../state/navigation";
import { numberOption } from "../state/options";
import { status } from "../state/trace";
import { durationOf, parseSpan } from "../time/span";
import { formatBytes, formatShare, isPicked, Pane, Sparkline, textColumn } from "./cells";
import type { CollectionRow, CollectionsReply, CollectionsRequest, Mortality } from "./types";

const process = numberOption("collections.process", undefined);
const order = signal<Order>({ sort: "pause", descending: true });

const COLUMNS: Column<CollectionRow>[] = [
  timeColumn("start", "Start", (row) => BigInt(row.span.start), { width: 116 }),
  textColumn("Reason", (row) => row.reason),
  durationColumn("pause", "Paused", (row) => row.pauseNs),
  bytesColumn("condemned", "Condemned", (row) => row.memory.condemnedBytes),
  countColumn("mortality", "Mortality", (row) => row.memory.mortality, {
    width: 72,
    cell: ({ memory }) => memory.mortality !== null && formatShare(memory.mortality),
  }),
];

function itemOf(row: CollectionRow): Picked {
  return { kind: "collection", key: row.track, row: 0, span: parseSpan(row.span) };
}

function Pauses({ pauses, pausedNs, rangeNs, percentiles, longestPause }: CollectionsReply) {
  const longest = longestPause && parseSpan(longestPause);
  return (
    <section class="optional" aria-label="Pauses">
      <h2>Pauses</h2>
      <dl class="readings">
        <dt>Count</dt>
        <dd>{formatCount(pauses)}</dd>
        <dt>Total</dt>
        <dd>{formatDuration(pausedNs)}</dd>
        <dt>Of the range</dt>
        <dd>{formatShare(pausedNs / (rangeNs || 1))}</dd>
        {percentiles.map(([percent, ns]) => [
          <dt>{percent === 50 ? "Median" : `p${percent}`}</dt>,
          <dd>{formatDuration(ns)}</dd>,
        ])}
        {longest && [
          <dt>Longest</dt>,
          <dd>
            <button type="button" class="link" onClick={() => lookAt(longest)}>
              {formatDuration(durationOf(longest))}
            </button>
          </dd>,
        ]}
      </dl>
    </section>
  );
}

function LeastShares({ leastShares }: CollectionsReply) {
  return leastShares.length === 0 ? null : (
    <section class="optional" aria-label="Least share">
      <h2 title="The least share of any window of this length that was left to the program">Least share left</h2>
      <dl class="readings metered">
        {leastShares.map(([ns, share]) => [
          <dt>{`In ${formatDuration(ns).replace(/\.0+/, "")}`}</dt>,
          <dd>
            <Meter share={share} />
          </dd>,
        ])}
      </dl>
    </section>
  );
}

function Memory({ whole, generations, heaps }: CollectionsReply) {
  const rows: [string, Mortality][] = generations.map(([number, part]) => [`Generation ${number}`, part]);
  const plotOf = (id: number) => status.value?.plots.find((plot) => plot.id === id);
  return (
    <section aria-label="Mortality">
      <h2 title="The share of the condemned memory that was dead">Mortality</h2>
      <dl class="readings metered noted">
        {[...rows, ["All", whole] as const].map(([title, { mortality, condemnedBytes, collections }]) => [
          <dt>{title}</dt>,
          <dd>{mortality === null ? "–" : <Meter share={mortality} />}</dd>,
          <dd class="muted" title={counted(collections, "collection")}>{`of ${formatBytes(condemnedBytes)}`}</dd>,
        ])}
        {heaps.length > 0 && <dt class="subheading">Heap</dt>}
        {heaps.map(([id, { points, peak }]) => [
          <dt>{plotOf(id)?.name.replace(/^heap: /, "")}</dt>,
          <dd>
            <Sparkline points={points} />
          </dd>,
          <dd class="muted">{peak !== null && `peak ${formatValue(peak, plotOf(id)?.unit ?? "bytes")}`}</dd>,
        ])}
      </dl>
    </section>
  );
}

export function Collections() {
  const request: CollectionsRequest = { span: range.value, pid: process.value ?? null };
  const answer = useAnswer<CollectionsReply>("resources/collections", request);
  const { whole, worst = [], processes = [], pid, pausedNs = 0, rangeNs = 0 } = answer.value ?? {};
  const isCut = whole && whole.collections > worst.length;
  const shown = {
    get value() {
      return pid;
    },
    set value(next) {
      process.value = next;
    },
  };
  return (
    <>
      <Toolbar answer={answer} summary={[describeRange(), isCut && `the ${worst.length} that paused longest listed`]}>
        {processes.length > 1 && <Choice<number | undefined> label="Process" setting={shown} choices={processes} />}
        {whole && (
          <span class="finding">
            <strong>{counted(whole.collections, "collection")}</strong>
            {`, and pauses for ${formatShare(pausedNs / (rangeNs || 1))} of the time`}
          </span>
        )}
      </Toolbar>
      <Answered answer={answer}>
        {(reply) => (
          <div class="split panes-of">
            <div class="sections">
              <Pauses {...reply} />
              <LeastShares {...reply} />
              <Memory {...reply} />
            </div>
            <Pane>
              <Table
                label="Collections"
                columns={COLUMNS}
                rows={worst}
                order={order}
                empty="No collection began in the selection."
                isCurrent={(row) => isPicked(itemOf(row))}
                onSelect={(row) => show(itemOf(row))}
              />
            </Pane>
          </div>
        )}
      </Answered>
    </>
  );
}
