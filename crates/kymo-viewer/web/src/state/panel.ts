import { signal } from "@preact/signals";

/** The id of the panel that the user opened under the timeline. */
export const chosenPanel = signal<string>();
