import { readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, test } from "vitest";
import { KYMO, start } from "./kymo.js";
import { open, openServed, openServer, tracePath } from "./viewer.js";

test("hostile names stay text", async () => {
  const hostile = "<img src=x onerror=alert(1)>";
  const viewer = await open("hostile");
  const expectText = async (selector) => {
    await expect.poll(() => viewer.read(selector)).toContain(hostile);
    expect(await viewer.page.locator("img[onerror]").count()).toBe(0);
  };
  await viewer.expectTip(await viewer.find(hostile), `${hostile} ${hostile} ${hostile}`);
  for (const part of [".tooltip", ".row-label", ".frame-graph", ".table"]) await expectText(part);
  const { y } = await viewer.find(hostile);
  await viewer.expectTip({ x: await viewer.xAt(0.5), y: y - 14 }, "Message");
  await expectText(".tooltip");
  await viewer.page.getByRole("tab", { name: "Trace" }).click();
  await expectText(".recording");
});

test("an empty trace says that it is empty", async () => {
  const viewer = await open("empty");
  await expect.poll(() => viewer.read(".empty, .nothing")).toMatch(/no tracks or plots.*no finished zones/);
});

test("a lost server is reported, what is at hand stays drawn, and the page recovers", async () => {
  const viewer = await open("game", "view=9990000000,70000000");
  const { page } = viewer;
  const from = await viewer.find("decode");
  await page.context().setOffline(true);
  await viewer.drag(from, { x: from.x + 400, y: from.y }, { button: "right" });
  await expect.poll(() => viewer.read("[role=alert]")).toContain("does not answer");
  expect(await viewer.texts()).toContain("decode");
  await page.evaluate(() => location.assign("#view=9900000000,70000000"));
  await page.context().setOffline(false);
  await viewer.find("#991");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a live recording is followed, until a pan pauses it and the button resumes it", async () => {
  const viewer = await openServed(["demo", "-o", tracePath("live")]);
  const { page } = viewer;
  const follow = page.getByRole("button", { name: "Follow" });
  const axis = async () => [
    await viewer.read(".axis-base"),
    (await viewer.texts()).findLast((text) => /s$/.test(text)),
  ];
  const zones = async () => Number((await viewer.read("header")).match(/([\d,]+) zones?/)[1].replaceAll(",", ""));

  const atFirst = await axis();
  await expect.poll(axis).not.toEqual(atFirst);
  await expect.poll(async () => (await viewer.statistics()).length).toBeGreaterThan(0);

  await page.keyboard.press("a");
  await expect.poll(() => follow.getAttribute("aria-pressed")).toBe("false");
  await expect.poll(() => page.url()).toContain("view=");
  await viewer.settle();
  const [paused, recorded] = [await axis(), await zones()];
  await expect.poll(zones).toBeGreaterThan(recorded);
  expect(await axis()).toEqual(paused);

  await follow.click();
  await expect.poll(axis).not.toEqual(paused);
  await expect.poll(() => page.url()).not.toContain("view=");
});

test.runIf(process.platform === "linux")("the browser is started on a private file, not on the token", async () => {
  const folder = inject("traces");
  const record = join(folder, "opened");
  writeFileSync(join(folder, "xdg-open"), `#!/bin/sh\nprintf %s "$*" > "${record}"\n`, { mode: 0o700 });
  writeFileSync(record, "");
  const env = { ...process.env, TMPDIR: folder, PATH: folder + delimiter + process.env.PATH };
  const server = await start(KYMO, ["view", tracePath("game")], { env });
  const { page } = await openServer(server);
  await expect.poll(() => readFileSync(record, "utf8")).toMatch(/\.html$/);
  const redirect = readFileSync(record, "utf8");
  expect(statSync(redirect).mode & 0o777).toBe(0o600);
  await page.goto(pathToFileURL(redirect).href, { waitUntil: "commit" });
  await page.getByRole("heading", { name: "game.kymo" }).waitFor();
  expect(page.url()).toContain(server.url);
});
