// Runs commands by their keys, and lists them.

import { signal } from "@preact/signals";
import { commands, nameOfKey, registerCommands } from "../state/commands";
import { Dialog } from "./Dialog";
import type { Fact } from "./Facts";
import { paletteIsOpen } from "./Palette";

const GESTURES: Record<string, Fact[]> = {
  Move: [
    ["W / S / Wheel", "Zoom at the pointer"],
    ["A / D / Sideways wheel", "Pan"],
    ["Right drag / Shift drag", "Pan and scroll"],
    ["Shift wheel", "Scroll the rows"],
    ["Double click", "Zoom to an item"],
    ["Alt ←", "Go back"],
  ],
  Select: [
    ["Drag", "Measure and select a range"],
    ["Click", "Pick an item, or clear"],
  ],
  Tracks: [
    ["Click a name", "Collapse or expand"],
    ["Drag a name / Alt ↑ / Alt ↓", "Move the track"],
  ],
  Elsewhere: [
    ["Ctrl K", "List every command"],
    ["↑ / ↓ / Enter", "Move in a table"],
    ["Ctrl Enter", "Run the SQL query"],
  ],
};

export const keysAreShown = signal(false);

export function showKeys(): void {
  keysAreShown.value = true;
}

registerCommands({ title: "Show the keys", key: "?", run: showKeys });

/** Whether a key is meant for a field or a dialog, and not for the page. */
export function isTaken(event: KeyboardEvent): boolean {
  // An event from within a shadow root has only its host as its target.
  const [target] = event.composedPath();
  const isText = target instanceof HTMLInputElement && !["checkbox", "range"].includes(target.type);
  const isEditor = target instanceof HTMLElement && target.isContentEditable;
  return isText || isEditor || event.defaultPrevented || document.querySelector("dialog[open]") !== null;
}

export function listenForCommands(): void {
  addEventListener("keydown", (event) => {
    // AltGr, which many layouts need for brackets, counts as Ctrl and Alt.
    const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isChord && !event.altKey && event.key.toLowerCase() === (event.shiftKey ? "p" : "k")) {
      event.preventDefault();
      paletteIsOpen.value = true;
    }
    if (event.key === "Escape" && event.target instanceof HTMLInputElement && !event.target.value) event.target.blur();
    if (isChord || isTaken(event)) return;
    // Caps Lock does not turn one command into another.
    const pressed = /^[a-z]$/i.test(event.key)
      ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]()
      : event.key;
    const command = commands.value.find(({ key, when }) => key === pressed && (when?.() ?? true));
    if (!command) return;
    event.preventDefault();
    command.run();
  });
}

function Group({ title, facts }: { title: string; facts: Fact[] }) {
  return (
    <section>
      <h2>{title}</h2>
      {facts.map(([keys, action]) => (
        <p>
          <span>{action}</span>
          {keys.split(" / ").map((key) => (
            <kbd>{key}</kbd>
          ))}
        </p>
      ))}
    </section>
  );
}

export function Keys() {
  const close = () => {
    keysAreShown.value = false;
  };
  const keyed = commands.value.flatMap(({ key, title }): Fact[] => (key ? [[nameOfKey(key), title]] : []));
  return (
    <Dialog label="Keys" class="keys" onClose={close}>
      <div>
        {Object.entries(GESTURES).map(([title, facts]) => (
          <Group title={title} facts={facts} />
        ))}
      </div>
      <Group title="Commands" facts={keyed} />
    </Dialog>
  );
}
