import { expect, test } from "vitest";
import { open, openServed, tracePath } from "./viewer.js";

const FRAME_1000 = "view=9990000000,70000000";

const column = (viewer, label, ...places) =>
  expect.poll(async () => (await viewer.table(label)).map((cells) => places.map((place) => cells[place]).join(" ")));
const button = ({ page }, name) => page.getByRole("button", { name, exact: true });
const flameOf = ({ page }) => page.locator(".flame canvas");
const written = (viewer) => flameOf(viewer).evaluate(({ written = [] }) => written);
const flameTexts = (viewer) => expect.poll(async () => (await written(viewer)).map(({ text }) => text).join(" "));

async function boxOf(viewer, name) {
  await flameTexts(viewer).toContain(name);
  const [box, at] = [await flameOf(viewer).boundingBox(), (await written(viewer)).find(({ text }) => text === name)];
  return { x: box.x + at.x, y: box.y + at.y };
}

test("statistics follow the selection, the filter and the chosen order", async () => {
  const viewer = await open("game", FRAME_1000);
  const { page } = viewer;
  const rows = expect.poll(() => viewer.statistics());
  await rows.toEqual(["update 3,000", "physics 3,000", "load level 1", "decode 1"]);

  const y = await viewer.yIn("main", 18);
  await viewer.drag({ x: await viewer.xAt(14 / 70), y }, { x: await viewer.xAt(65 / 70), y });
  await rows.toEqual(["load level 1", "decode 1", "update 1", "physics 1"]);
  await button(viewer, "Zone").click();
  await rows.toEqual(["decode 1", "load level 1", "physics 1", "update 1"]);
  await page.keyboard.press("Escape");
  await page.getByLabel("Filter zones").pressSequentially("phys");
  await rows.toEqual(["physics 3,000"]);
  expect(await viewer.read(".in-view")).toBe("70.0 ms in view");
});

test("a table of 100,000 sites scrolls to its end, a page at a time", async () => {
  const viewer = await open("wide");
  await button(viewer, "Zone").click();
  await expect.poll(() => viewer.read(".scope")).toContain("100,000 sites");
  await viewer.page.locator(".table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
  await expect.poll(async () => (await viewer.statistics()).at(-1)).toBe("job 99999 1");
  expect((await viewer.statistics()).length).toBeLessThan(300);
});

test("GPU zones, samples and waits each have their own figures", async () => {
  const viewer = await open("system");
  await column(viewer, "Statistics", 0).toEqual(["skinning", "present", "blink"]);
  await button(viewer, "GPU").click();
  await expect.poll(async () => (await viewer.statistics()).sort()).toEqual(["bloom 1", "shadows 1"]);
  await button(viewer, "Samples").click();
  await column(viewer, "Functions", 0, 2, 3).toEqual(["dot 1 1", "[unknown] 1 0", "skin 1 0"]);

  await viewer.page.getByRole("tab", { name: "Flame graph" }).click();
  await button(viewer, "Waits").click();
  await viewer.expectTip(await boxOf(viewer, "worker"), "Total");
  await viewer.page.getByLabel("Filter threads").fill("work");
  await flameTexts(viewer).toMatch(/^All [^a]* worker .*waiting for lock queue 20\.0 ms/);
  await viewer.page.getByLabel("Filter threads").fill("nobody");
  await expect
    .poll(() => viewer.read(".panel .nothing"))
    .toContain("No thread is known to have waited on those threads");
});

test("a hitch is listed under its cause, which leads to its place", async () => {
  const viewer = await open("game", "panel=hitches");
  await column(viewer, "Causes", 0, 1, 2).toEqual(["More calls load level 1 40.0 ms"]);
  await viewer.page.getByText("load level ran once").click();
  await expect.poll(() => viewer.read(".details")).toContain("Frame 1000 took 50.0 ms, against a usual 10.0 ms.");
  await viewer.page.locator(".cause").first().click();
  await expect.poll(() => viewer.page.url()).toMatch(/select=100\d{8},100\d{8}/);
  await viewer.find("load level");
  // That selection is not what the list is about.
  await expect.poll(() => viewer.read(".scope")).toBe("Whole trace · 3,000 frames, usually 10.0 ms · 1 hitch");

  await viewer.page.goto(viewer.page.url().replace(/#.*/, "#panel=hitches&select=0,5000000000"));
  await expect
    .poll(() => viewer.read(".panel .nothing"))
    .toBe("No hitches: the slowest took 10.0 ms, against a usual 10.0 ms.");
  await viewer.page.goto(viewer.page.url().replace(/#.*/, "#panel=hitches&select=0,25000000"));
  await expect.poll(() => viewer.read(".panel .nothing")).toContain("Too few start in the selection");
});

test("a drag over the histogram lists the outlier, whose details say why and lead to its family", async () => {
  const viewer = await open("game");
  const { page } = viewer;
  await page.locator(".table").getByTitle("update").dblclick();
  await expect.poll(() => viewer.read(".figures")).toMatch(/Min 9\.00 ms.*Max 49\.0 ms/);
  await expect.poll(() => viewer.read(".listing .scope")).toBe("The longest 1,000");
  const { x, y, width, height } = await page.locator(".histogram").boundingBox();
  await viewer.drag({ x: x + width / 2, y: y + height / 2 }, { x: x + width - 2, y: y + height / 2 });
  await column(viewer, "Instances", 0, 2).toEqual(["49.0 ms main"]);

  await page.locator('[aria-label="Instances"] .row').click();
  const details = expect.poll(() => viewer.read(".details"));
  await details.toContain("The slowest of 3,000");
  await details.toContain("+40.0 ms load level ran once, and usually does not");
  await details.toContain("Children load level 40.0 ms physics 3.00 ms Messages texture is missing +20.0 ms");
  await page.getByLabel("Children").getByText("load level").click();
  await details.toMatch(/^load level.*The only one.*bytes 4096 castle\.map.*Parents update 49\.0 ms/);

  await page.getByLabel("Details").getByText("Find zone").click();
  for (const [by, group] of [
    ["Parent", "update"],
    ["Text", "castle.map"],
    ["Field bytes", "4096"],
    ["Thread", "main"],
  ]) {
    await page.getByLabel("Group by").selectOption({ label: by });
    await column(viewer, "Groups", 0, 1, 2).toEqual([`${group} 1 40.0 ms`]);
  }
  await page.locator('[aria-label="Groups"] .row').click();
  await column(viewer, "Instances", 3).toEqual(["castle.map · bytes=4096"]);
});

test("find zone measures the time on a core, and groups by stack", async () => {
  const viewer = await open("causes", "panel=find&zone.filter=dispatch");
  await column(viewer, "Instances", 0).toEqual(["60.0 ms"]);
  await button(viewer, "On a core").click();
  await column(viewer, "Instances", 0).toEqual(["40.0 ms"]);
  await expect.poll(() => viewer.read(".figures")).toContain("Total 40.0 ms");
  await viewer.page.getByLabel("Filter zones").fill("resume");
  await expect.poll(() => viewer.read(".panel .nothing")).toContain("Context switches cover no finished “resume”");

  const stacks = await open("system", "panel=find&zone.filter=skinning&find.group=stack");
  await column(stacks, "Groups", 0, 1, 2).toEqual(["#1 dot:7 ← skin:90 1 50.0 ms"]);
});

test("a zone's flows lead to their other ends", async () => {
  const viewer = await open("causes");
  const { x, y } = await viewer.find("dispatch");
  await viewer.page.mouse.click(x, y);
  await expect.poll(() => viewer.read(".details")).toContain("On a core 40 ms (67%)");
  await viewer.page.getByLabel("Flows to").getByText("run job").click();
  await expect.poll(() => viewer.read('[aria-label="Flows from"]')).toBe("Flows from dispatch on main −25.0 ms");
});

test("the flame graph follows the range, zooms, turns over and leads to callers", async () => {
  const viewer = await open("game", "panel=flame&select=10000000000,10050000000");
  const { page } = viewer;
  await flameTexts(viewer).toMatch(/^All 49\.0 ms update 49\.0 ms load level 40\.0 ms decode 15\.0 ms physics/);
  const box = await boxOf(viewer, "load level");
  await viewer.expectTip(box, "Total 40.0 ms (81.6%) Self 25.0 ms (51.0%) Calls 1");
  await page.mouse.click(box.x, box.y);
  await flameTexts(viewer).toBe("All 49.0 ms update 49.0 ms load level 40.0 ms decode 15.0 ms");
  await expect.poll(() => page.url()).toContain("flame.focus=");
  await page.reload();
  await button(viewer, "Callers").click();
  await column(viewer, "Callers", 0, 1).toEqual(["update 40.0 ms"]);
  await column(viewer, "Callees", 0, 1).toEqual(["decode 15.0 ms"]);

  await page.getByRole("tab", { name: "Flame graph" }).click();
  await button(viewer, "Bottom-up").click();
  await flameTexts(viewer).toMatch(/^All 49\.0 ms load level 25\.0 ms update 25\.0 ms decode 15\.0 ms load level 15/);
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await flameOf(viewer).press(key);
  await flameTexts(viewer).toBe("All 49.0 ms decode 15.0 ms load level 15.0 ms update 15.0 ms");
});

test("two builds are compared per frame, though one ran for longer and its lines moved", async () => {
  const viewer = await open("after", "panel=compare");
  const { page } = viewer;
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(viewer, "Choose a baseline…").click()]);
  await chooser.setFiles(tracePath("before"));
  await expect
    .poll(async () => (await viewer.table("Changes")).slice(0, 3).map(([name, verdict]) => name + verdict))
    .toEqual(["physics slower", "telemetry new", "legacy vanished"]);
  await expect.poll(() => viewer.read(".axes strong")).toBe("physics");
  const histogram = page.locator(".histogram canvas");
  await expect.poll(() => histogram.evaluate(({ written = [] }) => written.map(({ text }) => text))).toContain("6 ms");

  await button(viewer, "Flame graph").click();
  await flameTexts(viewer).toMatch(/render [+−]?0\.\d% physics \+100%/);
  await viewer.expectTip(await boxOf(viewer, "physics"), "Baseline 3.16 ms per frame This trace 6.32 ms per frame");
});

test("a selection is compared with the whole baseline", async () => {
  const served = ["view", tracePath("game"), "--compare", tracePath("game")];
  const viewer = await openServed(served, "panel=compare&select=0,4999999999");
  await expect.poll(() => viewer.read(".scope")).toContain("Selection of 5.00 s against the whole baseline, per frame");
  await column(viewer, "Changes", 0, 1).toContainEqual(expect.stringMatching(/^load level +vanished/));
  await column(viewer, "Changes", 7).toContain("3,000 → 500");
  await viewer.page.locator(".histogram").waitFor();
  await button(viewer, "Flame graph").click();
  await viewer.expectTip(await boxOf(viewer, "physics"), "Baseline 3.00 ms per frame This trace 3.00 ms per frame");

  await button(viewer, "Changes").click();
  await viewer.page.keyboard.press("Escape");
  await expect.poll(() => viewer.read(".scope")).toContain("Whole traces, per frame");
  await column(viewer, "Changes", 1).not.toContain("vanished");
});

test("names stay text in every panel", async () => {
  const viewer = await openServed(["view", tracePath("hostile"), "--compare", tracePath("hostile")], "find.group=text");
  const { x, y } = await viewer.find("<img src=x onerror=alert(1)>");
  await viewer.page.mouse.click(x, y);
  await expect.poll(() => viewer.read(".zone-details")).toContain("The only one");
  for (const [name, label] of [
    ["Find zone", "Groups"],
    ["Callers", "Costs"],
    ["Compare", "Changes"],
  ]) {
    await viewer.page.getByRole("tab", { name }).click();
    await expect.poll(async () => (await viewer.table(label)).join()).toContain("<img src=x");
    expect(await viewer.page.locator(".dock img").count()).toBe(0);
  }
});
