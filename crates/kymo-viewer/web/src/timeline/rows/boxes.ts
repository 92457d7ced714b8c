import type { Cell, Picture } from "../../api/picture";
import type { Look } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import type { Ink } from "../../canvas/ink";
import type { Theme } from "../../canvas/theme";
import { formatDuration } from "../../format";
import { forEachShown, type Projection } from "../../pictures/projection";
import { spotlight } from "../../search/hits";
import { durationOf } from "../../time/span";
import { joinedRuns } from "./runs";

/** A merged run is thinner and paler than a single item. */
const RUN_INSET = 3;
const RUN_OPACITY = 0.85;
/** Of what is not being searched for. */
export const FADED_OPACITY = 0.28;
/** Less of a colour that the program chose is taken away, since its text may be of the background's lightness. */
const SHADE_OPACITY = { usual: 0.5, chosen: 0.25 };

/** Stretches of pixels, from left to right, in which boxes are paler. */
type Shades = readonly (readonly [left: number, right: number])[];

type BoxPainter = (brush: Brush, projection: Projection, cells: readonly Cell[], y: number, shades?: Shades) => void;

/** Draws cells that have looks as named boxes: zones, the stays on a CPU, the holds of locks. */
export function boxPainter(
  height: number,
  inkFor: (look: Look, theme: Theme) => Ink,
  nameOf = (look: Look) => look.label ?? look.name,
): BoxPainter {
  const cache = new WeakMap<Picture, { theme: Theme; isLit: unknown; inks: (Ink & { opacity: number })[] }>();
  function inksOf(picture: Picture, theme: Theme) {
    const [cached, isLit] = [cache.get(picture), spotlight.value];
    if (cached?.theme === theme && cached.isLit === isLit) return cached.inks;
    const inks = picture.looks.map((look) => {
      const ink = inkFor(look, theme);
      const isFaded = isLit && look.site !== null && !isLit(look);
      return isFaded ? { ...ink, text: theme.muted, opacity: FADED_OPACITY } : { ...ink, opacity: 1 };
    });
    cache.set(picture, { theme, isLit, inks });
    return inks;
  }

  return (brush, projection, cells, y, shades = []) => {
    const { picture } = projection;
    const inks = inksOf(picture, brush.theme);
    const column = (durationOf(picture.span) + 1) / picture.request.columns;
    let firstShade = 0;
    function shade(left: number, right: number, opacity: number): void {
      while ((shades[firstShade]?.[1] ?? left) < left) firstShade++;
      for (let index = firstShade; index < shades.length; index++) {
        const [from, to] = shades[index] ?? [right, right];
        if (from >= right) return;
        const [start, end] = [Math.max(from, left), Math.min(to, right)];
        // The foot keeps its colour, so that the box still reads as one.
        if (end - start >= 1) brush.box(start, end, y, height - 2, brush.theme.surface, opacity);
      }
    }
    forEachShown(projection, joinedRuns(cells, column), (cell, left, right) => {
      const [look, ink] = [picture.looks[cell.tag], inks[cell.tag]];
      if (!look || !ink) return;
      if (cell.count > 1) {
        brush.box(left, right, y + RUN_INSET, height - 2 * RUN_INSET, ink.fill, RUN_OPACITY * ink.opacity);
        return;
      }
      // A pixel of background parts a box from the next.
      const edge = right - left > 3 ? right - 1 : right;
      brush.box(left, edge, y, height, ink.fill, ink.opacity);
      if (edge < right) shade(left, edge, SHADE_OPACITY[look.colour === null ? "usual" : "chosen"]);
      const complete = look.state === "complete";
      if (!complete) brush.hatch(left, right, y, height, brush.theme.surface, 0.45);
      const note = () => (complete ? formatDuration(cell.value) : look.state);
      brush.label(nameOf(look), note, left, right, y + height / 2, ink.text);
    });
  };
}
