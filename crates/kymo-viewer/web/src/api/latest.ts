import { computed, signal } from "@preact/signals";

const RETRY_MS = 1000;

const failures = signal<ReadonlyMap<object, string>>(new Map());

/** Why requests are failing, while any is. */
export const failure = computed(() => [...failures.value.values()][0]);

function report(owner: object, message: string | undefined): void {
  if (failures.peek().get(owner) === message) return;
  const next = new Map(failures.peek());
  if (message === undefined) next.delete(owner);
  else next.set(owner, message);
  failures.value = next;
}

/**
 * A queue that runs one job at a time and keeps only the newest of those that wait, so that a slow server is never
 * buried in stale questions. A job that fails is shown as the `failure`, and tried again until it works or is replaced.
 */
export function latestOnly(): (job: () => Promise<void>) => void {
  let waiting: (() => Promise<void>) | undefined;
  let running = false;

  async function drain(): Promise<void> {
    while (waiting) {
      const job = waiting;
      waiting = undefined;
      try {
        await job();
        report(drain, undefined);
      } catch (error) {
        report(drain, `${error instanceof Error ? error.message : error} Trying again…`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        waiting ??= job;
      }
    }
    running = false;
  }

  return (job) => {
    waiting = job;
    if (running) return;
    running = true;
    // Jobs are queued from effects, which must not subscribe to what a job reads.
    queueMicrotask(drain);
  };
}
