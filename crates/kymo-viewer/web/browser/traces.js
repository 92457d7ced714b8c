// Writes the traces that the tests open, once for all of them, unless KYMO_TRACES names a folder that has them.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { example, KYMO, ROOT } from "./kymo.js";

export default function setup(project) {
  if (process.env.KYMO_TRACES) return project.provide("traces", process.env.KYMO_TRACES);
  const folder = mkdtempSync(join(tmpdir(), "kymo-viewer-"));
  const run = (program, ...command) => execFileSync(program, command, { cwd: ROOT, stdio: "pipe" });
  for (const file of readdirSync(join(ROOT, "crates/kymo-viewer/examples")).filter((name) =>
    /_traces\.rs$/.test(name),
  )) {
    run(example(file.slice(0, -3)), folder);
  }
  run(KYMO, "demo", "-o", join(folder, "demo.kymo"), "--seconds", "1", "--no-view");
  project.provide("traces", folder);
  return () => rmSync(folder, { recursive: true });
}
