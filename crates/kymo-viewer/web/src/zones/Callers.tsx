// A ranking of zones or functions, and for the chosen one, what calls it and what it calls.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { formatCount } from "../format";
import type { Order } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Filter, Toolbar } from "../parts/Toolbar";
import { textOption } from "../state/options";
import { costColumns, formatAmount, SOURCES, SourceChoice, scopeOf, source, ThreadFilter, where } from "./sources";
import { chosenKey, chosenSite, showCallers } from "./subject";
import type { Calls, CallsRequest, CostInfo } from "./types";

const filter = textOption("callers.filter");
const byTotal = () => signal<Order>({ sort: "total", descending: true });
const [order, callerOrder, calleeOrder] = [byTotal(), byTotal(), byTotal()];

const choose = ({ label }: CostInfo) => label.key !== 0 && showCallers(label);

/** Such as "the costliest 2,000 of 9,000", if some were left out. */
export function describeCut(calls: Calls | undefined): string | undefined {
  if (!calls || calls.rows.length === calls.matches) return;
  return `the costliest ${formatCount(calls.rows.length)} of ${formatCount(calls.matches)}`;
}

function Tables({ calls: { rows, total, callers, callees }, chosen }: { calls: Calls; chosen: CostInfo }) {
  const columns = (title: string) =>
    costColumns(source.value, title, chosen.total)
      .filter(({ id }) => id !== "own")
      .map((it) => (it.id === "total" ? { ...it, width: 112 } : it));
  return (
    <div class="split callers">
      <Table
        label="Costs"
        columns={costColumns(source.value, SOURCES[source.value].row, total)}
        rows={rows}
        order={order}
        empty="No name matches the filter."
        isCurrent={({ label }) => label.key === chosen.label.key}
        onSelect={choose}
      />
      <div class="neighbours">
        <Table
          label="Callers"
          columns={columns(`Callers of ${chosen.label.name}`)}
          rows={callers}
          order={callerOrder}
          empty=""
          onSelect={choose}
        />
        <Table
          label="Callees"
          columns={columns(`Called by ${chosen.label.name}`)}
          rows={callees}
          order={calleeOrder}
          empty="It calls nothing."
          onSelect={choose}
        />
      </div>
    </div>
  );
}

function Panel() {
  const request = {
    scope: scopeOf(source.value),
    filter: filter.value,
    key: chosenKey.value ?? null,
    site: chosenSite.value ?? null,
  };
  const answer = useAnswer<Calls, CallsRequest>("zones/calls", request);
  const whole = answer.value && `${formatAmount(answer.value.total, source.value)} in all`;
  const why = answer.value?.total ? "No name matches the filter." : `${SOURCES[source.value].none} ${where()}.`;
  return (
    <>
      <Toolbar answer={answer} summary={[describeRange(), whole, describeCut(answer.value)]}>
        <SourceChoice setting={source} />
        <Filter label="Filter names" setting={filter} />
        <ThreadFilter />
      </Toolbar>
      <Answered answer={answer}>
        {(calls) =>
          calls.chosen ? <Tables calls={calls} chosen={calls.chosen} /> : <Empty>{answer.busy ? "" : why}</Empty>
        }
      </Answered>
    </>
  );
}

export function Callers() {
  return <Panel key={source.value} />;
}
