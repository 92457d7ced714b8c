import { expect, test } from "vitest";
import { open } from "./viewer.js";

test("statistics follow the selection, the filter and the chosen order", async () => {
  const viewer = await open("game", "view=9990000000,70000000");
  const { page } = viewer;
  const rows = expect.poll(() => viewer.statistics());
  await rows.toEqual(["update 3,000", "physics 3,000", "load level 1", "decode 1"]);

  const y = await viewer.yIn("main", 18);
  await viewer.drag({ x: await viewer.xAt(14 / 70), y }, { x: await viewer.xAt(65 / 70), y });
  await rows.toEqual(["load level 1", "decode 1", "update 1", "physics 1"]);
  await page.getByRole("button", { name: "Zone", exact: true }).click();
  await rows.toEqual(["decode 1", "load level 1", "physics 1", "update 1"]);
  await page.keyboard.press("Escape");
  await page.getByLabel("Filter zones").pressSequentially("phys");
  await rows.toEqual(["physics 3,000"]);
  expect(await viewer.read(".in-view")).toBe("70.0 ms in view");
});

test("a table of 100,000 sites scrolls to its end, a page at a time", async () => {
  const viewer = await open("wide");
  await viewer.page.getByRole("button", { name: "Zone", exact: true }).click();
  await expect.poll(() => viewer.read(".scope")).toContain("100,000 sites");
  await viewer.page.locator(".table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
  await expect.poll(async () => (await viewer.statistics()).at(-1)).toBe("job 99999 1");
  expect((await viewer.statistics()).length).toBeLessThan(300);
});
