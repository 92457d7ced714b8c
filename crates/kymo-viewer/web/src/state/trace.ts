// What is known of the trace as a whole, kept up to date by polling.

import { batch, computed, signal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { CrashInfo, Status, TrackInfo } from "../api/types";
import { capitalised } from "../format";
import { parseSpan, type Span } from "../time/span";

const LIVE_POLL_MS = 100;
/** A finished trace is polled only to notice a lost server. */
const IDLE_POLL_MS = 2000;

export const status = signal<Status>();
/** Whether the server has said that it has no trace. */
export const vacant = signal(false);
export const tracks = signal<readonly TrackInfo[]>([]);

/** Changes whenever an answer may have. */
export const revision = computed(() => status.value?.revision);
export const live = computed(() => status.value?.state === "live");
export const hasSql = computed(() => status.value?.hasSql);
export const traceSpan = computed<Span>(() => parseSpan(status.value?.span ?? { start: "0", end: "0" }));

export async function refreshTrace(): Promise<void> {
  const [known, next] = [status.value, await api.status()];
  vacant.value = !next;
  if (!next || next.revision === known?.revision) return;
  const nextTracks = next.tracksRevision === known?.tracksRevision ? tracks.value : await api.tracks();
  batch(() => {
    status.value = next;
    tracks.value = nextTracks;
  });
}

export function watchTrace(): void {
  const enqueue = latestOnly();
  const poll = () =>
    enqueue(async () => {
      await refreshTrace();
      setTimeout(poll, live.value ? LIVE_POLL_MS : IDLE_POLL_MS);
    });
  poll();
}

/** Where a crash is shown. Its own time may lie outside the trace, and then the end is the likeliest place. */
export function timeOfCrash(crash: CrashInfo): bigint {
  const [time, { start, end }] = [BigInt(crash.time), traceSpan.value];
  return start <= time && time <= end ? time : end;
}

/** How the recording ended, or that it has not. */
export function endingOf({ state, ending }: Status): string {
  if (state === "live") return "Recording";
  const words = ending ?? (state === "cut" ? "the file ends before its recording did" : "complete");
  return capitalised(words);
}
