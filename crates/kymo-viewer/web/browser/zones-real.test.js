// The daily jobs, on recordings of real programs.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KYMO, serve } from "./kymo.js";
import { openPage, openServed, tracePath } from "./viewer.js";

const CORPUS = process.env.KYMO_CORPUS;
const tracy = (version) => join(CORPUS, "tracy", `everything-${version}.tracy`);

const kymo = (...command) => execFileSync(KYMO, command, { encoding: "utf8", stdio: "pipe" });
const tab = ({ page }, name) => page.getByRole("tab", { name }).click();
const names = (viewer, label) => expect.poll(async () => (await viewer.table(label)).map(([name]) => name.trim()));

test("the demo's worst hitch is explained as the command explains it, and two runs are compared", async () => {
  const [one, other] = [tracePath("played"), tracePath("demo")];
  kymo("demo", "-o", one, "--force", "--seconds", "3", "--no-view");
  const viewer = await openServed(["view", one, "--compare", other], "panel=hitches");
  const [, frame] = kymo("explain", one).match(/^Frame (\d+) took/m);
  await viewer.page.locator('[aria-label="Causes"] .row').first().click();
  await expect.poll(() => viewer.read(".details h2")).toContain(`Frame ${frame} took`);
  await viewer.page.locator(".cause").first().click();
  await expect.poll(() => viewer.page.url()).toContain("select=");

  await viewer.page.keyboard.press("Escape");
  await tab(viewer, "Compare");
  await viewer.page.getByLabel("Filter names").fill("broad phase");
  await names(viewer, "Changes").toEqual(["broad phase"]);
  await viewer.page.locator(".histogram").waitFor();
});

test("the panels grow with a live recording", async () => {
  const viewer = await openPage(
    await serve("demo", "-o", tracePath("growing"), "--force"),
    "panel=find&zone.filter=physics",
  );
  const count = async () =>
    Number((await viewer.read(".scope")).match(/([\d,]+) zones?/)?.[1].replaceAll(",", "") ?? 0);
  await expect.poll(count).toBeGreaterThan(0);
  const atFirst = await count();
  await expect.poll(count).toBeGreaterThan(atFirst);
  await tab(viewer, "Callers");
  await names(viewer, "Costs").toContain("broad phase");
});

test.runIf(CORPUS)("the steady cost of a Tracy capture is found, with Tracy's own figures", async () => {
  const viewer = await openServed(["view", tracy("v0.14.0"), "--compare", tracy("v0.12.2")], "panel=callers");
  await viewer.page.getByLabel("Filter names").fill("collide");
  // tracy-csvexport gives 360 calls and 18,105,501 ns.
  await expect.poll(() => viewer.table("Costs")).toEqual([["collide", "18.1 ms", "18.1 ms", "360"]]);
  await expect.poll(() => viewer.table("Callers")).toEqual([["physics", "18.1 ms", "360"]]);

  await tab(viewer, "Find zone");
  await viewer.page.getByLabel("Filter zones").fill("physics");
  await expect
    .poll(() => viewer.read(".figures"))
    .toMatch(/Total 37\.6 ms Mean 209 µs Std dev 110 µs Min 200 µs.*Max 1\.68 ms/);
  await tab(viewer, "Compare");
  await names(viewer, "Changes").toContain("collide");
});
