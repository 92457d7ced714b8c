import { expect, test } from "vitest";
import { ROOT, start } from "./kymo.js";
import { open, openServer, tracePath } from "./viewer.js";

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

test("a live recording's integer is set, its switch flipped and its trigger fired", async () => {
  const example = ["run", "--quiet", "--package", "kymo-viewer", "--example", "live_parameters", tracePath("tuned")];
  const viewer = await openServer(await start("cargo", example, { cwd: ROOT }), "panel=parameters");
  const { page } = viewer;
  const recorded = async () => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: "null" };
    const { done } = await (await fetch(new URL("api/resources/parameters", page.url()), request)).json();
    return done.list.map(({ value }) => value);
  };
  await page.getByLabel("quality").fill("-42");
  await page.keyboard.press("Enter");
  await page.getByLabel("vsync").check();
  await expect.poll(recorded).toEqual([-42, 1, 0]);
  await page.getByRole("button", { name: "quit" }).click();
  await expect.poll(() => viewer.read(".parameters")).toContain("The recording has ended");
  expect(await page.getByLabel("quality").inputValue()).toBe("-42");
});
