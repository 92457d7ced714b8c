// Starts the real binary and the system's Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const KYMO = resolve(ROOT, process.env.KYMO_BIN ?? "target/debug/kymo");
export const SCREEN = { width: 1440, height: 900 };

/** The path of one of this crate's examples. It is built unless KYMO_EXAMPLES_BUILT is set. */
export function example(name) {
  const build = ["build", "--quiet", "--package", "kymo-viewer", "--example", name];
  if (!process.env.KYMO_EXAMPLES_BUILT) execFileSync("cargo", build, { cwd: ROOT, stdio: "pipe" });
  return join(dirname(KYMO), "../debug/examples", name);
}

/** Runs a kymo command that serves the viewer. */
export function serve(...command) {
  return start(KYMO, [...command, "--no-open"]);
}

/** Runs a program that prints the URL of a viewer. */
export async function start(program, command, options = {}) {
  const child = spawn(program, command, { stdio: ["ignore", "pipe", "pipe"], ...options });
  let errors = "";
  child.stderr.on("data", (text) => {
    errors += text;
  });
  const closed = once(child, "close");
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), closed.then(() => [])]);
  if (!url) throw new Error(`${program} ${command.join(" ")} printed no URL: ${errors}`);
  return {
    url,
    pid: child.pid,
    async stop() {
      // One interrupt ends a recording, and another the viewer that outlives it.
      const interrupts = setInterval(() => child.kill("SIGINT"), 100);
      await closed;
      clearInterval(interrupts);
    },
  };
}

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Put chromium on PATH, or set CHROMIUM to its path.");
  return chromium.launch({ executablePath, args: ["--disable-quic"], ignoreDefaultArgs: ["--hide-scrollbars"] });
}
