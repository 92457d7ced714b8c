// Every command, and every track, by name.

import { signal, useSignal } from "@preact/signals";
import { type Command, commands, nameOfKey } from "../state/commands";
import { sought } from "../state/navigation";
import { tracks } from "../state/trace";
import { Dialog } from "./Dialog";

const MOST_LISTED = 100;

export const paletteIsOpen = signal(false);

function offered(text: string): Command[] {
  const words = text.toLowerCase().split(/\s+/);
  const toTracks = tracks.value.map(({ id, name, detail }) => ({
    title: `Go to track: ${name} (${detail})`,
    run() {
      sought.value = { kind: "messages", key: id, row: 0 };
    },
  }));
  const usable = [...commands.value.filter(({ when }) => when?.() ?? true), ...toTracks];
  return usable.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word))).slice(0, MOST_LISTED);
}

export function Palette() {
  const [text, index] = [useSignal(""), useSignal(0)];
  const list = offered(text.value);
  const close = () => {
    paletteIsOpen.value = false;
  };
  const run = (command?: Command) => {
    // A command may move the focus, which an open dialog would keep.
    document.querySelector("dialog")?.close();
    command?.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) index.value = (index.value + step + list.length) % Math.max(list.length, 1);
    else if (event.key === "Enter") run(list[index.value]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Commands" class="palette" onClose={close}>
      <input
        role="combobox"
        aria-label="Command"
        aria-expanded="true"
        aria-controls="commands"
        aria-activedescendant={`command-${index.value}`}
        placeholder="Type a command, a panel or a track"
        onKeyDown={onKeyDown}
        onInput={(event) => {
          [text.value, index.value] = [event.currentTarget.value, 0];
        }}
      />
      <div role="listbox" id="commands">
        {list.map((command, place) => (
          <button
            type="button"
            role="option"
            id={`command-${place}`}
            tabIndex={-1}
            aria-selected={place === index.value}
            ref={(button) => {
              if (place === index.value) button?.scrollIntoView({ block: "nearest" });
            }}
            onClick={() => run(command)}
          >
            <span>{command.title}</span>
            {command.key && <kbd>{nameOfKey(command.key)}</kbd>}
          </button>
        ))}
        {list.length === 0 && <p class="muted">Nothing has that name.</p>}
      </div>
    </Dialog>
  );
}
