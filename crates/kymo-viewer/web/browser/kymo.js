// Starts the real binary and the system's Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const KYMO = resolve(ROOT, process.env.KYMO_BIN ?? "target/debug/kymo");
export const SCREEN = { width: 1440, height: 900 };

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
