// Draws any flame graph. The server lays it out again at each zoom, so no box is ever too small to reach.

import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Brush } from "../canvas/brush";
import { Canvas } from "../canvas/Canvas";
import { inkOf } from "../canvas/ink";
import { formatCount, formatLocation } from "../format";
import { pointIn } from "../shell/drag";
import { factsOf } from "../shell/Facts";
import { NO_SIZE } from "../shell/size";
import { type Tip, tip } from "../shell/Tooltip";
import { type Setting, textOption } from "../state/options";
import { formatSigned } from "./Explanation";
import { shortened } from "./names";
import { formatAmount, inkName, SOURCES } from "./sources";
import type { FlameBoxInfo, FlameGraph, LabelInfo, TreeSource } from "./types";

const ROW_PX = 19;
const SIDE_PX = 8;
/** Narrower boxes in colour would only be noise. */
const SLIVER_PX = 4;
const FADED = 0.25;

export const DIRECTIONS = [
  [false, "Top-down"],
  [true, "Bottom-up"],
] as const;

/** The keys of the labels on the way to the box that fills the width, as the URL keeps them for each direction. */
export function focusOption(name: string, bottomUp: Setting<boolean>): Setting<number[]> {
  const [down, up] = [textOption(name), textOption(`${name}Up`)];
  const text = () => (bottomUp.value ? up : down);
  return {
    get value() {
      return text()
        .value.split(".")
        .map((key) => Number.parseInt(key, 36))
        .filter((key) => Number.isSafeInteger(key) && key >= 0);
    },
    set value(keys) {
      text().value = keys.map((key) => key.toString(36)).join(".");
    },
  };
}

interface Placed extends Omit<FlameBoxInfo, "label" | "parent"> {
  label: LabelInfo;
  parent?: Placed;
  depth: number;
  /** As shares of the width. `next` is where its next child starts. */
  left: number;
  right: number;
  next: number;
}

function place({ boxes, labels, focus }: FlameGraph): Placed[] {
  const sizeOf = (box?: FlameBoxInfo) => (box ? box.total[0] + box.total[1] : 1);
  const placed: Placed[] = [];
  for (const [index, box] of boxes.entries()) {
    const parent = placed[box.parent];
    const left = parent?.next ?? 0;
    const right = index <= focus ? 1 : left + sizeOf(box) / sizeOf(boxes[focus]);
    if (parent) parent.next = right;
    placed.push({
      ...box,
      label: labels[box.label] as LabelInfo,
      parent,
      depth: parent ? parent.depth + 1 : 0,
      left,
      right,
      next: left,
    });
  }
  return placed;
}

const keysTo = (box?: Placed): number[] => (box?.parent ? [...keysTo(box.parent), box.label.key] : []);
const nameOf = (box: Placed) => (box.parent ? box.label.name : "All");

function changeOf([now, before]: [number, number]): string {
  if (now === 0 || before === 0) return now === 0 ? "vanished" : "new";
  return formatSigned(100 * (now / before - 1), (percent) => `${percent.toFixed(percent < 10 ? 1 : 0)}%`);
}

interface Props {
  graph: FlameGraph;
  source: TreeSource;
  focus: Setting<number[]>;
  /** The boxes whose names lack this text are faded. */
  sought: string;
  /** For a comparison: what its amounts are counted by, such as "per frame". */
  compared?: string;
}

function tipOf(box: Placed, whole: number, { source, compared }: Props): Tip {
  const [amount, { counts }] = [(value: number) => formatAmount(value, source), SOURCES[source]];
  const withShare = (value: number) => `${amount(value)} (${((100 * value) / whole).toFixed(1)}%)`;
  const facts = compared
    ? {
        Baseline: `${amount(box.total[1])} ${compared}`,
        "This trace": `${amount(box.total[0])} ${compared}`,
        Change: `${formatSigned(box.total[0] - box.total[1], amount)} (${changeOf(box.total)})`,
        "Change in self": formatSigned(box.own[0] - box.own[1], amount),
      }
    : {
        Total: withShare(box.total[0]),
        Self: box.own[0] ? withShare(box.own[0]) : null,
        [counts ?? ""]: box.calls ? formatCount(box.calls) : null,
      };
  return { title: nameOf(box), subtitles: [formatLocation(box.label)], facts: factsOf(facts) };
}

function paintBox(brush: Brush, box: Placed, y: number, isAbove: boolean, { source, sought, compared }: Props): void {
  const [{ theme }, width] = [brush, brush.width - 2 * SIDE_PX];
  const [left, end] = [SIDE_PX + box.left * width, SIDE_PX + box.right * width];
  const right = end - left > 2 ? end - 1 : end;
  const isFaded = !nameOf(box).toLowerCase().includes(sought.toLowerCase());
  const isPlain = compared || !box.parent || end - left < SLIVER_PX;
  const ink = isPlain ? { fill: theme.quiet, text: theme.text } : inkOf(inkName(box.label), box.label.colour, theme);
  const opacity = isFaded ? FADED : isAbove ? 0.5 : 1;
  brush.box(left, right, y, ROW_PX - 1, ink.fill, opacity);
  if (compared) {
    const [now, before] = box.total;
    const change = (now - before) / Math.max(now, before);
    brush.box(
      left,
      right,
      y,
      ROW_PX - 1,
      change > 0 ? theme.danger : theme.accent,
      opacity * Math.min(Math.abs(change), 0.6),
    );
  }
  const note = () => (compared ? changeOf(box.total) : formatAmount(box.total[0], source));
  const isFunction = box.label.site === null && SOURCES[source].unit !== "ns";
  const fits = (name: string) => brush.textWidth(name) <= right - left - SIDE_PX;
  const name = isFunction && right - left > ROW_PX ? shortened(nameOf(box), fits) : nameOf(box);
  brush.label(name, note, left, right, y + ROW_PX / 2 - 0.5, isFaded ? theme.muted : isAbove ? theme.text : ink.text);
}

export function Flame(props: Props) {
  const { graph, focus } = props;
  const [size, scrolled, current] = [useSignal(NO_SIZE), useSignal(0), useSignal<Placed>()];
  const [boxes, scroller] = [useMemo(() => place(graph), [graph]), useRef<HTMLDivElement>(null)];
  const point = (box?: Placed, isTold = true) => {
    current.value = box;
    tip.value = box && isTold ? tipOf(box, boxes[0]?.total[0] ?? 1, props) : undefined;
  };
  useEffect(() => () => point(undefined), [graph]);

  const draw = (brush: Brush) => {
    const yOf = (box: Placed) => SIDE_PX + box.depth * ROW_PX - scrolled.value;
    boxes.forEach((box, index) => {
      if (yOf(box) > -ROW_PX && yOf(box) < brush.height) paintBox(brush, box, yOf(box), index < graph.focus, props);
    });
    const [box, xOf] = [current.value, (share: number) => SIDE_PX + share * (brush.width - 2 * SIDE_PX)];
    if (box) brush.outline(xOf(box.left), xOf(box.right) - 1, yOf(box), ROW_PX - 1, brush.theme.text);
  };
  const boxAt = (event: MouseEvent) => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    const [share, depth] = [
      (x - SIDE_PX) / (size.value.width - 2 * SIDE_PX),
      Math.floor((y + scrolled.value - SIDE_PX) / ROW_PX),
    ];
    return boxes.find((box) => box.depth === depth && box.left <= share && share < box.right);
  };
  const zoomTo = (box?: Placed) => {
    if (box) focus.value = keysTo(box === boxes[graph.focus] ? box.parent : box);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const box = current.value ?? boxes[graph.focus];
    const level = boxes.filter((other) => other.depth === box?.depth).sort((a, b) => a.left - b.left);
    const beside = (step: number) => box && level[level.indexOf(box) + step];
    const moves = {
      ArrowUp: box?.parent,
      ArrowDown: boxes.find(({ parent }) => parent === box),
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
    };
    if (event.key === "Enter") zoomTo(box);
    else if (event.key in moves && !event.altKey) {
      point(moves[event.key as keyof typeof moves] ?? box, false);
      scroller.current?.scrollTo(0, (current.value?.depth ?? 0) * ROW_PX - size.value.height / 2);
    } else return;
    event.preventDefault();
  };
  const height = 2 * SIDE_PX + ROW_PX * (boxes.reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1);
  return (
    <div
      class="flame"
      ref={scroller}
      onScroll={({ currentTarget }) => {
        scrolled.value = currentTarget.scrollTop;
      }}
    >
      <div style={{ height: `${height}px` }}>
        <Canvas
          aria-label="Flame graph"
          tabIndex={0}
          measured={size}
          draw={draw}
          onPointerMove={(event) => point(boxAt(event))}
          onPointerLeave={() => point(undefined)}
          onClick={(event) => zoomTo(boxAt(event))}
          onKeyDown={onKeyDown}
        />
      </div>
    </div>
  );
}
