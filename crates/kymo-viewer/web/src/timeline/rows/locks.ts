import { lanesOf, locator, type Strip } from "../row";
import { boxPainter } from "./boxes";
import { inspectItem } from "./items";

const [WAITS, HOLDS] = [0, 1];
const BOX = { top: 2, bottom: 15 };
const BOX_HEIGHT = BOX.bottom - BOX.top;

const paintHolds = boxPainter(
  BOX_HEIGHT,
  (_, theme) => ({ fill: theme.quiet, text: theme.text }),
  (look) => `holds ${look.name}`,
);
const paintWaits = boxPainter(
  BOX_HEIGHT,
  (_, theme) => ({ fill: theme.wait, text: theme.waitText }),
  (look) => `waits for ${look.name}`,
);

/** The locks that a track holds, and over them its waits for those that others hold. */
export function lockStrip(track: number): Strip {
  return {
    height: BOX.bottom,
    lanes: () => [lanesOf("locks", track, 2)],
    draw(brush, projection, y) {
      paintHolds(brush, projection, projection.picture.cells("locks", track, HOLDS), y + BOX.top);
      paintWaits(brush, projection, projection.picture.cells("locks", track, WAITS), y + BOX.top);
    },
    async inspect(probe) {
      const inspect = (row: number, noun: string) => inspectItem(probe, { kind: "locks", key: track, row, noun }, BOX);
      return (await inspect(WAITS, "wait")) ?? inspect(HOLDS, "hold");
    },
    locate: locator("locks", track, BOX),
  };
}
