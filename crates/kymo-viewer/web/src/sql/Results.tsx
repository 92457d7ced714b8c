import { useSignal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { SqlPage, SqlValues } from "../api/types";
import { reveal } from "../state/navigation";
import { parseSpan } from "../time/span";
import { formatCell, type Value, type Whereabouts, whereaboutsOf } from "./values";

const enqueue = latestOnly();

function visit({ zone, span, track }: Whereabouts): void {
  enqueue(async () => {
    const place = zone === undefined ? null : await api.place({ zone });
    if (place) reveal(parseSpan(place.span), place.track, place.depth);
    else if (span) reveal(span, track);
  });
}

function Cell({ value, holds }: { value: Value; holds: SqlValues }) {
  if (value === null) return <td class={`${holds} muted`}>NULL</td>;
  return (
    <td class={holds} title={value}>
      {formatCell(value, holds)}
    </td>
  );
}

/** One page of the result of `sql`. */
export function Results({ sql, page: { columns, rows } }: { sql: string; page: SqlPage }) {
  const visited = useSignal<Value[]>();
  const rowOf = (row: Value[]) => {
    const whereabouts = whereaboutsOf(sql, columns, row);
    const go = () => {
      visited.value = row;
      if (whereabouts) visit(whereabouts);
    };
    const link = { tabIndex: 0, onClick: go, onKeyDown: ({ key }: KeyboardEvent) => key === "Enter" && go() };
    return (
      <tr aria-current={visited.value === row} {...(whereabouts && link)}>
        {columns.map(({ holds }, index) => (
          <Cell value={row[index] ?? null} holds={holds} />
        ))}
      </tr>
    );
  };
  return (
    <>
      <table>
        <thead>
          <tr>
            {columns.map(({ name, holds }) => (
              <th class={holds}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>{rows.map(rowOf)}</tbody>
      </table>
      {rows.length === 0 && <p class="empty">The query gave no rows.</p>}
    </>
  );
}
