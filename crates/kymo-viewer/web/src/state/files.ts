// Hands a file from the user's machine to the server.

import { signal } from "@preact/signals";
import { api } from "../api/client";
import { refreshTrace } from "./trace";

/** The name of the file that is on its way, or why the last one was refused. */
export const upload = signal<{ name: string } | { refusal: string }>();

/** Opens a trace in place of this one, or as the baseline that this one is compared with. */
export async function openFile(file: File, role: "trace" | "baseline"): Promise<void> {
  upload.value = { name: file.name };
  try {
    await api.open(file, role === "baseline");
    // Nothing that the page holds means anything in another trace.
    if (role === "trace") return location.replace(".");
    await refreshTrace();
    upload.value = undefined;
  } catch (error) {
    upload.value = { refusal: error instanceof Error ? error.message : String(error) };
  }
}

/** Lets the user choose a file for `openFile`. */
export function chooseFile(role: "trace" | "baseline"): void {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.onchange = () => input.files?.[0] && openFile(input.files[0], role);
  input.click();
}
