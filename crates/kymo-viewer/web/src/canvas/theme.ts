// The canvas takes its colours from the style sheet, so that each is defined once.

import { computed, effect, signal } from "@preact/signals";
import { registerCommands } from "../state/commands";
import { choiceOption } from "../state/options";

const COLOURS = [
  "surface",
  "raised",
  "line",
  "grid",
  "text",
  "muted",
  "accent",
  "warning",
  "danger",
  "bar",
  "quiet",
  "wait",
  "waitText",
  "zoneText",
  "running",
  "found",
] as const;

export type Theme = Record<(typeof COLOURS)[number], string> & { palette: string[]; font: string };

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const system = signal<"light" | "dark">(darkQuery.matches ? "dark" : "light");
darkQuery.addEventListener("change", () => {
  system.value = darkQuery.matches ? "dark" : "light";
});

const chosen = choiceOption("theme", ["system", "light", "dark"]);
/** The theme that the page has been given, and whose colours can therefore be read. */
const applied = signal<string>();

export function applyTheme(): void {
  effect(() => {
    document.documentElement.dataset.theme = chosen.value === "system" ? system.value : chosen.value;
    applied.value = document.documentElement.dataset.theme;
  });
}

export function toggleTheme(): void {
  const other = applied.value === "dark" ? "light" : "dark";
  chosen.value = other === system.value ? "system" : other;
}

registerCommands({ title: "Switch between light and dark", run: toggleTheme });

export const theme = computed(() => {
  applied.value;
  const style = getComputedStyle(document.documentElement);
  const read = (name: string) => style.getPropertyValue(`--${name.replace(/[A-Z]/, "-$&").toLowerCase()}`).trim();
  const colours = Object.fromEntries(COLOURS.map((name) => [name, read(name)]));
  return { ...colours, palette: read("palette").split(/\s+/), font: `11px ${style.fontFamily}` } as Theme;
});
