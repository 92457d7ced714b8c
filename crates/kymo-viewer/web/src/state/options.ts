// Settings that the URL keeps, so that a reload or a link brings them back.

import { computed, signal } from "@preact/signals";

/** Those that differ from their defaults, as text. */
export const options = signal<Readonly<Record<string, string>>>({});

/** A value that is read and written like a signal's. */
export interface Setting<Value> {
  value: Value;
}

/** A setting under `name`, such as "flame.view". Text that `parse` does not understand counts as the default. */
function setting<Value>(name: string, usual: Value, parse: (text: string) => Value | undefined): Setting<Value> {
  const current = computed(() => {
    const text = options.value[name];
    return (text === undefined ? undefined : parse(text)) ?? usual;
  });
  return {
    get value() {
      return current.value;
    },
    set value(next) {
      const { [name]: _, ...others } = options.peek();
      options.value = next === usual || next === undefined ? others : { ...others, [name]: String(next) };
    },
  };
}

export function textOption(name: string, usual = ""): Setting<string> {
  return setting(name, usual, (text) => text);
}

export function numberOption<Usual extends number | undefined>(name: string, usual: Usual): Setting<number | Usual> {
  return setting<number | Usual>(name, usual, (text) => (text && Number.isFinite(+text) ? +text : undefined));
}

export function flagOption(name: string, usual = false): Setting<boolean> {
  return setting(name, usual, (text) => text === "true");
}

/** The first choice is the default. */
export function choiceOption<const Id extends string>(name: string, choices: readonly [Id, ...Id[]]): Setting<Id> {
  return setting(name, choices[0], (text) => choices.find((choice) => choice === text));
}
