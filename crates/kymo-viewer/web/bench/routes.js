// Measures each route on a server of its own, so that no answer is kept and the peak of memory is that route's.
// It reads the server's CPU time and memory from Linux's /proc.

import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { serve } from "../browser/kymo.js";
import { questions } from "./questions.js";
import { timed } from "./request.js";

const TICK_MS = 10;
/** A server that uses no CPU time for this long has stopped. */
const IDLE_MS = 100;
const HEADINGS = ["first ms", "last ms", "stop ms", "CPU ms", "reply kB", "peak MB"];

function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

function peakBytes(pid) {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
}

/** For how long a server goes on working, up to `mostMs`. */
async function busyMs(pid, mostMs) {
  let waited = 0;
  for (let before = cpuMs(pid); waited < mostMs; waited += IDLE_MS) {
    await pause(IDLE_MS);
    if (cpuMs(pid) === before) break;
    before = cpuMs(pid);
  }
  return waited;
}

function printRow(name, cells) {
  console.log(name.padEnd(38) + cells.map((cell) => String(cell).padStart(10)).join(""));
}

async function withServer(file, route, use) {
  const baseline = route.startsWith("zones/compare") ? ["--compare", file] : [];
  const server = await serve("view", file, ...baseline, "--port", "0");
  try {
    // The page asks nothing before it has this.
    if (route !== "status") await timed(server.url, "status");
    return await use(server);
  } finally {
    await server.stop();
  }
}

async function measure({ url, pid }, route, question, mostMs) {
  const before = cpuMs(pid);
  const { firstMs, lastMs, bytes, reply } = await timed(url, route, question, mostMs);
  const stopMs = lastMs === undefined ? await busyMs(pid, mostMs) : "";
  if (lastMs !== undefined) reply();
  const times = [firstMs, lastMs].map((ms) => (ms === undefined ? `>${mostMs}` : Math.round(ms)));
  return [...times, stopMs, cpuMs(pid) - before, Math.ceil(bytes / 1e3), Math.round(peakBytes(pid) / 1e6)];
}

export async function measureRoutes(file, { share, mostMs, only }) {
  const ask = (route, question) =>
    withServer(file, route, async ({ url }) => (await timed(url, route, question, Math.max(mostMs, 5000))).reply());
  printRow("", HEADINGS);
  for await (const [route, question, note] of questions(ask, share)) {
    const name = note ? `${route} (${note})` : route;
    if (!only.test(name)) continue;
    const measured = withServer(file, route, (server) => measure(server, route, question, mostMs));
    printRow(name, await measured.catch((error) => [`  ${error.message}`]));
  }
}
