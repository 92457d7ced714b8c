// A panel's questions. The server's `api/work.rs` describes the replies.

import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { revision } from "../state/trace";
import { ask, NoAnswer } from "./client";

/** Numbers that change faster than this cannot be read. */
const LIVE_REFRESH_MS = 1000;
const RETRY_MS = 1000;
/** A question that is replaced sooner than this, as while a range is dragged, is never asked. */
const REST_MS = 40;

type Step<Reply> = { part: { share: number; reply: Reply | null } } | { done: Reply } | { failed: string };

interface Listener<Reply> {
  /** Aborting it stops the server's work. */
  signal?: AbortSignal;
  onPart?(share: number, reply: Reply | null): void;
}

/** Asks one question of a route that the server made with `answer`, such as "zones/stats". */
export async function askPanel<Reply>(route: string, request: unknown, listener: Listener<Reply> = {}): Promise<Reply> {
  const response = await ask(route, request, { signal: listener.signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  while (reader) {
    const { value } = await reader.read().catch(() => {
      throw new NoAnswer();
    });
    if (value === undefined) break;
    const lines = value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const step of lines.map((line): Step<Reply> => JSON.parse(line))) {
      if ("done" in step) return step.done;
      if ("failed" in step) throw new Error(step.failed);
      listener.onPart?.(step.part.share, step.part.reply);
    }
  }
  throw new Error("The query failed before it had an answer.");
}

interface State<Reply> {
  /** The newest reply. While `busy`, it is a part, or else the reply to the previous request. */
  value?: Reply;
  /** How much of the work `value` covers, from 0 to 1. */
  share: number;
  busy: boolean;
  error?: string;
}

export interface Answer<Reply> extends State<Reply> {
  /** Stops the work, and keeps the part that has come. */
  cancel(): void;
  retry(): void;
}

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * The reply to `request`, which is asked again when it differs, when the trace has grown, and until a lost server is
 * back. The request is dropped when it is replaced or the component goes. An undefined request asks nothing.
 */
export function useAnswer<Reply, Request = unknown>(route: string, request: Request | undefined): Answer<Reply> {
  const question = request === undefined ? undefined : `${route} ${JSON.stringify(request)}`;
  const state = useSignal<State<Reply> & { question?: string; ownPart?: boolean }>({ share: 0, busy: false });
  const attempt = useSignal(0);
  const running = useSignal<AbortController>();
  // What another route replied is of another type.
  const kept = state.value.question?.startsWith(`${route} `) ? state.value.value : undefined;

  useEffect(() => {
    if (question === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    const update = (change: Partial<typeof state.value>) => {
      if (!signal.aborted) state.value = { ...state.value, ...change };
    };
    // Once there is a whole reply, the parts of a newer one would only flicker.
    const onPart = (share: number, reply: Reply | null) =>
      state.value.busy && update({ share, ...(reply !== null && { value: reply, ownPart: true }) });
    running.value = controller;
    update({ question, value: kept, share: 0, busy: true, error: undefined, ownPart: false });
    (async () => {
      let answered: string | undefined;
      for (await pause(REST_MS); !signal.aborted; await pause(answered ? LIVE_REFRESH_MS : RETRY_MS)) {
        if (answered === revision.value) continue;
        answered = revision.value;
        try {
          const value = await askPanel(route, request, { signal, onPart });
          update({ value, share: 1, busy: false, error: undefined });
        } catch (error) {
          if (error instanceof NoAnswer) answered = undefined;
          else update({ value: undefined, busy: false, error: error instanceof Error ? error.message : String(error) });
        }
      }
    })();
    return () => controller.abort();
  }, [question, attempt.value]);

  const current = state.value.question === question ? {} : { busy: true, share: 0, error: undefined };
  return {
    ...(question === undefined ? { share: 1, busy: false } : { ...state.value, ...current, value: kept }),
    cancel() {
      running.value?.abort();
      const { value, ownPart } = state.value;
      state.value = { ...state.value, busy: false, ...(ownPart ? { value } : { value: undefined, error: "Stopped." }) };
    },
    retry() {
      attempt.value++;
    },
  };
}
