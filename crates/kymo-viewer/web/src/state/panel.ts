import { batch, signal } from "@preact/signals";

/** The id of the panel that the user opened under the timeline. */
export const chosenPanel = signal<string>();

/** How much of the page the panels take. */
export const dockSize = signal<"closed" | "open" | "full">("open");

export function openPanel(id: string): void {
  batch(() => {
    chosenPanel.value = id;
    if (dockSize.peek() === "closed") dockSize.value = "open";
  });
}
