import { expect, test } from "vitest";
import { open } from "./viewer.js";

/** The slow frame of the game trace, with 10 ms on each side. */
const HITCH = "view=9990000000,70000000";
const WHITE = "255,255,255,255";

function viewInUrl(page) {
  const [, start, duration] = page.url().match(/view=(\d+),(\d+)/);
  return { start: Number(start), duration: Number(duration) };
}

test("zones are drawn nested, at their times, with names that fit", async () => {
  const viewer = await open("game", HITCH);
  const [level, decode] = [await viewer.find("load level"), await viewer.find("decode")];
  expect(decode.y).toBeGreaterThan(level.y);
  const colourAt = async (ms) => viewer.colourAt({ x: await viewer.xAt(ms / 70), y: decode.y - 7 });
  expect([await colourAt(19.8), await colourAt(35.2)]).toEqual([WHITE, WHITE]);
  expect(await colourAt(20.2)).not.toBe(WHITE);
  expect(await colourAt(34.8)).toBe(await colourAt(20.2));

  await viewer.page.evaluate(() => location.assign("#view=9990000000,80000000"));
  await expect.poll(() => viewer.texts()).toContainEqual(expect.stringMatching(/^phy\w*…$/));
});

test("tooltips describe zones, messages, plots and frames", async () => {
  const viewer = await open("game", HITCH);
  const zone = "load level src/game.rs:42 Duration 40 ms Self time 25 ms Start 10.005 s bytes 4096 castle.map";
  await viewer.expectTip(await viewer.find("load level"), zone);
  const x = await viewer.xAt(30 / 70);
  await viewer.expectTip({ x, y: await viewer.yIn("main", 5) }, "warning Time 10.02 s texture is missing");
  await viewer.expectTip({ x, y: await viewer.yIn("heap", 20) }, "heap Value 3.00 KiB");
  await viewer.expectTip(await viewer.find("#1,000"), "Frame 1,000 Duration 50 ms Over budget 33.3 ms");
});

test("a merged run names its longest zone", async () => {
  const viewer = await open("game");
  const at = { x: await viewer.xAt(0.8), y: await viewer.yIn("main", 18) };
  await viewer.expectTip(at, "The longest in a run of");
  expect(await viewer.colourAt(at)).not.toBe(WHITE);
});

test("the wheel zooms from the whole trace to one nanosecond, and F comes back", async () => {
  const viewer = await open("game");
  const { page } = viewer;
  const whole = await viewer.read(".in-view");
  await page.mouse.move(await viewer.xAt((10.02 / 30.04 + 0.01) / 1.02), await viewer.yIn("main", 36));
  for (let turn = 0; turn < 20; turn++) await page.mouse.wheel(0, -500);
  await expect.poll(() => viewer.read(".in-view")).toBe("1 ns in view");
  await viewer.settle();
  expect(await viewer.texts()).toContain("load level");
  await page.keyboard.press("f");
  await expect.poll(() => viewer.read(".in-view")).toBe(whole);
});

test.each([
  ["a", "start", -1],
  ["d", "start", 1],
  ["w", "duration", -1],
  ["s", "duration", 1],
])("the %s key changes the view's %s", async (key, part, sign) => {
  const { page } = await open("game", HITCH);
  const before = viewInUrl(page)[part];
  await page.keyboard.press(key);
  await expect.poll(() => Math.sign(viewInUrl(page)[part] - before)).toBe(sign);
});

test("while a key is held, the timeline is painted in every frame", async () => {
  const viewer = await open("game", HITCH);
  const paintings = await viewer.canvas.evaluate(async (canvas) => {
    const seen = new Set();
    dispatchEvent(new KeyboardEvent("keydown", { code: "KeyD" }));
    for (let frame = 0; frame < 20; frame++) {
      await new Promise(requestAnimationFrame);
      seen.add(canvas.written);
    }
    return seen.size;
  });
  expect(paintings).toBeGreaterThanOrEqual(18);
});

test("a drag pans, the URL brings the view back, and a double click goes to a zone", async () => {
  const viewer = await open("game", HITCH);
  const { page } = viewer;
  const from = await viewer.find("decode");
  await viewer.drag(from, { x: from.x + 100, y: from.y }, { button: "right" });
  await expect.poll(() => viewInUrl(page).start).toBeLessThan(9_985_000_000);
  await page.reload();
  expect((await viewer.find("decode")).x).toBeCloseTo(from.x + 100, -0.5);

  await page.mouse.dblclick(from.x + 110, from.y);
  await expect.poll(() => viewer.read(".in-view")).toBe("18.0 ms in view");
});

test("a click on the frame graph goes to the worst of the frames merged there", async () => {
  const viewer = await open("game");
  const { page } = viewer;
  await page.locator('.frame-graph[aria-busy="false"]').waitFor();
  const box = await page.locator(".frame-graph canvas").boundingBox();
  const at = { x: box.x + (box.width * (10.025 / 30.04 + 0.01)) / 1.02, y: box.y + 40 };
  await viewer.expectTip(at, "Frame 1,000");
  await page.mouse.click(at.x, at.y);
  await expect.poll(() => viewer.read(".in-view")).toBe("60.0 ms in view");
  await viewer.find("#1,000");

  await page.getByLabel("Frame set").selectOption("audio");
  await expect.poll(() => viewer.read(".frame-graph")).toContain("1 frame · worst 3.00 ms");
});

test("times near 1.67e18 stay exact", async () => {
  const viewer = await open("epoch", "view=1670000000000000000,10");
  const [first, second] = [await viewer.find("first"), await viewer.find("second")];
  expect(second.x - first.x).toBeCloseTo((await viewer.xAt(0.5)) - (await viewer.xAt(0.1)), -0.5);
  await viewer.expectTip(first, "Duration 3 ns Self time 3 ns Start 1,670,000,000.000 000 001 s");
  await viewer.expectTip(second, "Duration 1 ns Self time 1 ns Start 1,670,000,000.000 000 005 s");
  expect(await viewer.read(".axis-base")).toBe("1,670,000,000 s +");
  await viewer.drag(first, second);
  await expect.poll(() => viewer.page.url()).toContain("select=1670000000000000001,1670000000000000005");
});

test("losses, waits and zones with a missing end are shown as such", async () => {
  const viewer = await open("faults");
  await viewer.expectTip(await viewer.find("unfinished"), "Unfinished");
  await viewer.expectTip(await viewer.find("partial"), "Partial");
  const y = await viewer.yIn("main", 18);
  for (const [share, text] of [
    [0.3, "Lost data Duration 20 ms"],
    [0.75, "Waited for the recorder Duration 10 ms"],
  ]) {
    const at = { x: await viewer.xAt(share), y };
    await viewer.expectTip(at, text);
    expect(await viewer.colourAt(at)).not.toBe(WHITE);
  }
  expect(await viewer.read(".scale")).toBe("2 1");
  await viewer.page.getByRole("button", { name: /anomalies/ }).click();
  await expect.poll(() => viewer.read(".anomalies")).toContain("lost_events");
});

test("of 1,000 tracks, only those near the screen are fetched", async () => {
  const viewer = await open("wide", "view=0,5000000");
  const asked = viewer.page.waitForRequest(/api\/picture/);
  await viewer.page.locator(".timeline").evaluate((timeline) => timeline.scrollTo(0, timeline.scrollHeight));
  await viewer.find("job 99900");
  expect(new Set((await asked).postDataJSON().lanes.map(({ key }) => key)).size).toBeLessThan(40);
});

test("the canvas has a pixel for each of the screen's, and follows the system's theme", async () => {
  const viewer = await open("demo", "", { deviceScaleFactor: 2 });
  expect(await viewer.canvas.evaluate((canvas) => canvas.width / canvas.clientWidth)).toBe(2);
  const margin = { x: (await viewer.xAt(0)) + 1, y: (await viewer.canvas.boundingBox()).y + 48 };
  expect(await viewer.colourAt(margin)).toBe(WHITE);
  await viewer.page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(() => viewer.colourAt(margin)).toBe("20,23,28,255");
});
