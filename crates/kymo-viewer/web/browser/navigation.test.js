// Finding one's way: search, keys, the palette, the history, the tracks' arrangement and frames.

import { expect, test } from "vitest";
import { open } from "./viewer.js";

const HITCH = "view=9990000000,70000000";
const WHITE = "255,255,255,255";

test("a search counts names, texts and messages, steps through them and wraps around", async () => {
  const viewer = await open("game");
  const { page } = viewer;
  const [tally, url] = [expect.poll(() => viewer.read(".search output")), expect.poll(() => page.url())];
  await page.keyboard.press("/");
  await page.keyboard.type("LE");
  // One zone has it in both its name and its text.
  await tally.toBe("1 hit");
  await page.getByLabel("Search", { exact: true }).fill("e.m");
  await page.keyboard.press("Enter");
  await url.toContain("item=zone,0,1,10005000000,10045000000");
  await tally.toBe("1 of 1");
  await page.getByLabel("Search", { exact: true }).fill("texture");
  await page.keyboard.press("Enter");
  await url.toContain("item=message,0,0,10020000000,10020000000");

  await page.getByLabel("Search", { exact: true }).fill("physics");
  await tally.toBe("3,000 hits");
  await page.keyboard.press("Enter");
  await url.toContain("item=zone,0,1,10051000000");
  await page.keyboard.press("Shift+Enter");
  await url.toContain("item=zone,0,1,10001000000");
  await page.evaluate(() => location.assign("#search=physics&item=zone,0,1,1000000,4000000,1"));
  await page.getByRole("button", { name: "Previous hit" }).click();
  await url.toContain("item=zone,0,1,30031000000");
});

test("while searching, other zones fade", async () => {
  const viewer = await open("game", HITCH);
  const at = async (name) => ({ x: await viewer.xAt(34 / 70), y: (await viewer.find(name)).y });
  const [decode, level] = [await at("decode"), await at("load level")];
  const before = [await viewer.colourAt(decode), await viewer.colourAt(level)];
  await viewer.page.getByLabel("Search", { exact: true }).fill("decode");
  await expect.poll(() => viewer.colourAt(level)).not.toBe(before[1]);
  expect(await viewer.colourAt(decode)).toBe(before[0]);
});

test("keys walk among zones, and Back undoes each step", async () => {
  const viewer = await open("game", HITCH);
  const { page } = viewer;
  const details = expect.poll(() => viewer.read(".details h2"));
  const level = await viewer.find("load level");
  await page.mouse.click(level.x, level.y);
  await details.toContain("load level");
  const trail = ["load level"];
  for (const [key, name] of [
    ["i", "decode"],
    ["u", "load level"],
    [",", "physics"],
    [".", "load level"],
    ["u", "update"],
  ]) {
    await expect.poll(() => page.url()).toContain("item=");
    const before = page.url();
    await page.keyboard.press(key);
    await details.toContain(name);
    await expect.poll(() => page.url()).not.toBe(before);
    trail.push(name);
  }
  for (const name of trail.reverse().slice(1, 4)) {
    await page.goBack();
    await details.toContain(name);
  }
  await page.keyboard.press("Escape");
  await page.locator(".details").waitFor({ state: "detached" });
});

test("the palette runs commands and finds a track among 1,000, and ? lists the keys", async () => {
  const viewer = await open("wide", "view=0,5000000");
  const { page } = viewer;
  const run = async (words) => {
    await page.keyboard.press("Control+k");
    await page.getByLabel("Command", { exact: true }).fill(words);
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  await run("track worker 742 (");
  await viewer.find("job 74200");
  const margin = { ...(await viewer.find("job 74200")), x: await viewer.xAt(0.15) };
  expect(await viewer.colourAt(margin)).toBe(WHITE);
  await run("dark");
  await expect.poll(() => viewer.colourAt(margin)).toBe("20,23,28,255");
  await page.keyboard.press("?");
  await expect.poll(() => viewer.read("dialog")).toContain("Make a note M");
});

test("tracks are filtered, pinned, hidden and moved, and a reload keeps it all", async () => {
  const viewer = await open("wide", "view=0,5000000");
  const { page } = viewer;
  const titles = expect.poll(() => viewer.rowTitles());
  const use = (name) => page.getByRole("button", { name, exact: true });
  await page.getByLabel("Filter tracks").fill("worker 998, worker 500, worker 777");
  await titles.toEqual(["worker 500", "worker 777", "worker 998"]);
  await use("Pin worker 998").click();
  await titles.toEqual(["worker 998", "worker 500", "worker 777"]);
  await page.getByLabel("Filter tracks").fill("");
  await use("Hide worker 1").click();
  const label = async (title, pixels) => ({ x: 60, y: await viewer.yIn(title, pixels) });
  await viewer.drag(await label("worker 3", 15), await label("worker 0", 3));
  await use("Pin worker 2").press("Alt+ArrowDown");
  const firstTitles = expect.poll(async () => (await viewer.rowTitles()).slice(0, 5));
  const arranged = ["worker 998", "worker 3", "worker 0", "worker 4", "worker 2"];
  await firstTitles.toEqual(arranged);
  await expect.poll(() => page.url()).toContain("t2.after.t4");
  await page.reload();
  await firstTitles.toEqual(arranged);
  await viewer.find("job 99800");
  await use("1 hidden track").click();
  await titles.toContain("worker 1");
});

test("a folded track keeps its outermost zones, and no row moves while the view pans", async () => {
  const viewer = await open("game", HITCH);
  const { page } = viewer;
  const below = await viewer.yIn("heap", 0);
  await page.evaluate(() => location.assign("#view=0,20000000"));
  await viewer.find("#0");
  expect(await viewer.yIn("heap", 0)).toBe(below);
  await page.getByRole("button", { name: "Collapse main" }).click();
  await expect.poll(() => viewer.texts()).not.toContain("physics");
  await viewer.find("update");
  expect(await viewer.yIn("heap", 0)).toBeLessThan(below);
});

test("H goes to the worst frame and selects it, and the Frames panel has the percentiles", async () => {
  const viewer = await open("game", "panel=frames");
  const { page } = viewer;
  await expect
    .poll(() => viewer.read(".frames .facts"))
    .toMatch(/^Mean 10.0 ms Median 10.\d ms .* Worst 50.0 ms Over budget 1 In budget 99.9%$/);
  expect((await viewer.table("Slowest frames"))[0].join(" ")).toMatch(/^1,000 10.000.* s 50.0 ms 33.3 ms$/);
  await page.keyboard.press("h");
  await expect.poll(() => page.url()).toContain("select=10000000000,10050000000");
  await page.keyboard.press(">");
  await expect.poll(() => page.url()).toContain("item=frame,1,0,10050000000,10060000000,1001");
});

test("frame images are played, and follow the picked frame", async () => {
  const viewer = await open("system", "panel=frames");
  const { page } = viewer;
  // The last frame has no picture, and a locator that waited for one could sleep through the first's every time.
  const topLeft = expect.poll(() =>
    page.evaluate(() =>
      document.querySelector(".player canvas")?.getContext("2d").getImageData(0, 0, 1, 1).data.join(),
    ),
  );
  await topLeft.toBe("255,0,0,255");
  const second = await viewer.find("#1");
  await page.mouse.click(second.x, second.y);
  await topLeft.toBe("0,0,255,255");
  await page.getByLabel("Speed").selectOption("0.1×");
  await page.getByRole("button", { name: "Play" }).click();
  await topLeft.toBe("255,0,0,255");
});

test("a table takes the keys, and saves all of its rows as CSV", async () => {
  const viewer = await open("game", "panel=frames");
  const { page } = viewer;
  await page.getByRole("grid", { name: "Slowest frames" }).press("End");
  await expect.poll(() => page.url()).toMatch(/item=frame,1,0,\d+,\d+,198$/);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Save as CSV").first().click()]);
  const lines = Buffer.concat(await (await download.createReadStream()).toArray())
    .toString()
    .trim()
    .split("\n");
  expect(lines.length).toBe(201);
  expect(lines.slice(0, 2)).toEqual([
    "Frame,Start (ns),Duration (ns),Over budget (ns)",
    "1000,10000000000,50000000,33333333",
  ]);
});
