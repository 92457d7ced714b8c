// Scheduling, events and arrows, on the trace that `causes` in `examples/test_traces.rs` writes.

import { expect, test } from "vitest";
import { open } from "./viewer.js";

const WHITE = "255,255,255,255";
const STATES_Y = 13;

test("a thread's strip tells when it ran, who woke it and how long it then waited", async () => {
  const viewer = await open("causes", "view=0,100000000");
  const at = async (ms, row) => viewer.pointAt(ms / 100, row, STATES_Y);
  await viewer.expectTip(await at(10, "main"), "Running main · game Duration 30 ms Start 0 ns CPU 0");
  await viewer.expectTip(
    await at(40, "main"),
    "Blocked, sleeping main · game Duration 18 ms Start 30 ms Wait reason futex",
  );
  await viewer.expectTip(
    await at(17, "worker"),
    "waiting for a CPU worker · game Duration 5 ms Start 15 ms Woken by main",
  );
});

test("a zone is paler where its thread was off the CPU", async () => {
  const viewer = await open("causes", "view=0,100000000&arrows=false");
  const { y } = await viewer.find("dispatch");
  const colourAt = async (ms) => viewer.colourAt({ x: await viewer.xAt(ms / 100), y });
  expect(await colourAt(55)).toBe(await colourAt(25));
  expect([await colourAt(25), WHITE]).not.toContain(await colourAt(40));
});

test("CPU usage adds up the cores, and a core's lost stretch is on its row", async () => {
  const viewer = await open("causes", "view=0,100000000");
  expect(await viewer.read(".row-label .title")).toBe("CPU usage CPU 0 CPU 1 requests main worker script");
  await viewer.expectTip(await viewer.pointAt(0.25, "CPU usage", 15), "Traced processes 2.00 CPUs (100%)");
  await viewer.expectTip(await viewer.pointAt(0.4, "CPU usage", 15), "Traced processes 1.00 CPUs (50%)");
  await viewer.expectTip(await viewer.pointAt(0.8, "CPU 1", 10), "Lost data Duration 20 ms");
});

test("events and collections show their fields, and a click keeps them in the details", async () => {
  const viewer = await open("causes", "view=0,100000000");
  const event = { ...(await viewer.find("cache.miss")), x: await viewer.xAt(0.1) };
  await viewer.expectTip(event, "cache.miss event in cache src/game.rs:42 Time 10 ms key 7");
  await viewer.page.mouse.click(event.x, event.y);
  await expect.poll(() => viewer.read(".details")).toMatch(/cache\.miss.*key 7/);
  await viewer.expectTip(
    await viewer.find("collection: nursery full"),
    "Duration 30 ms Start 60 ms Paused 2 ms Condemned 4.00 KiB Survived 1.00 KiB",
  );
});

test("flows and wake-ups are arrows, and the brackets follow a flow", async () => {
  const viewer = await open("causes", "view=0,100000000");
  const { page } = viewer;
  const dispatch = await viewer.find("dispatch");
  const arrows = expect.poll(() => viewer.arrows(100));
  await arrows.toEqual(["5 down to 30", "15 down to 20", "48 up to 50"]);
  await page.keyboard.press("l");
  await arrows.toEqual([]);
  await page.mouse.click(dispatch.x, dispatch.y);
  await page.mouse.move(0, 0);
  await arrows.toEqual(["5 down to 30", "15 down to 20", "48 up to 50"]);
  await page.keyboard.press("]");
  await expect.poll(() => page.url()).toContain("item=zone,1,0,25000000,50000000");
  await arrows.toEqual(["5 down to 30", "48 up to 50"]);
});

test("a GPU zone points back at its submission, and a wait for a lock at its holder", async () => {
  const viewer = await open("system", "view=0,100000000&arrows=false");
  const arrows = expect.poll(() => viewer.arrows(100));
  await viewer.expectTip(await viewer.find("bloom"), "bloom");
  await arrows.toEqual(["8 up to 30"]);
  await viewer.expectTip(await viewer.find("skinning"), "skinning");
  await arrows.toEqual(["8 up to 10", "8 up to 30"]);
  await viewer.expectTip(await viewer.pointAt(0.2, "worker", 26), "Waited for main");
  await arrows.toEqual(["30 down to 30"]);
});

test("many async lanes start folded, and open for a hit that lies in them", async () => {
  const viewer = await open("causes");
  await viewer.find("request 0");
  expect(await viewer.read(".row-label:has-text('requests')")).toBe("requests 19 more rows");
  await viewer.page.getByLabel("Search", { exact: true }).fill("request 19");
  await viewer.page.keyboard.press("Enter");
  await viewer.find("request 19");
});
