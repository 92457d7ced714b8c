// What the lists of messages and of events share: filters by text and thread, and paging over any count.

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Answer, askPanel, useAnswer } from "../api/answer";
import { counted, formatCount } from "../format";
import { type Column, timeColumn } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { IconButton } from "../parts/Icon";
import { FIRST_WINDOW, Table } from "../parts/Table";
import { Choice, describeRange, Filter, Toolbar } from "../parts/Toolbar";
import { range, showNearby } from "../state/focus";
import type { Picked } from "../state/item";
import { following } from "../state/navigation";
import { numberOption, textOption } from "../state/options";
import { isPicked, textColumn } from "./cells";
import type { LogPage, LogQuery } from "./types";

/** A browser can scroll through no more than about this many rows, so a longer list comes in sheets. */
const SHEET_ROWS = 500_000;
const NEAR_END_PX = 30;

const FILTERS = {
  message: { text: textOption("messages.text"), track: numberOption("messages.track", undefined) },
  event: { text: textOption("events.text"), track: numberOption("events.track", undefined) },
};

interface Entry {
  time: string;
  track: number;
  thread: string;
}

interface Props<Row> {
  kind: keyof typeof FILTERS;
  label: string;
  /** The part of the request that is particular to the kind, and the controls that set it. */
  filters: object;
  controls: ComponentChildren;
  columns: Column<Row>[];
  /** A pane to the left of the list. */
  children?: ComponentChildren;
  /** What that pane shows. The toolbar has its progress once the list is whole. */
  aside?: Answer<unknown>;
}

export function Log<Row extends Entry>({ kind, label, filters, controls, columns, children, aside }: Props<Row>) {
  const [{ text, track }, route] = [FILTERS[kind], `resources/${kind}s`];
  const wanted = { span: range.value, track: track.value ?? null, text: text.value };
  const question = JSON.stringify([wanted, filters]);
  const [window, turned] = [useSignal(FIRST_WINDOW), useSignal({ question, first: 0 })];
  const first = turned.value.question === question ? turned.value.first : 0;
  const turnTo = (row: number) => {
    turned.value = { question, first: row - (row % SHEET_ROWS) };
  };
  const requestOf = (offset: number, limit: number) => {
    const list: LogQuery = { ...wanted, offset: first + offset, limit };
    return { ...filters, list };
  };
  const answer = useAnswer<LogPage<Row>>(route, requestOf(window.value.offset, window.value.limit));
  const { total = 0, tracks = [] } = answer.value ?? {};
  const onSheet = Math.max(Math.min(total - first, SHEET_ROWS), 0);
  const all = async () => {
    let rows: Row[] = [];
    for (let before = -1; before < rows.length && rows.length < onSheet; ) {
      before = rows.length;
      rows = rows.concat((await askPanel<LogPage<Row>>(route, requestOf(before, onSheet - before))).rows);
    }
    return rows;
  };

  // A list that is scrolled to its end stays there while the recording is followed.
  const [pane, isAtEnd] = [useRef<HTMLDivElement>(null), useRef(true)];
  const noteScroll = ({ target }: Event) => {
    const { scrollHeight, scrollTop, clientHeight } = target as Element;
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  };
  useEffect(() => {
    if (!following.value || !isAtEnd.current) return;
    if (total > first + SHEET_ROWS) turnTo(total - 1);
    const table = pane.current?.querySelector(".table");
    table?.scrollTo({ top: table.scrollHeight });
  }, [total, first, question]);

  const itemOf = (row: Row): Picked => {
    const time = BigInt(row.time);
    return { kind, key: row.track, row: 0, span: { start: time, end: time } };
  };
  const shown = [timeColumn<Row>("time", "Time", (row) => BigInt(row.time))];
  if (tracks.length > 1) shown.push(textColumn("Thread", (row) => row.thread, 130));
  return (
    <>
      <Toolbar
        answer={answer.share < 1 ? answer : aside}
        summary={[describeRange(), answer.value && counted(total, kind)]}
      >
        <Filter label={`Filter ${kind}s`} setting={text} />
        {(tracks.length > 1 || track.value !== undefined) && (
          <Choice<number | undefined> label="Thread" setting={track} choices={[[undefined, "All"], ...tracks]} />
        )}
        {controls}
        {total > SHEET_ROWS && (
          <span class="control">
            <IconButton icon="left" label="Earlier" disabled={first === 0} onClick={() => turnTo(first - 1)} />
            {`${formatCount(first + 1)} to ${formatCount(first + onSheet)}`}
            <IconButton
              icon="right"
              label="Later"
              disabled={first + onSheet >= total}
              onClick={() => turnTo(first + SHEET_ROWS)}
            />
          </span>
        )}
      </Toolbar>
      <div class="split panes-of">
        {children}
        <div class="pane" ref={pane} onScrollCapture={noteScroll}>
          <Answered answer={answer}>
            {({ rows, offset }) => (
              <Table
                key={`${question} ${first}`}
                label={label}
                columns={[...shown, ...columns]}
                rows={offset < first ? [] : rows}
                paging={{ total: onSheet, offset: Math.max(offset - first, 0), window, all }}
                empty={answer.busy ? "" : `No ${kind} ${range.value ? "in the selection " : ""}passes the filters.`}
                isCurrent={(row) => isPicked(itemOf(row))}
                onSelect={(row) => showNearby(itemOf(row))}
              />
            )}
          </Answered>
        </div>
      </div>
    </>
  );
}
