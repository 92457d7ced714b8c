import { api } from "../api/client";
import { type Cell, cellSpan, type Picture } from "../api/picture";
import type { FrameSetInfo } from "../api/types";
import { counted, formatCount, formatDuration, formatExact } from "../format";
import type { Fact } from "../shell/Facts";
import type { Tip } from "../shell/Tooltip";
import { printSpan, type Span } from "../time/span";
import { lanesOf } from "../timeline/row";

/** Frames that wait for the display jitter around their budget, and are not late for that. */
export const TOLERANCE = 1.05;
const SEARCH_COLUMNS = 1024;

export function frameColour(ns: number, budgetNs: number): "bar" | "warning" | "danger" {
  if (ns > 2 * budgetNs * TOLERANCE) return "danger";
  return ns > budgetNs * TOLERANCE ? "warning" : "bar";
}

/** The pointer stays on one frame for many moves. */
let lastImage: { set: number; frame: number; image: ImageData } | undefined;

async function imageOf({ id: set, images }: FrameSetInfo, frame: number): Promise<ImageData | undefined> {
  if (images === 0) return;
  if (lastImage?.set === set && lastImage.frame === frame) return lastImage.image;
  const image = await api.image({ set, frame });
  lastImage = image && { set, frame, image };
  return image;
}

export async function frameTip(set: FrameSetInfo, picture: Picture, cell: Cell, budgetNs: number): Promise<Tip> {
  const facts: Fact[] = [["Duration", formatExact(BigInt(cell.value))]];
  if (cell.value > budgetNs) facts.push(["Over budget", formatDuration(cell.value - budgetNs)]);
  if (cell.count === 1) facts.push(["Start", formatExact(cellSpan(picture, cell).start)]);
  const note = cell.count > 1 ? `The slowest of ${counted(cell.count, "frame")}.` : undefined;
  return { title: `Frame ${formatCount(cell.tag)}`, facts, note, image: await imageOf(set, cell.tag) };
}

/** The frame time at the top of the graph: one long stall must not flatten every other bar. */
export function graphCeiling(cells: readonly Cell[], budgetNs: number): number {
  const sorted = cells.map((cell) => cell.value).sort((a, b) => a - b);
  const [median, longest] = [sorted[sorted.length >> 1] ?? budgetNs, sorted.at(-1) ?? budgetNs];
  const highest = Math.min(longest, 3 * Math.max(budgetNs, median));
  // The budget line is given up only when it would flatten the bars.
  return Math.max(highest > budgetNs / 8 ? Math.max(highest, 1.25 * budgetNs) : highest, 1);
}

/** The span of the frame that a cell stands for, found by looking ever closer at a merged run. */
export async function slowestFrame(set: number, picture: Picture, cell: Cell): Promise<Span> {
  const span = cellSpan(picture, cell);
  if (cell.count === 1) return span;
  const lanes = [lanesOf("frames", set, 1)];
  const closer = await api.picture({ span: printSpan(span), columns: SEARCH_COLUMNS, detail: "full", lanes });
  const part = closer.cells("frames", set, 0).find(({ tag }) => tag === cell.tag);
  return part && part.count < cell.count ? slowestFrame(set, closer, part) : span;
}
