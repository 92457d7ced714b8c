import { signal } from "@preact/signals";

/** Something that the palette offers. */
export interface Command {
  /** Such as "Go to the worst frame". */
  title: string;
  /** A key that runs it, as `KeyboardEvent.key` has it: "f", "F", "?", "Escape". */
  key?: string;
  /** Whether it can run now. */
  when?(): boolean;
  run(): void;
}

export const commands = signal<readonly Command[]>([]);

/** Call it as a module loads. */
export function registerCommands(...added: Command[]): void {
  commands.value = [...commands.peek(), ...added];
}

/** Such as "F", "Shift Q" or "Esc". */
export function nameOfKey(key: string): string {
  if (key.length > 1) return key.replace("Escape", "Esc");
  return /[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase();
}
