import { expect, test } from "vitest";
import { fitText } from "./text";

test.each([
  ["physics", 7, "physics"],
  ["physics", 6, "physi…"],
  ["physics", 2, ""],
  ["🎮🎮🎮🎮", 3, "🎮🎮…"],
])("%s in the room of %d characters is '%s'", (text, room, shown) => {
  expect(fitText(text, room, () => 1)).toBe(shown);
});
