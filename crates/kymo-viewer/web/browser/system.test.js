// What Tracy records besides plain zones, on the trace that `system` in `examples/test_traces.rs` writes.

import { expect, test } from "vitest";
import { open } from "./viewer.js";

const STACK = "dot inlined mesh.rs:7 skin mesh.rs:90 0xbeef";

/** Shows the first 100 ms. `at` gives the point at a time, some pixels below the top of a row. */
async function openSystem(fragment = "") {
  const viewer = await open("system", `view=0,100000000&${fragment}`);
  const at = async (ms, row, pixels) => ({ x: await viewer.xAt(ms / 100), y: await viewer.yIn(row, pixels) });
  return { viewer, at };
}

test("rows appear only for what a trace has, with CPUs in the order of their cores", async () => {
  const { viewer } = await openSystem();
  expect(await viewer.read(".row-label")).toBe(
    "CPU usage 3 CPUs CPU 0 core 0 CPU 2 core 0 CPU 1 core 1 graphics GPU queue main thread 11 worker thread 12 " +
      "cache-misses counter frame",
  );
  const plain = await open("game");
  expect(await plain.read(".row-label .title")).toBe("main heap frame");
});

test("GPU zones that overlap share their queue's row, and name their submission", async () => {
  const { viewer } = await openSystem();
  const [shadows, bloom] = [await viewer.find("shadows"), await viewer.find("bloom")];
  expect(bloom.y).toBeGreaterThan(shadows.y);
  await viewer.expectTip(shadows, "Submitted 2 ms earlier Submitted by main");
  await viewer.expectTip(bloom, "Submitted 22 ms earlier Submitted by main");
});

test("zones, messages and samples show their stacks", async () => {
  const { viewer, at } = await openSystem();
  await viewer.expectTip(await viewer.find("skinning"), `Start 0 ns ${STACK}`);
  await viewer.expectTip(await at(10, "main", 5), `mesh loaded ${STACK}`);
  await viewer.expectTip(await at(20, "main", 21), `Sample taken by the timer Time 20 ms ${STACK}`);
  await viewer.expectTip(await at(30, "main", 21), `taken as the thread blocked Time 30 ms ${STACK}`);
  await viewer.expectTip(await at(25, "cache-misses", 10), "cache-misses Time 25 ms dot inlined mesh.rs:7 skin");
});

test("each message has the colour of its own severity", async () => {
  const { viewer, at } = await openSystem();
  const [info, error] = [await at(10, "main", 4), await at(40, "main", 4)];
  expect(await viewer.colourAt(error)).toBe("217,67,78,255");
  expect(await viewer.colourAt(info)).toBe("102,112,128,255");
});

test("a zone of one nanosecond can be pointed at between two long ones", async () => {
  const { viewer, at } = await openSystem();
  await viewer.expectTip(await at(50, "main", 34), "blink src/game.rs:42 Duration 1 ns");
});

test("locks say who waited, for whom and how long, and which wait never ended", async () => {
  const { viewer, at } = await openSystem();
  await viewer.find("waits for queue");
  await viewer.expectTip(
    await at(20, "worker", 26),
    "queue lock, exclusive src/game.rs:42 Thread worker Asked 10 ms Waited 20 ms Waited for main Held 70 ms",
  );
  await viewer.expectTip(await at(15, "main", 51), "Held 30 ms Marked push · src/game.rs:42");
  await viewer.expectTip(await at(80, "main", 51), "Waited for worker This wait has not ended");
});

test("a stay names its thread, its process, its waker and why it left", async () => {
  const { viewer } = await openSystem();
  await viewer.expectTip(
    await viewer.find("main · game"),
    "main Thread 11 Process game (1) Duration 40 ms Start 5 ms Woken 2 ms earlier Woken by vsync · compositor " +
      "End state sleeping Wait reason futex",
  );
  await viewer.expectTip(await viewer.find("vsync · compositor"), "Process compositor (2)");
});

test("a frame's tooltip has its picture, the right way up, unless the picture is broken", async () => {
  const { viewer } = await openSystem();
  const picture = viewer.page.locator(".tooltip canvas");
  const topLeft = () => picture.evaluate((canvas) => canvas.getContext("2d").getImageData(0, 0, 1, 1).data.join());
  await viewer.expectTip(await viewer.find("#0"), "Frame 0");
  expect(await topLeft()).toBe("255,0,0,255");
  await viewer.expectTip(await viewer.find("#2"), "Frame 2");
  expect(await picture.count()).toBe(0);
  const graph = await viewer.page.locator(".frame-graph canvas").boundingBox();
  await viewer.expectTip({ x: graph.x + 0.45 * graph.width, y: graph.y + graph.height / 2 }, "Frame 1");
  expect(await topLeft()).toBe("0,0,255,255");
});
