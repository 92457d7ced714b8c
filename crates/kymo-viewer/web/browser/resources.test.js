import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { example, KYMO, ROOT, start } from "./kymo.js";
import { open, openServed, openServer } from "./viewer.js";

const FIXTURES = join(ROOT, "crates/kymo-import/tests/fixtures");
const SOURCE = "crates/kymo-viewer/examples/troubled_game.rs";
const FRAMES = 60;

/** A folder with a copy of the program `troubled_game`, and a recording of that copy. */
const folder = mkdtempSync(join(tmpdir(), "kymo-resources-"));
const [program, recording] = [join(folder, "bin/game"), join(folder, "game.kymo")];
beforeAll(() => {
  mkdirSync(join(folder, "bin"));
  copyFileSync(example("troubled_game"), program);
  execFileSync(KYMO, ["record", "-o", recording, "--", program, String(FRAMES)], { stdio: "pipe" });
}, 600_000);
afterAll(() => rmSync(folder, { recursive: true }));

function view(file, fragment, roots = [ROOT]) {
  return openServed(["view", file, ...roots.flatMap((root) => ["--source", root])], fragment);
}

/** Some columns of each row of a table. */
async function cells(viewer, label, ...columns) {
  return (await viewer.table(label)).map((row) => columns.map((column) => row.at(column)).join(" | "));
}

function row({ page }, label, text) {
  return page.locator(`table[aria-label="${label}"] .row`, { hasText: text }).first();
}

const STACK = "dot inlined mesh.rs:7 skin mesh.rs:90 0xbeef";

test("the crash is on its thread, and in the Trace panel with the topology and the embedded code", async () => {
  const viewer = await open("system", "panel=trace");
  await viewer.expectTip(await viewer.find("Crash"), `Crash Time 95 ms Segmentation fault ${STACK}`);
  expect(await viewer.read(".crash")).toBe(`Crash at 95 ms on main Segmentation fault ${STACK}`);
  await expect
    .poll(() => viewer.read(".recording"))
    .toContain("Topology 1 package, 2 cores, 3 logical CPUs Embedded 1 source file (2.00 kB)");
  await viewer.page.getByRole("button", { name: "at 95 ms on main" }).click();
  await expect.poll(() => viewer.page.url()).toContain("select=95000000,95000000");
});

test("the parameters of a finished recording are listed, with why they cannot be changed", async () => {
  const viewer = await open("system", "panel=parameters");
  const quality = viewer.page.getByLabel("quality");
  expect([await quality.inputValue(), await quality.isDisabled()]).toEqual(["3", true]);
});

test("a real program's parameters and categories are changed from the page while it runs", async () => {
  const command = ["record", "-o", join(folder, "live.kymo"), "--view", "--no-open", "--", program];
  const viewer = await openServer(await start(KYMO, command), "panel=parameters");
  const { page } = viewer;
  await expect.poll(() => viewer.read(".rates")).toMatch(/Frames [1-9]\d*\/s/);
  await page.getByRole("tab", { name: "Messages" }).click();
  await expect.poll(async () => (await cells(viewer, "Messages", -1))[0]).toMatch(/^frame \d\d/);
  await page.getByRole("tab", { name: "Live" }).click();
  await page.getByRole("button", { name: "Pause the view" }).click();
  expect(await page.getByRole("button", { name: "Follow", exact: true }).getAttribute("aria-pressed")).toBe("false");
  await page.getByLabel("quality").fill("-42");
  await page.keyboard.press("Enter");
  await page.getByLabel("vsync").check();
  await page.getByRole("region", { name: "Event categories" }).getByLabel("cache").uncheck();

  await page.getByRole("tab", { name: "Messages" }).click();
  await page.getByLabel("Filter messages").fill("quality");
  await expect.poll(() => cells(viewer, "Messages", -1)).toContain("quality -42, vsync true, cache events false");
  await page.getByRole("tab", { name: "Events" }).click();
  const counts = async () => (await cells(viewer, "Kinds of event", 2)).map((it) => Number(it.replaceAll(",", "")));
  await expect.poll(async () => counts().then(([packets, misses]) => packets - misses)).toBeGreaterThan(10);

  await page.getByRole("tab", { name: "Live" }).click();
  await page.getByRole("button", { name: "quit" }).click();
  await expect.poll(() => viewer.read(".parameters")).toContain("The recording has ended");
  expect(await page.getByLabel("quality").inputValue()).toBe("-42");
});

test("a wait is explained: the lock, who held it, and what that thread said meanwhile", async () => {
  const viewer = await view(recording, "panel=locks");
  await expect.poll(() => viewer.read(".finding")).toMatch(/^Threads waited .* for assets, .* behind loader$/);
  expect(await cells(viewer, "Locks", 0, 3, 5)).toEqual(["assets | 1 | 2", `score | 0 | ${FRAMES}`]);
  await row(viewer, "Worst waits", "loader").click();
  await expect.poll(() => viewer.read(".details")).toContain("Waited for loader");
  await viewer.find("load level");
  await viewer.page.keyboard.press("Escape");

  await viewer.page.getByRole("tab", { name: "Messages" }).click();
  await viewer.page.getByLabel("Severity").selectOption("Warning and up");
  await expect.poll(() => cells(viewer, "Messages", 1, 3)).toEqual(["loader | level is not in the cache"]);
});

test("a leak is found, down to its blocks and its line", async () => {
  const viewer = await view(recording, "panel=memory");
  const { page } = viewer;
  await page.getByRole("button", { name: "Allocated", exact: true }).click();
  await expect.poll(() => cells(viewer, "Pools", 0, 2, 3)).toContain(`textures | 1.00 MiB | ${FRAMES}.0 MiB`);
  await page.getByRole("button", { name: "Leaks" }).click();
  await expect
    .poll(async () => (await cells(viewer, "Allocations", 0, 2, 3))[0])
    .toMatch(/^troubled_game::remember ← troubled_game::main.* \| 240 KiB \| 60$/);
  await page.getByRole("group", { name: "View" }).getByRole("button", { name: "Blocks" }).click();
  await row(viewer, "Blocks", "never freed").click();
  await expect
    .poll(() => viewer.read(".details"))
    .toMatch(/^4.00 KiB at 0x.* Freed never freed Allocated by .*remember/);
  await page.keyboard.press("Escape");
  await row(viewer, "Allocations", "remember").getByRole("button").click();
  await expect.poll(() => viewer.read('table[aria-label="Source"] [aria-selected="true"]')).toContain(".leak()");
});

test("memory and messages follow the selection", async () => {
  const viewer = await view(recording, "panel=messages");
  const { page } = viewer;
  const timeOf = async (text) => {
    await page.getByLabel("Filter messages").fill(text);
    await expect.poll(() => cells(viewer, "Messages", -1)).toEqual([text]);
    await row(viewer, "Messages", text).click();
    await expect.poll(() => viewer.read(".details")).toContain(text);
    const [time] = await cells(viewer, "Messages", 0);
    return time.replace(/\D/g, "");
  };
  const select = `select=${await timeOf("frame 31")},${await timeOf("frame 41")}`;
  const selected = await view(recording, `panel=messages&${select}`);
  await expect.poll(() => selected.read(".toolbar")).toContain("11 messages");
  await selected.page.getByRole("tab", { name: "Memory" }).click();
  await selected.page.getByRole("button", { name: "Growth" }).click();
  await expect.poll(async () => (await cells(selected, "Allocations", 2, 3))[0]).toBe("+40.0 KiB | +10");
});

test("events are filtered by category, name and field", async () => {
  const viewer = await view(recording, "panel=events");
  const { page } = viewer;
  await expect.poll(() => cells(viewer, "Kinds of event", 0, 2)).toEqual(["cache.miss | 60", "net.packet | 60"]);
  await page.getByLabel("Category", { exact: true }).selectOption("net");
  await page.getByLabel("Filter events").fill("BYTES=137");
  await expect.poll(() => cells(viewer, "Events", 1, 2)).toEqual(["net.packet | bytes=137reliable=false"]);
  await page.getByLabel("Category", { exact: true }).selectOption("All");
  await row(viewer, "Kinds of event", "cache.miss").click();
  await expect.poll(() => viewer.read(".panel")).toContain("No event passes the filters.");
});

test("collections show their pauses and each generation's mortality, from a program and from an MPS log", async () => {
  const viewer = await view(recording, "panel=collections");
  await expect
    .poll(() => viewer.read('[aria-label="Mortality"]'))
    .toContain("Generation 0 75.0% of 36.0 MiB Generation 1 25.0% of 12.0 MiB All 62.5% of 48.0 MiB");
  expect(await viewer.read('[aria-label="Pauses"]')).toContain("Count 12");

  const mps = await view(join(FIXTURES, "mps/v1.6.1-gcbench.log.gz"), "panel=collections");
  await expect.poll(() => mps.read('[aria-label="Mortality"]')).toMatch(/Generation 0 [\d.]+%.* Heap .*in pools peak/);
  await row(mps, "Collections", "").click();
  await expect.poll(() => mps.read(".details")).toContain("gen0_mortality");
});

test("CPU time is split by process and thread", async () => {
  const viewer = await open("system", "panel=cpu");
  await expect.poll(() => cells(viewer, "Processes", 0, 2)).toEqual(["game1 | 80.0 ms", "compositor2 | 40.0 ms"]);
  await row(viewer, "Processes", "game").click();
  await expect
    .poll(async () => (await cells(viewer, "Threads", 0, 2, 3)).sort())
    .toEqual(["main11 | 40.0 ms | 2.00 ms", "worker12 | 40.0 ms | 0 ns"]);
});

test("source and machine code come only from under the roots, and only from the build that ran", async () => {
  const showLeak = async (roots) => {
    const viewer = await view(recording, "panel=memory", roots);
    await row(viewer, "Allocations", "remember").getByRole("button").click();
    await viewer.page.getByLabel("Disassembly").check();
    return viewer;
  };
  const both = await showLeak([ROOT, folder]);
  await expect.poll(() => both.read(".code-pane .title")).toBe("troubled_game::remember");
  await expect.poll(() => both.read('table[aria-label="Disassembly"] [aria-selected="true"]')).toContain("call");
  expect(await both.read(".finding")).toContain(SOURCE);

  const neither = await showLeak([FIXTURES]);
  await expect
    .poll(() => neither.read(".panel"))
    .toMatch(/nor under a source folder.*game is not under a source folder/);

  const other = join(folder, "other/bin");
  mkdirSync(other, { recursive: true });
  copyFileSync(process.execPath, join(other, "game"));
  const rebuilt = await showLeak([other]);
  await expect.poll(() => rebuilt.read(".panel")).toContain("is another build than the one that ran");
});

test("a Tracy file's own source is shown, with the samples and zones of each line", async () => {
  const viewer = await view(join(FIXTURES, "everything-v0.14.0.tracy"), "panel=source", [folder]);
  await expect.poll(() => viewer.read(".finding")).toContain("embedded in the trace");
  await expect.poll(() => viewer.read('table[aria-label="Source"]')).toMatch(/% [\d.]+ ms [\d.]+ [µm]s 21 .*physics/);
});

test("a list of more messages than a browser can scroll is reached in sheets, and names stay text", async () => {
  const viewer = await open("log", "panel=messages");
  const { page } = viewer;
  await expect.poll(() => viewer.read(".toolbar")).toContain("1 to 500,000");
  await page.getByRole("grid", { name: "Messages" }).press("End");
  await expect.poll(async () => (await cells(viewer, "Messages", -1)).at(-1)).toBe("line 499999");
  await page.getByRole("button", { name: "Later" }).click();
  await expect
    .poll(async () => (await cells(viewer, "Messages", 1, 3)).slice(0, 2))
    .toEqual(["<b>even</b> | line 500000", "<img src=x onerror=alert(1)> | line 500001"]);
  await page.getByLabel("Thread", { exact: true }).selectOption("<b>even</b>");
  await page.getByLabel("Filter messages").fill("LINE 49999");
  await expect.poll(() => viewer.read(".toolbar")).toContain("· 5 messages");
});
