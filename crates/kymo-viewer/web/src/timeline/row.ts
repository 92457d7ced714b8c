import type { LaneKind, LaneRequest } from "../api/types";
import type { Brush } from "../canvas/brush";
import type { Projection } from "../pictures/projection";
import type { Point } from "../shell/drag";
import type { Tip } from "../shell/Tooltip";
import type { LanePlace, Picked } from "../state/item";
import type { Span } from "../time/span";

/** A range of heights, in pixels from the top of a row. */
export interface Band {
  top: number;
  bottom: number;
}

/** The pointer over a row. Its `y` counts from the top of the row. */
export interface Probe extends Point {
  projection: Projection;
}

/** What is under the pointer. */
export interface Finding {
  tip: Tip;
  /** The item to outline, and to go to on a double click. */
  item?: { span: Span; band: Band };
  /** What a click picks. */
  pick?: Picked;
}

/** A row of the timeline, or one of the layers that a row is stacked from. */
export interface Strip {
  /** Never depends on the view, so that rows do not jump. */
  height: number;
  /** What to fetch in order to draw `band`. The first lane tells whether a picture holds this strip. */
  lanes(band: Band): LaneRequest[];
  /** Draws `band`, with the top of the strip at `y`. */
  draw(brush: Brush, projection: Projection, y: number, band: Band): void;
  inspect(probe: Probe): Promise<Finding | undefined>;
  /** Where a lane is drawn, if it is in this strip. */
  locate?(lane: LanePlace): Band | undefined;
}

/** A strip with a name. A new kind of row implements this, and is listed in `rows/index.ts`. */
export interface Row extends Strip {
  /** Identifies the row while the trace grows, and in the URL: letters and digits. */
  key: string;
  title: string;
  subtitle?: string;
  /** The values at the top and the bottom of the row. */
  scale?: [top: string, bottom: string];
  /** Whether a lane belongs to the row, even if it is folded away. */
  holds?(lane: LanePlace): boolean;
  /** The rows that it heads. */
  children?: Row[];
  /** What it is when folded. */
  folded?(): Row;
  startsFolded?: boolean;
  /** Whether the user cannot move it or hide it. */
  isFixed?: boolean;
}

/** The request for the first `rows` lanes of one key, such as a track. */
export function lanesOf(kind: LaneKind, key: number, rows: number): LaneRequest {
  return { kind, key, firstRow: 0, lastRow: rows - 1 };
}

/** The `locate` of a strip that draws all of one key's lanes in `band`. */
export function locator(kind: LaneKind, key: number, band: Band): Strip["locate"] {
  return (lane) => (lane.kind === kind && lane.key === key ? band : undefined);
}
