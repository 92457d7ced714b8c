// Typed events, beside how many there are of each kind.

import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { Named } from "../parts/Cells";
import { type Column, countColumn, type Order } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { Table } from "../parts/Table";
import { Choice } from "../parts/Toolbar";
import { range } from "../state/focus";
import { type Setting, textOption } from "../state/options";
import { Pane, textColumn } from "./cells";
import { Log } from "./Log";
import type { EventKind, EventRow, EventsQuery } from "./types";

const name = textOption("events.name");
const category = textOption("events.category");
const order = signal<Order>({ sort: "count", descending: true });

const NAME: Column<{ name: string }> = {
  ...textColumn("Event", (row) => row.name, 190),
  cell: (row) => <Named name={row.name} />,
};
const CATEGORY = textColumn<{ category: string | null }>("Category", (row) => row.category, 90);
const FIELDS: Column<EventRow> = {
  ...textColumn<EventRow>("Fields", (row) => row.fields.map(([key, value]) => `${key}=${value}`).join(" ")),
  cell: (row) =>
    row.fields.map(([key, value]) => (
      <span class="pair">
        <span class="muted">{`${key}=`}</span>
        {value}
      </span>
    )),
};

/** A choice among `values`, or all of them. What is chosen stays on offer even when the range has none of it. */
function Among({ label, setting, values }: { label: string; setting: Setting<string>; values: (string | null)[] }) {
  const offered = [...new Set([...values, setting.value])].filter((value): value is string => Boolean(value)).sort();
  const choices = [["", "All"] as const, ...offered.map((value) => [value, value] as const)];
  return offered.length > 0 ? <Choice<string> label={label} setting={setting} choices={choices} /> : null;
}

export function Events() {
  const answer = useAnswer<EventKind[]>("resources/event-kinds", range.value);
  const all = answer.value ?? [];
  const kinds = all.filter((kind) => !category.value || kind.category === category.value);
  const filters: Omit<EventsQuery, "list"> = { name: name.value || null, category: category.value || null };
  const controls = (
    <>
      <Among label="Category" setting={category} values={all.map((kind) => kind.category)} />
      <Among label="Name" setting={name} values={kinds.map((kind) => kind.name)} />
    </>
  );
  return (
    <Log<EventRow>
      kind="event"
      label="Events"
      filters={filters}
      controls={controls}
      columns={[{ ...NAME, width: 230 }, FIELDS]}
      aside={answer}
    >
      <Pane width={430} optional>
        <Answered answer={answer}>
          {() => (
            <Table<EventKind>
              label="Kinds of event"
              columns={[NAME, CATEGORY, countColumn("count", "Count", (kind) => kind.count, { width: 84 })]}
              rows={kinds}
              order={order}
              empty="No such events lie in the range."
              isCurrent={(kind) => kind.name === name.value}
              onSelect={(kind) => {
                name.value = name.value === kind.name ? "" : kind.name;
              }}
            />
          )}
        </Answered>
      </Pane>
    </Log>
  );
}
