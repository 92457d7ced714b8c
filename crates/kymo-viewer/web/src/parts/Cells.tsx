// What a table's cell may hold besides text.

import { inkOf } from "../canvas/ink";
import { theme } from "../canvas/theme";
import { formatBriefLocation, formatLocation } from "../format";
import { type SourcePlace, showSource } from "../state/focus";

/** A name, after the colour that the timeline gives it. */
export function Named({ name, colour = null }: { name: string; colour?: number | null }) {
  return (
    <>
      <span class="swatch" style={{ background: inkOf(name, colour, theme.value).fill }} />
      {name}
    </>
  );
}

/** A bar for a share from 0 to 1, and then `text` or else the percentage. */
export function Meter({ share, text = `${(100 * share).toFixed(1)}%` }: { share: number; text?: string }) {
  return (
    <>
      <span class="meter">
        <span style={{ width: `${Math.min(100 * share, 100)}%` }} />
      </span>
      {text}
    </>
  );
}

/** A file's name and a line, which open the source. */
export function Location({ place }: { place: SourcePlace }) {
  const open = (event: MouseEvent) => {
    event.stopPropagation();
    showSource(place);
  };
  return (
    <button type="button" class="location" tabIndex={-1} title={formatLocation(place)} onClick={open}>
      {formatBriefLocation(place)}
    </button>
  );
}
