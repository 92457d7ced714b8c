// Files that the page opens, and the notes that are kept beside a trace.

import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "./kymo.js";
import { openPage, openServed, tracePath } from "./viewer.js";

async function drop(page, target, name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...bytes]],
  );
  await page.dispatchEvent("body", "dragenter", { dataTransfer });
  await page.getByLabel(target).dispatchEvent("drop", { dataTransfer });
}

test("without a file the page offers to open one, refuses a wrong one, and takes a second to compare", async () => {
  const viewer = await openPage(await serve("view"));
  const { page } = viewer;
  await page.getByRole("heading", { name: "Open a trace" }).waitFor();
  await drop(page, "Drop to open", "<b>letter.txt", Buffer.from("Dear reader"));
  await expect.poll(() => viewer.read("[role=alert]")).toMatch(/^<b>letter.txt is not a kymo trace/);

  const packed = gzipSync(readFileSync(tracePath("causes")));
  await drop(page, "Drop to open", "causes.kymo.gz", packed);
  await page.getByRole("heading", { name: "causes.kymo.gz" }).waitFor();
  await viewer.find("dispatch");
  expect(await viewer.read("header")).toContain(
    packed.length < 1000 ? `${packed.length} B` : `${(packed.length / 1000).toFixed(2)} kB`,
  );

  await drop(page, "Drop to compare", "old.kymo", readFileSync(tracePath("faults")));
  await expect
    .poll(async () => (await (await fetch(new URL("api/status", page.url()))).json()).baseline)
    .toBe("old.kymo");
});

function copyOfGame(name) {
  const [path, notes] = [tracePath(name), `${tracePath(name)}.notes.json`];
  copyFileSync(tracePath("game"), path);
  onTestFinished(() => rmSync(notes, { force: true }));
  return { path, notes };
}

async function makeNote({ page }, text) {
  await page.keyboard.press("m");
  await page.locator(".notes input:focus").fill(text);
  await page.keyboard.press("Enter");
}

test("a note is drawn, is saved beside the trace, and is there for the next viewer", async () => {
  const { path, notes } = copyOfGame("noted");
  const first = await openServed(["view", path], "select=5000000000,15000000000");
  await makeNote(first, "<i>the hitch");
  await first.find("<i>the hitch");
  expect(readFileSync(path).equals(readFileSync(tracePath("game")))).toBe(true);

  const second = await openServed(["view", path], "panel=notes");
  await second.expectTip(await second.find("<i>the hitch"), "Note Start 5 s <i>the hitch");
  await second.page.getByLabel("Delete the note").click();
  await expect.poll(() => existsSync(notes)).toBe(false);
});

test("a file of notes that cannot be read is left alone, and the page says so", async () => {
  const { path, notes } = copyOfGame("misnoted");
  writeFileSync(notes, "[{");
  const viewer = await openServed(["view", path]);
  await makeNote(viewer, "kept for now");
  await viewer.find("kept for now");
  expect(await viewer.read(".notes .error")).toMatch(/cannot be read as notes.*only until kymo stops/);
  expect(readFileSync(notes, "utf8")).toBe("[{");
});
