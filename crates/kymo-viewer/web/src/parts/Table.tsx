// A dense table. Only the rows near the screen are in the page, so it may have very many.

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { NO_SIZE, useSize } from "../shell/size";
import type { Setting } from "../state/options";
import { type Column, delimited, type Order, sorted } from "./columns";
import { Empty } from "./Empty";
import { IconButton } from "./Icon";

const ROW_PX = 22;
const HEAD_PX = 26;
const PAGE_ROWS = 20;
const LEAST_FLEXIBLE_PX = 180;
const TOOLS_PX = 52;
/** Browsers lay out nothing much taller than 17 million pixels. */
const MOST_ROWS = 750_000;
const COPIED_MS = 1200;

/** The rows that are near the screen. */
export interface RowWindow {
  offset: number;
  limit: number;
}

export const FIRST_WINDOW: RowWindow = { offset: 0, limit: 4 * PAGE_ROWS };

/** For a table that the server sorts and hands out a part at a time. */
interface Paging<Row> {
  /** How many rows there are, and how many of them come before `rows`. */
  total: number;
  offset: number;
  /** The table writes here which rows it wants. */
  window: Setting<RowWindow>;
  /** Fetches what is copied and exported. */
  all(): Promise<readonly Row[]>;
}

interface Props<Row> {
  /** Names the table, and its exported file. */
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** Why there are no rows, when there are none. */
  empty: ComponentChildren;
  /** With this the headings sort: here, or by the caller's next request if there is `paging`. */
  order?: Setting<Order>;
  paging?: Paging<Row>;
  isCurrent?(row: Row): boolean;
  /** A row was clicked, or reached by the keys. */
  onSelect?(row: Row): void;
  /** A row was double clicked, or Enter was pressed on it. */
  onOpen?(row: Row): void;
  /** The right (true) or left arrow was pressed on a row, as in a tree. */
  onExpand?(row: Row, expand: boolean): void;
  onHover?(row: Row | undefined): void;
}

function Heading<Row>({ column, order }: { column: Column<Row>; order?: Setting<Order> }) {
  const { id, title, hint, width, numeric = false, sortable = true } = column;
  const descending = order?.value.sort === id ? order.value.descending : undefined;
  const choose = () => {
    if (order) order.value = { sort: id, descending: descending === undefined ? numeric : !descending };
  };
  return (
    <th
      class={numeric ? "numeric" : ""}
      title={hint}
      style={{ width: width && `${width}px` }}
      aria-sort={descending === undefined ? undefined : descending ? "descending" : "ascending"}
    >
      {order && sortable ? (
        <button type="button" onClick={choose}>
          {title}
        </button>
      ) : (
        title
      )}
    </th>
  );
}

function Exports({ label, text }: { label: string; text(separator: "," | "\t"): Promise<string> }) {
  const copied = useSignal(false);
  const copy = async () => {
    await navigator.clipboard.writeText(await text("\t"));
    copied.value = true;
    setTimeout(() => {
      copied.value = false;
    }, COPIED_MS);
  };
  const save = async () => {
    // Without the byte-order mark, Excel does not take it for UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", await text(",")], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${label}.csv` }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <th class="exports" style={{ width: `${TOOLS_PX}px` }}>
      <IconButton icon={copied.value ? "check" : "copy"} label="Copy the table" onClick={copy} />
      <IconButton icon="download" label="Save as CSV" onClick={save} />
    </th>
  );
}

export function Table<Row>({ label, columns, order, paging, ...props }: Props<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [size, firstPage, cursor] = [useSignal(NO_SIZE), useSignal(0), useSignal(-1)];
  useSize(scroller, size);
  const sortedBy = paging ? undefined : columns.find(({ id }) => id === order?.value.sort);
  const descending = order?.value.descending ?? false;
  const rows = useMemo(
    () => (sortedBy ? sorted(props.rows, sortedBy, descending) : props.rows),
    [props.rows, sortedBy?.id, descending],
  );

  const [total, held] = [Math.min(paging?.total ?? rows.length, MOST_ROWS), paging?.offset ?? 0];
  const offset = Math.max(firstPage.value - 1, 0) * PAGE_ROWS;
  const limit = Math.max((Math.ceil(size.value.height / ROW_PX / PAGE_ROWS) + 3) * PAGE_ROWS, FIRST_WINDOW.limit);
  useEffect(() => {
    if (paging) paging.window.value = { offset, limit };
  }, [offset, limit]);
  const above = Math.min(Math.max(offset, held), total);
  const shown = rows.slice(Math.max(above - held, 0), Math.max(Math.min(offset + limit, total) - held, 0));

  const select = (index: number) => {
    cursor.value = index;
    const row = rows[index - held];
    if (row !== undefined) props.onSelect?.(row);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const [box, at, row] = [scroller.current, cursor.value, rows[cursor.value - held]];
    if (!box || event.target !== event.currentTarget || event.altKey) return;
    const page = Math.max(Math.floor((box.clientHeight - HEAD_PX) / ROW_PX), 1);
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -total, End: total };
    const step = steps[event.key as keyof typeof steps];
    if (step) {
      select(Math.max(Math.min(at + step, total - 1), 0));
      const top = cursor.value * ROW_PX;
      box.scrollTop = Math.max(Math.min(box.scrollTop, top), top + ROW_PX + HEAD_PX - box.clientHeight);
    } else if (row === undefined) return;
    else if (event.key === "Enter") (props.onOpen ?? props.onSelect)?.(row);
    else if (props.onExpand && /^Arrow/.test(event.key)) props.onExpand(row, event.key === "ArrowRight");
    else if (event.key === "c" && (event.ctrlKey || event.metaKey) && getSelection()?.isCollapsed) {
      navigator.clipboard.writeText(delimited(columns, [row], "\t"));
    } else return;
    event.preventDefault();
  };

  const minWidth = columns.reduce((sum, { width }) => sum + (width ?? LEAST_FLEXIBLE_PX), TOOLS_PX);
  const text = async (separator: "," | "\t") => delimited(columns, paging ? await paging.all() : rows, separator);
  return (
    <div
      class="table"
      ref={scroller}
      onScroll={(event) => {
        firstPage.value = Math.floor(event.currentTarget.scrollTop / ROW_PX / PAGE_ROWS);
      }}
    >
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: it takes the keys of a grid
        role="grid"
        aria-label={label}
        aria-rowcount={total}
        tabIndex={0}
        style={{ minWidth: `${minWidth}px` }}
        onKeyDown={onKeyDown}
        onPointerLeave={() => props.onHover?.(undefined)}
      >
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.id} column={column} order={order} />
            ))}
            <Exports label={label} text={text} />
          </tr>
        </thead>
        <tbody class={props.onSelect || props.onOpen ? "active" : ""}>
          <tr style={{ height: `${above * ROW_PX}px` }} />
          {shown.map((row, index) => (
            <tr
              key={above + index}
              class={above + index === cursor.value ? "row cursor" : "row"}
              aria-selected={props.isCurrent?.(row)}
              onClick={() => select(above + index)}
              onDblClick={() => props.onOpen?.(row)}
              onPointerEnter={() => props.onHover?.(row)}
            >
              {columns.map(({ id, numeric, value, cell }) => (
                <td key={id} class={numeric ? "numeric" : ""} title={numeric ? undefined : String(value(row) ?? "")}>
                  {cell ? cell(row) : String(value(row) ?? "")}
                </td>
              ))}
              <td />
            </tr>
          ))}
          <tr style={{ height: `${(total - above - shown.length) * ROW_PX}px` }} />
        </tbody>
      </table>
      {total === 0 && <Empty>{props.empty}</Empty>}
    </div>
  );
}
