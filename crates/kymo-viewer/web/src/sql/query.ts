// The SQL panel's query, and the pages of its result so far. They outlast a visit to another tab.

import { batch, signal } from "@preact/signals";
import { api } from "../api/client";
import type { SqlFailure, SqlPage, SqlReply } from "../api/types";

export const text = signal(
  "SELECT id, name, track, start_ns, dur_ns\nFROM zones\nORDER BY dur_ns DESC NULLS LAST\nLIMIT 1000",
);

/** The query that was last run, which the editor's text may no longer be. */
export const result = signal<{ sql: string; pages: SqlPage[] }>();
export const pageIndex = signal(0);
export const problem = signal<SqlFailure>();
/** Set while the server is working. It cancels a query whose request is abandoned. */
export const request = signal<AbortController>();

function failure(message: string): SqlReply {
  return { kind: "error", message, position: null };
}

async function fetchPage(ask: (signal: AbortSignal) => Promise<SqlReply>, sql: string, before: SqlPage[]) {
  const own = new AbortController();
  batch(() => {
    request.value = own;
    problem.value = undefined;
  });
  const reply = await ask(own.signal).catch((error: Error) =>
    failure(own.signal.aborted ? "The query was cancelled." : error.message),
  );
  if (request.value !== own) return;
  batch(() => {
    request.value = undefined;
    if (reply.kind === "error") {
      problem.value = reply;
    } else {
      result.value = { sql, pages: [...before, reply] };
      pageIndex.value = before.length;
    }
  });
}

export function cancel(): void {
  request.value?.abort();
}

/** Has the server drop the rows that were never read. If that fails, newer queries will push them out. */
function release(): void {
  cancel();
  const cursor = result.value?.pages.at(-1)?.next;
  if (cursor) api.closeSql(cursor).catch(() => {});
}

addEventListener("pagehide", release);

export function run(): void {
  release();
  result.value = undefined;
  const sql = text.value;
  fetchPage((signal) => api.runSql({ sql }, signal), sql, []);
}

export function turnTo(index: number): void {
  const { sql = "", pages = [] } = result.value ?? {};
  const cursor = pages.at(-1)?.next;
  problem.value = undefined;
  if (index < pages.length) pageIndex.value = index;
  else if (cursor) fetchPage((signal) => api.nextSql(cursor, signal), sql, pages);
}
