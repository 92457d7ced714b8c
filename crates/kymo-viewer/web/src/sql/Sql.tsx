import { effect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { SqlPage } from "../api/types";
import { counted, formatCount } from "../format";
import { hasSql } from "../state/trace";
import { cancel, pageIndex, problem, request, result, run, text, turnTo } from "./query";
import { Results } from "./Results";
import "./sql.css";

const enqueue = latestOnly();

/** Loads the editor into `host`, until the returned function is called. */
function mountEditor(host: HTMLElement): () => void {
  const mounted = new AbortController();
  enqueue(async () => {
    const [{ createEditor }, reference] = await Promise.all([import("./editor"), api.sqlReference()]);
    if (mounted.signal.aborted) return;
    const onChange = (edited: string) => {
      text.value = edited;
    };
    const editor = createEditor(host, { text: text.value, reference, onChange, onRun: run });
    const stopPointing = effect(() => {
      if (problem.value?.position) editor.pointAt(...problem.value.position);
    });
    mounted.signal.onabort = () => {
      stopPointing();
      editor.destroy();
    };
  });
  return () => mounted.abort();
}

function Outcome() {
  if (problem.value) {
    return (
      <p class="error" role="alert">
        {problem.value.message}
      </p>
    );
  }
  const page = result.value?.pages[pageIndex.value];
  if (result.value && page) return <Results sql={result.value.sql} page={page} />;
  const hint = "Run a query with Ctrl+Enter. A click on a row goes to its zone or its time.";
  return <p class="empty">{request.value ? "Running…" : hint}</p>;
}

export function Sql() {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => (host.current ? mountEditor(host.current) : undefined), []);
  if (!hasSql.value) {
    return <p class="empty">This kymo was built without its “sql” feature, so it cannot run queries.</p>;
  }
  return (
    <>
      <SqlTools />
      <div class="sql">
        <div class="editor" ref={host} />
        <div class="results" key={pageIndex.value} aria-busy={request.value !== undefined}>
          <Outcome />
        </div>
      </div>
    </>
  );
}

function Pager({ pages, index }: { pages: SqlPage[]; index: number }) {
  const rowsIn = (count: number) => pages.slice(0, count).reduce((sum, { rows }) => sum + rows.length, 0);
  const [total, isWhole] = [rowsIn(pages.length), pages.at(-1)?.next === null];
  if (isWhole && pages.length === 1) return <span class="muted">{counted(total, "row")}</span>;
  const range = `Rows ${formatCount(rowsIn(index) + 1)}–${formatCount(rowsIn(index + 1))}`;
  const turn = (title: string, to: number, exists: boolean) => (
    <button type="button" class="action" disabled={!exists || request.value !== undefined} onClick={() => turnTo(to)}>
      {title}
    </button>
  );
  return (
    <>
      <span class="muted">{isWhole ? `${range} of ${formatCount(total)}` : range}</span>
      {turn("Previous", index - 1, index > 0)}
      {turn("Next", index + 1, !isWhole || index + 1 < pages.length)}
    </>
  );
}

function SqlTools() {
  return (
    <div class="toolbar sql-tools">
      <button type="button" class="action primary" title="Ctrl+Enter" onClick={request.value ? cancel : run}>
        {request.value ? "Cancel" : "Run"}
      </button>
      <span class="spacer" />
      {result.value && <Pager pages={result.value.pages} index={pageIndex.value} />}
    </div>
  );
}
