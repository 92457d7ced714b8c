// How times are spread: one series, or two laid over each other.

import { useSignal } from "@preact/signals";
import type { Brush } from "../canvas/brush";
import { Canvas } from "../canvas/Canvas";
import { formatCount, formatDuration } from "../format";
import { drag, pointIn } from "../shell/drag";
import type { Fact } from "../shell/Facts";
import { NO_SIZE } from "../shell/size";
import { tip } from "../shell/Tooltip";
import type { Setting } from "../state/options";
import { binsOf, scaleOf, timesBetween } from "./bins";
import type { BucketInfo } from "./types";

/** Few zones in narrow bars would have no shape. */
const [FEW, WIDE_BAR_PX, BAR_PX] = [1000, 12, 6];
const SIDE_PX = 12;
const TOP_PX = 20;
const AXIS_PX = 20;
const TICK_GAP_PX = 56;
/** A lone outlier must not vanish beside a million. */
const LEAST_BAR_PX = 3;

interface Series {
  title: string;
  buckets: BucketInfo[];
  colour: "bar" | "accent" | "warning";
}

interface Props {
  /** Each is drawn as shares of its own count. At least one has a bucket. */
  series: Series[];
  logTime: boolean;
  logCount: boolean;
  marks?: [title: string, ns: number][];
  /** The times that a drag or a click chose. */
  between?: Setting<[number, number] | undefined>;
}

const roundly = (ns: number) => formatDuration(ns).replace(/\.0+ |(\.\d)0 /, "$1 ");

export function Histogram({ series, logTime, logCount, marks = [], between }: Props) {
  const [size, hovered] = [useSignal(NO_SIZE), useSignal(-1)];
  const all = series.flatMap(({ buckets }) => buckets);
  const barPx = all.reduce((sum, [, , count]) => sum + count, 0) < FEW ? WIDE_BAR_PX : BAR_PX;
  const [scale, count] = [scaleOf(all, logTime), Math.max(Math.floor((size.value.width - 2 * SIDE_PX) / barPx), 1)];
  const bins = series.map(({ buckets }) => binsOf(buckets, scale, count));
  const xOf = (ns: number) => SIDE_PX + scale.placeOf(ns) * count * barPx;
  const binAt = (x: number) => Math.min(Math.max(Math.floor((x - SIDE_PX) / barPx), 0), count - 1);

  const draw = (brush: Brush) => {
    const [{ theme }, floor, chosen] = [brush, brush.height - AXIS_PX, between?.value];
    for (const ns of scale.ticks(TICK_GAP_PX / (count * barPx))) {
      const [x, half] = [xOf(ns), brush.textWidth(roundly(ns)) / 2];
      brush.rule(x, TOP_PX, floor - TOP_PX + 3, theme.grid);
      if (x > half && x + half < brush.width) brush.text(roundly(ns), x - half, floor + AXIS_PX / 2, theme.muted);
    }
    if (chosen) brush.box(xOf(chosen[0]), xOf(chosen[1] + 1), TOP_PX, floor - TOP_PX, theme.accent, 0.12);
    const sums = bins.map((counts) => counts.reduce((sum, count) => sum + count, 0) || 1);
    const heightOf = (count: number, index: number) =>
      (logCount ? Math.log1p : Number)((count * Math.max(...sums)) / (sums[index] ?? 1));
    const tallest = Math.max(...bins.map((counts, index) => heightOf(Math.max(...counts), index)));
    series.forEach(({ colour }, index) => {
      bins[index]?.forEach((count, bin) => {
        const [x, height] = [
          SIDE_PX + bin * barPx,
          Math.max((heightOf(count, index) / tallest) * (floor - TOP_PX), LEAST_BAR_PX),
        ];
        const isChosen = chosen && x + barPx / 2 >= xOf(chosen[0]) && x + barPx / 2 <= xOf(chosen[1] + 1);
        const ink = series.length === 1 && (isChosen || bin === hovered.value) ? theme.accent : theme[colour];
        if (count > 0) brush.box(x, x + barPx - 1, floor - height, height, ink, series.length > 1 ? 0.6 : 1);
      });
    });
    brush.box(SIDE_PX, brush.width - SIDE_PX, floor, 1, theme.line);
    let taken = 0;
    for (const [title, ns] of marks) {
      const [x, width] = [xOf(ns + 0.5), brush.textWidth(title)];
      const left = Math.min(Math.max(x - width / 2, 2), brush.width - width - 2);
      if (left < taken) continue;
      brush.rule(x, TOP_PX - 3, floor - TOP_PX + 3, theme.text, 0.4);
      brush.text(title, left, TOP_PX / 2 - 1, theme.muted);
      taken = left + width + 6;
    }
  };

  const hover = (event: PointerEvent) => {
    const bin = binAt(pointIn(event.currentTarget as Element, event).x);
    const facts = series.map(({ title }, index): Fact => [title, formatCount(bins[index]?.[bin] ?? 0)]);
    hovered.value = bin;
    tip.value = { title: [bin, bin + 1].map((edge) => formatDuration(scale.timeAt(edge / count))).join(" to "), facts };
  };
  const leave = () => {
    [hovered.value, tip.value] = [-1, undefined];
  };
  const press = (event: PointerEvent) => {
    if (!between || event.button !== 0) return;
    const element = event.currentTarget as HTMLElement;
    const first = binAt(pointIn(element, event).x);
    const upTo = (last: number) =>
      timesBetween(all, scale, Math.min(first, last) / count, (Math.max(first, last) + 1) / count);
    drag(element, event, {
      move(to) {
        between.value = upTo(binAt(to.x));
      },
      click() {
        between.value = bins[0]?.[first] ? upTo(first) : undefined;
      },
    });
  };
  return (
    <div class={between ? "histogram choosable" : "histogram"}>
      <Canvas
        role="img"
        aria-label="Histogram"
        measured={size}
        draw={draw}
        onPointerMove={hover}
        onPointerLeave={leave}
        onPointerDown={press}
      />
    </div>
  );
}
