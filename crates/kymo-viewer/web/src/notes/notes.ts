// The user's notes on the trace. The server saves them.

import { signal } from "@preact/signals";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { NoteChange, UserNotes } from "../api/types";

export const notes = signal<UserNotes>({ list: [], unsaved: null });
/** Why the last change did not reach the server. */
export const refusal = signal<string>();

export function loadNotes(): void {
  latestOnly()(async () => {
    notes.value = await api.notes();
  });
}

let changes = Promise.resolve();

/** Changes are sent one after another, and none is dropped for a newer one. */
export function changeNotes(change: NoteChange): void {
  changes = changes.then(async () => {
    try {
      notes.value = await api.notes(change);
      refusal.value = undefined;
    } catch (error) {
      refusal.value = `The last change was not saved. ${error instanceof Error ? error.message : error}`;
    }
  });
}
