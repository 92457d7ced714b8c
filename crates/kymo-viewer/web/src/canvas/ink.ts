import type { Theme } from "./theme";

/** The colours of something that has a name on it. */
export interface Ink {
  fill: string;
  text: string;
}

/** A colour that the program chose, from `0xRRGGBB`. */
export function cssColour(rgb: number): string {
  return `#${(rgb & 0xffffff).toString(16).padStart(6, "0")}`;
}

function isLight(rgb: number): boolean {
  return 0.299 * ((rgb >> 16) & 255) + 0.587 * ((rgb >> 8) & 255) + 0.114 * (rgb & 255) > 140;
}

/** The program's colour if it chose one. Otherwise the name decides, so that it looks the same in every trace. */
export function inkOf(name: string, colour: number | null, theme: Theme): Ink {
  if (colour !== null) return { fill: cssColour(colour), text: isLight(colour) ? "#14171c" : "#ffffff" };
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return { fill: theme.palette[(hash >>> 8) % theme.palette.length] ?? theme.bar, text: theme.zoneText };
}
