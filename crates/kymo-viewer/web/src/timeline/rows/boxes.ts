import type { Cell, Picture } from "../../api/picture";
import type { Look } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import type { Ink } from "../../canvas/ink";
import type { Theme } from "../../canvas/theme";
import { formatDuration } from "../../format";
import { forEachShown, type Projection } from "../../pictures/projection";
import { durationOf } from "../../time/span";
import { joinedRuns } from "./runs";

/** A merged run is thinner and paler than a single item. */
const RUN_INSET = 3;
const RUN_OPACITY = 0.85;

type BoxPainter = (brush: Brush, projection: Projection, cells: readonly Cell[], y: number) => void;

/** Draws cells that have looks as named boxes: zones, the stays on a CPU, the holds of locks. */
export function boxPainter(
  height: number,
  inkFor: (look: Look, theme: Theme) => Ink,
  nameOf = (look: Look) => look.label ?? look.name,
): BoxPainter {
  const cache = new WeakMap<Picture, { theme: Theme; inks: Ink[] }>();
  function inksOf(picture: Picture, theme: Theme): Ink[] {
    const cached = cache.get(picture);
    if (cached?.theme === theme) return cached.inks;
    const inks = picture.looks.map((look) => inkFor(look, theme));
    cache.set(picture, { theme, inks });
    return inks;
  }

  return (brush, projection, cells, y) => {
    const { picture } = projection;
    const inks = inksOf(picture, brush.theme);
    const column = (durationOf(picture.span) + 1) / picture.request.columns;
    forEachShown(projection, joinedRuns(cells, column), (cell, left, right) => {
      const [look, ink] = [picture.looks[cell.tag], inks[cell.tag]];
      if (!look || !ink) return;
      if (cell.count > 1) {
        brush.box(left, right, y + RUN_INSET, height - 2 * RUN_INSET, ink.fill, RUN_OPACITY);
        return;
      }
      // A pixel of background parts a box from the next.
      brush.box(left, right - left > 3 ? right - 1 : right, y, height, ink.fill);
      const complete = look.state === "complete";
      if (!complete) brush.hatch(left, right, y, height, brush.theme.surface, 0.45);
      const note = () => (complete ? formatDuration(cell.value) : look.state);
      brush.label(nameOf(look), note, left, right, y + height / 2, ink.text);
    });
  };
}
