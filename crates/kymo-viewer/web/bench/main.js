import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { measureTimeline } from "./page.js";
import { measureRoutes } from "./routes.js";

const USAGE = `usage: npm run bench -- [OPTIONS] FILE...

Measures the timeline in Chromium, and then each route over HTTP: the time to the first part of its reply and to the
last, the server's CPU time, the largest part, and the server's peak memory.

  --only PATTERN  Only the routes whose names match. The timeline's name is "page"
  --share SHARE   Select the middle of the trace, from 0 to 1 [default: 1]
  --seconds N     Hang up after this long, and time how soon the server stops [default: 5]`;

const text = (usual) => ({ type: "string", default: usual });
const options = { only: text(""), share: text("1"), seconds: text("5") };
const { values, positionals: files } = parseArgs({ options, allowPositionals: true });
if (files.length === 0) {
  console.error(USAGE);
  process.exit(2);
}
const only = new RegExp(values.only);
for (const name of files) {
  const file = resolve(process.env.INIT_CWD ?? ".", name);
  console.log(`\n${name}`);
  if (only.test("page")) await measureTimeline(file);
  await measureRoutes(file, { only, share: Number(values.share), mostMs: Math.round(1000 * values.seconds) });
}
