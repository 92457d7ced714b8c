import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { serve } from "./kymo.js";
import { open, tracePath } from "./viewer.js";

const ENDLESS = "WITH RECURSIVE t AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM t) SELECT count(*) FROM t";
const MOST_HELD = 4;

async function openPanel(trace) {
  const viewer = await open(trace, "panel=sql");
  const { page } = viewer;
  const write = async (sql) => {
    await page.getByLabel("SQL query").press("ControlOrMeta+a");
    await page.keyboard.insertText(sql);
  };
  return {
    viewer,
    page,
    write,
    async run(sql) {
      await write(sql);
      await page.keyboard.press("Control+Enter");
    },
    rows: () => expect.poll(() => viewer.read(".results tbody")),
  };
}

/** Speaks to a server as the page does. */
function client(url) {
  const ask = (name, request, options) =>
    fetch(new URL(`api/sql/${name}`, url), {
      method: "POST",
      body: JSON.stringify(request),
      ...options,
      headers: { "content-type": "application/json", ...options?.headers },
    });
  return {
    ask,
    run: async (sql) => (await ask("run", { sql })).json(),
    next: async (cursor) => (await ask("next", cursor)).json(),
  };
}

async function serveGame() {
  const server = await serve("view", tracePath("game"));
  onTestFinished(server.stop);
  return client(server.url);
}

/** Queries that would read a file that exists, or write one that does not. */
function fileAccess() {
  const [secret, target] = ["secret.csv", "written.csv"].map((name) => join(inject("traces"), name));
  writeFileSync(secret, "word\nswordfish\n");
  const queries = [
    `SELECT * FROM '${secret}'`,
    `CREATE EXTERNAL TABLE secret STORED AS CSV LOCATION '${secret}'`,
    `COPY (SELECT 1) TO '${target}'`,
    `EXPLAIN ANALYZE COPY (SELECT 1) TO '${target}'`,
    `SELECT 1; COPY (SELECT 1) TO '${target}'`,
  ];
  return { queries, target };
}

test("the editor loads on demand, and completes tables, columns and functions", async () => {
  const viewer = await open("game");
  const { page } = viewer;
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  expect(loaded.join()).not.toContain("editor");
  await page.getByRole("tab", { name: "SQL" }).click();
  const [editor, inView] = [page.getByLabel("SQL query"), await viewer.read(".in-view")];
  const completions = {
    "SELECT * FROM zon": "zones",
    "FROM zones WHERE self": "self_ns",
    "SELECT frame_a": "frame_at",
  };
  for (const [typed, word] of Object.entries({ ...completions, "FROM frames f WHERE f.num": "number" })) {
    await editor.press("ControlOrMeta+a");
    await editor.pressSequentially(typed);
    await page.getByRole("listbox").getByRole("option", { name: word }).first().click();
    await expect.poll(() => editor.innerText()).toBe(typed.replace(/\w+$/, word));
  }
  expect(await viewer.read(".in-view")).toBe(inView);
});

test("results come in pages, with exact integers and with nanoseconds as times", async () => {
  const { viewer, page, write, run, rows } = await openPanel("game");
  await run("SELECT 9007199254740993 AS big, start_ns, dur_ns, NULL AS nothing FROM zones WHERE name = 'decode'");
  await rows().toBe("9007199254740993 10.010 000 000 s 15.0 ms NULL");

  await write("SELECT DISTINCT number FROM frames WHERE number < 200 ORDER BY number");
  await page.getByRole("button", { name: "Run" }).click();
  await rows().toMatch(/^0 1 .* 99$/);
  await page.getByRole("button", { name: "Next" }).click();
  await rows().toMatch(/^100 101 .* 199$/);
  expect(await viewer.read(".sql-tools")).toContain("Rows 101–200 of 200");
  expect(await page.getByRole("button", { name: "Next" }).isDisabled()).toBe(true);
  await page.getByRole("button", { name: "Previous" }).click();
  await rows().toMatch(/^0 1 .* 99$/);
});

test("a click on a row goes to its zone, however far down, or else to its time", async () => {
  const { viewer, page, run } = await openPanel("wide");
  await run("SELECT id FROM zones WHERE name = 'job 90042'");
  await page.locator(".results td").click();
  await viewer.find("job 90042");
  await expect.poll(() => page.url()).toContain("select=42000000,42500000");
  await run("SELECT 'here' AS place, 7000000 AS start_ns, 2000000 AS dur_ns");
  await page.getByRole("cell", { name: "here" }).click();
  await expect.poll(() => page.url()).toContain("select=7000000,9000000");
});

test("a wrong query gets the engine's message, and names stay text", async () => {
  const { viewer, page, run, rows } = await openPanel("hostile");
  await run("SELECT nmae FROM zones");
  await expect.poll(() => viewer.read(".results [role=alert]")).toMatch(/nmae.*name/);
  await run("SELECT name FROM zones");
  await rows().toBe("<img src=x onerror=alert(1)>");
  expect(await page.locator("img[onerror]").count()).toBe(0);
});

test("Cancel stops a query, and another can follow", async () => {
  const { viewer, page, run, rows } = await openPanel("game");
  await run(ENDLESS);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect.poll(() => viewer.read(".results")).toBe("The query was cancelled.");
  await run("SELECT count(*) FROM frames");
  await rows().toBe("3001");
});

test("the server drops a query that is running, or half read, when its page goes away", async () => {
  const { page, run, rows } = await openPanel("game");
  const sql = client(page.url());
  await run("SELECT a.id FROM zones a, zones b");
  await rows().not.toBe("");
  await page.reload();
  await expect.poll(async () => (await sql.next({ query: 0 })).message).toContain("no longer held");

  const { next: witness } = await sql.run("SELECT a.id FROM zones a, zones b");
  const sent = page.waitForRequest(/sql\/run/);
  await run(ENDLESS);
  await sent;
  await page.reload();
  await page.getByLabel("SQL query").waitFor();
  // Were the endless one still held, the last of these would push the witness out.
  for (let held = 1; held < MOST_HELD; held++) await sql.run("SELECT id FROM zones");
  expect((await sql.next(witness)).kind).toBe("page");
});

test("the server holds only the newest few results", async () => {
  const sql = await serveGame();
  const cursors = [];
  while (cursors.length <= MOST_HELD) cursors.push((await sql.run("SELECT id FROM zones")).next);
  const replies = await Promise.all(cursors.map(sql.next));
  expect(replies.map(({ kind }) => kind)).toEqual(["error", ...Array(MOST_HELD).fill("page")]);
});

test("a query over HTTP reads and writes no file, and is refused from another origin", async () => {
  const [sql, { queries, target }] = [await serveGame(), fileAccess()];
  for (const query of queries) {
    const reply = await sql.run(query);
    expect(reply.kind, query).toBe("error");
    expect(reply.message).not.toContain("swordfish");
  }
  expect(existsSync(target)).toBe(false);
  expect((await sql.ask("run", { sql: "SELECT 1" }, { headers: { origin: "http://evil.test" } })).status).toBe(403);
});

test("a query in the panel reads and writes no file", async () => {
  const [{ viewer, run, rows }, { queries, target }] = [await openPanel("game"), fileAccess()];
  for (const query of queries) {
    await run("SELECT 'ready'");
    await rows().toBe("ready");
    await run(query);
    await expect.poll(() => viewer.read(".results [role=alert]")).not.toBe("");
  }
  expect(existsSync(target)).toBe(false);
});

test("without SQL the panel says why it is empty", async () => {
  const viewer = await open("game");
  await viewer.page.route("**/api/status", async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), hasSql: false } });
  });
  await viewer.page.reload();
  await viewer.page.getByRole("tab", { name: "SQL" }).click();
  await expect.poll(() => viewer.read(".panel")).toContain("built without its “sql” feature");
  await viewer.page.unrouteAll({ behavior: "wait" });
});
