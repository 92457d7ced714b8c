import { expect, test } from "vitest";
import type { Picture } from "../api/picture";
import { shifted } from "../time/view";
import { patchwork, worthKeeping } from "./projection";
import { wishFor } from "./window";

const pictureOf = (start: number, end: number) => ({ span: { start: BigInt(start), end: BigInt(end - 1) } }) as Picture;

test("a wish covers the view with room to spare, and holds still while the view moves a little", () => {
  const view = { start: -(2n ** 30n), fraction: 0, duration: 1e6 };
  const wish = wishFor(view, 1200, []);
  expect(BigInt(wish.span.start)).toBeLessThan(view.start - 100_000n);
  expect(BigInt(wish.span.end)).toBeGreaterThan(view.start + 1_100_000n);
  expect(wishFor(shifted(view, 10_000), 1200, [])).toEqual(wish);
});

test("older pictures fill what the newest leaves bare", () => {
  const pictures = [pictureOf(40, 60), pictureOf(50, 80), pictureOf(-500, 500)];
  const patches = patchwork(pictures, { start: 0n, fraction: 0, duration: 100 }, 100);
  expect(patches.map(({ picture, left, right }) => [pictures.indexOf(picture), left, right])).toEqual([
    [0, 40, 60],
    [1, 60, 80],
    [2, 0, 40],
    [2, 80, 100],
  ]);
});

test("the widest picture outlives newer ones", () => {
  const [newest, newer, old, widest] = [pictureOf(0, 1), pictureOf(0, 2), pictureOf(0, 3), pictureOf(0, 9)];
  expect(worthKeeping([newest, newer, old, widest])).toEqual([newest, newer, widest]);
});
