// Writes the traces that the tests open, once for all of them.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KYMO, ROOT } from "./kymo.js";

export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "kymo-viewer-"));
  const run = (program, ...command) => execFileSync(program, command, { cwd: ROOT, stdio: "pipe" });
  run("cargo", "run", "--quiet", "--package", "kymo-viewer", "--example", "test_traces", "--", folder);
  run(KYMO, "demo", "-o", join(folder, "demo.kymo"), "--seconds", "1", "--no-view");
  project.provide("traces", folder);
  return () => rmSync(folder, { recursive: true });
}
