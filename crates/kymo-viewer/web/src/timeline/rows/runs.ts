import type { Cell } from "../../api/picture";

/** Runs are joined within a fixed grid of this many columns, so that they hold still while the view pans. */
const GROUP_COLUMNS = 4;

const cache = new WeakMap<readonly Cell[], Cell[]>();

/**
 * A lane's cells, with neighbouring runs joined where they touch or nearly do. A new colour in every column of a busy
 * track is only noise, and one more box to draw.
 */
export function joinedRuns(cells: readonly Cell[], columnNs: number): readonly Cell[] {
  const cached = cache.get(cells);
  if (cached) return cached;
  const groupOf = (cell: Cell) => Math.floor(cell.start / (GROUP_COLUMNS * columnNs));
  const joined: Cell[] = [];
  for (const cell of cells) {
    const last = joined.at(-1);
    const touches = last && cell.start - last.end <= columnNs / 3 && groupOf(last) === groupOf(cell);
    if (touches && last.count > 1 && cell.count > 1) {
      const { value, tag } = cell.value > last.value ? cell : last;
      const [end, count] = [Math.max(last.end, cell.end), last.count + cell.count];
      joined[joined.length - 1] = { start: last.start, end, count, value, tag };
    } else {
      joined.push(cell);
    }
  }
  cache.set(cells, joined);
  return joined;
}
