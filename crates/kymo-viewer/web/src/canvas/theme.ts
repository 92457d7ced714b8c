// The canvas takes its colours from the style sheet, so that each is defined once.

import { computed, signal } from "@preact/signals";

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
] as const;

export type Theme = Record<(typeof COLOURS)[number], string> & { palette: string[]; font: string };

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const dark = signal(darkQuery.matches);
darkQuery.addEventListener("change", () => {
  dark.value = darkQuery.matches;
});

export const theme = computed(() => {
  dark.value;
  const style = getComputedStyle(document.documentElement);
  const read = (name: string) => style.getPropertyValue(`--${name.replace(/[A-Z]/, "-$&").toLowerCase()}`).trim();
  const colours = Object.fromEntries(COLOURS.map((name) => [name, read(name)]));
  return { ...colours, palette: read("palette").split(/\s+/), font: `11px ${style.fontFamily}` } as Theme;
});
