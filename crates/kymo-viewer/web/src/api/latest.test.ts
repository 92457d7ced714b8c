import { expect, test, vi } from "vitest";
import { failure, latestOnly } from "./latest";

vi.useFakeTimers();

test("jobs that are replaced while they wait never run", async () => {
  const [enqueue, ran] = [latestOnly(), [] as number[]];
  for (const job of [1, 2, 3]) {
    enqueue(() => {
      ran.push(job);
      return new Promise((resolve) => setTimeout(resolve, 100));
    });
    await vi.advanceTimersByTimeAsync(10);
  }
  await vi.runAllTimersAsync();
  expect(ran).toEqual([1, 3]);
});

test("a failure is shown until the job works", async () => {
  latestOnly()(vi.fn().mockRejectedValueOnce(new Error("Gone.")));
  await vi.advanceTimersByTimeAsync(0);
  expect(failure.value).toBe("Gone. Trying again…");
  await vi.runAllTimersAsync();
  expect(failure.value).toBeUndefined();
});
