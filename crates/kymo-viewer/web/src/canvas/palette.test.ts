import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

/** Ordinary sight, and Machado, Oliveira and Fernandes's matrices for protanopia, deuteranopia and tritanopia. */
const SIGHTS = [
  [1, 0, 0, 0, 1, 0, 0, 0, 1],
  [0.152286, 1.052583, -0.204868, 0.114503, 0.786281, 0.099216, -0.003882, -0.048116, 1.051998],
  [0.367322, 0.860646, -0.227968, 0.280085, 0.672501, 0.047413, -0.01182, 0.04294, 0.968881],
  [1.255528, -0.076749, -0.178779, -0.078411, 0.930809, 0.147602, 0.004733, 0.691367, 0.3039],
];
/** The two steps from linear sRGB to Oklab, in which about 0.02 can just be noticed. */
const TO_CONES = [0.412221, 0.536333, 0.051446, 0.211903, 0.6807, 0.107397, 0.088302, 0.281719, 0.629979];
const TO_LAB = [0.210454, 0.793618, -0.004072, 1.977998, -2.428592, 0.450594, 0.025904, 0.782772, -0.808676];

const times = (matrix: number[], vector: number[]) =>
  [0, 3, 6].map((row) => vector.reduce((sum, value, column) => sum + value * matrix[row + column], 0));

function seen(colour: string, sight: number[]): number[] {
  const linear = [1, 3, 5].map((at) => ((Number.parseInt(colour.slice(at, at + 2), 16) / 255 + 0.055) / 1.055) ** 2.4);
  const clipped = times(sight, linear).map((value) => Math.max(0, Math.min(value, 1)));
  return times(TO_LAB, times(TO_CONES, clipped).map(Math.cbrt));
}

const themes = readFileSync(new URL("../shell/theme.css", import.meta.url), "utf8")
  .split(":root")
  .slice(1);

test.each([["palette"], ["bar", "warning", "danger"], ["running", "wait", "quiet"]])(
  "the colours of %s and its fellows stay apart with each kind of colour blindness",
  (...names) => {
    expect(themes.length).toBe(2);
    for (const theme of themes) {
      const colours = names.flatMap((name) => theme.match(`--${name}:([^;]+)`)[1].trim().split(/\s+/));
      for (const sight of SIGHTS) {
        const points = colours.map((colour) => seen(colour, sight));
        const distances = points.flatMap((a, index) =>
          points.slice(0, index).map((b) => Math.hypot(...a.map((value, axis) => value - b[axis]))),
        );
        expect(Math.min(...distances)).toBeGreaterThan(0.05);
      }
    }
  },
);
