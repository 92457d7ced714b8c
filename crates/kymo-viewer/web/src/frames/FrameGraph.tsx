// Every frame of the trace as a bar, on the trace's time: it is also the map of where the timeline is.

import { computed, signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { latestOnly } from "../api/latest";
import type { FrameTimes } from "../api/types";
import type { Brush } from "../canvas/brush";
import { Canvas } from "../canvas/Canvas";
import { counted, formatDuration } from "../format";
import { loadPictures } from "../pictures/loader";
import { cellNear, forEachShown, project } from "../pictures/projection";
import { wishFor } from "../pictures/window";
import { drawHitTicks, found } from "../search/hits";
import { drag, pointIn } from "../shell/drag";
import { NO_SIZE } from "../shell/size";
import { tip } from "../shell/Tooltip";
import { budgetNs, chosenFrameSet, frameSet, targetFps } from "../state/frames";
import { goTo, view } from "../state/navigation";
import { status, traceSpan } from "../state/trace";
import { spanBetween } from "../time/span";
import { fitted, placeOf, timeAt } from "../time/view";
import { lanesOf } from "../timeline/row";
import { frameColour, frameTip, graphCeiling, slowestFrame } from "./frame";
import { playerTime } from "./Player";
import { goToWorst, selectFrame, timesRequest } from "./steps";
import "./frames.css";

const COMMON_FPS = [30, 60, 90, 120, 144, 240];
const LEAST_BAR_PX = 2;
const HEADROOM_PX = 8;
const REACH_PX = 4;

const size = signal(NO_SIZE);
const whole = computed(() => fitted(traceSpan.value));

const pictures = loadPictures(
  computed(() => {
    const [set, { width }] = [frameSet.value, size.value];
    return set && width > 0 ? wishFor(whole.value, width, [lanesOf("frames", set.id, 1)], LEAST_BAR_PX) : undefined;
  }),
);

const bars = computed(() => {
  const [set, [picture]] = [frameSet.value, pictures.atHand.value];
  if (!set || !picture) return;
  const cells = picture.cells("frames", set.id, 0);
  const projection = project(picture, whole.value, size.value.width);
  return { set, picture, cells, projection, ceiling: graphCeiling(cells, budgetNs.value) };
});

function drawViewMarker(brush: Brush): void {
  const xOf = (place: number) => placeOf(whole.value, timeAt(view.value, place)) * brush.width;
  const [left, right] = [xOf(0), xOf(1)];
  if (left < 1 && right > brush.width - 1) return;
  brush.box(left, right, 0, brush.height, brush.theme.accent, 0.16);
  brush.outline(left - 1, right + 1, 0, brush.height, brush.theme.accent);
}

function draw(brush: Brush): void {
  if (!bars.value) return;
  const { cells, projection, ceiling } = bars.value;
  const heightOf = (ns: number) => Math.min(Math.max((ns / ceiling) * (brush.height - HEADROOM_PX), 1), brush.height);
  forEachShown(projection, cells, ({ value, count }, left, right) => {
    const fill = (height: number, colour: string) =>
      brush.box(left, count === 1 && right - left > 3 ? right - 1 : right, brush.height - height, height, colour);
    const colour = frameColour(value, budgetNs.value);
    fill(heightOf(value), brush.theme[colour]);
    // Of a frame that is only a little late, only the excess stands out.
    if (colour === "warning") fill(heightOf(budgetNs.value), brush.theme.bar);
  });
  if (budgetNs.value <= ceiling) {
    const y = brush.height - heightOf(budgetNs.value);
    for (let x = 0; x < brush.width; x += 7) brush.box(x, x + 4, y, 1, brush.theme.text, 0.45);
  }
  drawViewMarker(brush);
  drawHitTicks(brush, found.value, whole.value, 4);
  const playing = playerTime.value;
  if (playing !== undefined) brush.rule(placeOf(whole.value, playing) * brush.width, 0, brush.height, brush.theme.text);
}

function barAt(x: number) {
  const cell = bars.value && cellNear(bars.value.projection, bars.value.cells, x, REACH_PX);
  return cell && bars.value && { ...bars.value, cell };
}

const enqueue = latestOnly();

function press(event: PointerEvent & { currentTarget: HTMLElement }): void {
  const timeOf = (x: number) => timeAt(whole.value, x / size.value.width);
  const anchor = timeOf(pointIn(event.currentTarget, event).x);
  drag(event.currentTarget, event, {
    move: (to) => goTo(spanBetween(anchor, timeOf(to.x)), 0),
    click({ x }) {
      const bar = barAt(x);
      if (!bar) return;
      enqueue(async () => {
        const span = await slowestFrame(bar.set.id, bar.picture, bar.cell);
        selectFrame({ kind: "frame", key: bar.set.id, row: 0, id: String(bar.cell.tag), span });
      });
    },
  });
}

const enqueueTip = latestOnly();
let hovered: ReturnType<typeof barAt>;

/** Shows the tooltip of the bar at `x`, or none. */
function hover(x?: number): void {
  hovered = x === undefined ? undefined : barAt(x);
  if (!hovered) tip.value = undefined;
  enqueueTip(async () => {
    const found = hovered && (await frameTip(hovered.set, hovered.picture, hovered.cell, budgetNs.value));
    if (hovered) tip.value = found;
  });
}

function Percentiles({ set }: { set: number }) {
  const [median, , p99] = useAnswer<FrameTimes>("frames/times", timesRequest(set, null)).value?.percentilesNs ?? [];
  const text =
    median !== undefined && p99 !== undefined && `median ${formatDuration(median)} · p99 ${formatDuration(p99)}`;
  return <span class="muted">{text || "\u00a0"}</span>;
}

export function FrameGraph() {
  const set = frameSet.value;
  if (!set) return null;
  const rates = [...new Set([...COMMON_FPS, targetFps.value])].sort((a, b) => a - b);
  return (
    <section class="frame-graph" aria-label="Frame graph" aria-busy={pictures.busy}>
      <div class="gutter">
        <select
          class="title"
          aria-label="Frame set"
          value={set.id}
          onChange={(event) => {
            chosenFrameSet.value = Number(event.currentTarget.value);
          }}
        >
          {status.value?.frameSets.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        <select
          aria-label="Frame budget"
          value={targetFps.value}
          onChange={(event) => {
            targetFps.value = Number(event.currentTarget.value);
          }}
        >
          {rates.map((fps) => (
            <option key={fps} value={fps}>{`${formatDuration(1e9 / fps)} budget · ${fps} fps`}</option>
          ))}
        </select>
        <Percentiles set={set.id} />
        <span class="muted">
          {`${counted(set.frames, "frame")} · `}
          <button
            type="button"
            class="link"
            title="Go to the worst frame (H)"
            onClick={() => goToWorst(false)}
          >{`worst ${formatDuration(set.longestNs)}`}</button>
        </span>
      </div>
      <div class="canvas-box">
        <Canvas
          measured={size}
          draw={draw}
          onPointerDown={press}
          onPointerMove={(event) => hover(event.buttons === 0 ? pointIn(event.currentTarget, event).x : undefined)}
          onPointerLeave={() => hover()}
        />
      </div>
    </section>
  );
}
