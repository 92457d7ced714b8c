import { inkOf } from "../../canvas/ink";
import { forEachShown } from "../../pictures/projection";
import { spotlight } from "../../search/hits";
import { lanesOf, locator, type Strip } from "../row";
import { boxPainter, FADED_OPACITY } from "./boxes";
import { inspectItem } from "./items";

const BAND = { top: 0, bottom: 13 };
const RADIUS = 4;

/** A diamond for each typed event or instant, with its name where there is room. A run is the same shape, stretched. */
export function eventStrip(track: number): Strip {
  return {
    height: BAND.bottom + 1,
    lanes: () => [lanesOf("events", track, 1)],
    draw(brush, projection, y) {
      const { picture } = projection;
      const [middle, isLit, marks] = [y + BAND.bottom / 2, spotlight.value, new Map<number, Path2D>()];
      let named: { name: string; left: number } | undefined;
      const writeName = (right: number) =>
        named && brush.label(named.name, () => "", named.left, right, middle, brush.theme.muted);
      forEachShown(
        projection,
        picture.cells("events", track, 0),
        ({ tag, count }, from, to) => {
          const [left, right] = [Math.max(from, -brush.width), Math.min(to, 2 * brush.width)];
          const path = marks.get(tag) ?? new Path2D();
          marks.set(tag, path);
          path.moveTo(left - RADIUS, middle);
          for (const x of [left, right]) path.lineTo(x, middle - RADIUS);
          path.lineTo(right + RADIUS, middle);
          for (const x of [right, left]) path.lineTo(x, middle + RADIUS);
          path.closePath();
          writeName(left - RADIUS);
          named = count === 1 ? { name: picture.looks[tag]?.name ?? "", left: right + RADIUS - 1 } : undefined;
        },
        RADIUS,
      );
      writeName(brush.width);
      for (const [tag, path] of marks) {
        const look = picture.looks[tag];
        if (!look) continue;
        const opacity = !isLit || isLit(look) ? 1 : FADED_OPACITY;
        brush.fill(path, inkOf(look.name, look.colour, brush.theme).fill, opacity);
        brush.stroke(path, brush.theme.text, 0.4 * opacity);
      }
    },
    inspect: (probe) => inspectItem(probe, { kind: "events", key: track, row: 0, noun: "event", reach: RADIUS }, BAND),
    locate: locator("events", track, BAND),
  };
}

const COLLECTION_BOX = { top: 2, bottom: 15 };
const paintCollections = boxPainter(
  COLLECTION_BOX.bottom - COLLECTION_BOX.top,
  (_, theme) => ({ fill: theme.bar, text: theme.text }),
  (look) => `collection: ${look.name}`,
);

/** The garbage collections that a track reported, each from its start to its end. Its pauses are zones. */
export function collectionStrip(track: number): Strip {
  return {
    height: COLLECTION_BOX.bottom,
    lanes: () => [lanesOf("collections", track, 1)],
    draw: (brush, projection, y) =>
      paintCollections(brush, projection, projection.picture.cells("collections", track, 0), y + COLLECTION_BOX.top),
    inspect: (probe) =>
      inspectItem(probe, { kind: "collections", key: track, row: 0, noun: "collection" }, COLLECTION_BOX),
    locate: locator("collections", track, COLLECTION_BOX),
  };
}
