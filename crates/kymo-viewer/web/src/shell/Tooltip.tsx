import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { StackLine } from "../api/types";
import { type Fact, Facts } from "./Facts";
import { Stack } from "./Stack";

/** What a tooltip says. Its words are plain text. */
export interface Tip {
  title: string;
  subtitles?: string[];
  facts: Fact[];
  text?: string;
  stack?: StackLine[];
  image?: ImageData;
  /** A caveat, such as that a zone never ended. */
  note?: string;
}

const OFFSET_PX = 14;
const MOST_STACK_LINES = 12;

export const tip = signal<Tip>();

const pointer = signal({ x: 0, y: 0 });
addEventListener("pointermove", (event) => {
  pointer.value = { x: event.clientX, y: event.clientY };
});

/** After the pointer if there is room, otherwise before it. */
function beside(at: number, length: number, room: number): number {
  return Math.round(Math.max(at + OFFSET_PX + length < room ? at + OFFSET_PX : at - OFFSET_PX - length, 0));
}

export function Bitmap({ image }: { image: ImageData }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext("2d")?.putImageData(image, 0, 0), [image]);
  return <canvas ref={canvas} width={image.width} height={image.height} />;
}

/** With `whole`, a long stack is not cut short. */
export function TipContent({ tip, whole }: { tip: Tip; whole?: boolean }) {
  return (
    <div class="tip">
      <h2>{tip.title}</h2>
      {tip.subtitles?.map((line) => line && <div class="muted">{line}</div>)}
      <Facts facts={tip.facts} />
      {tip.text && <p class="text">{tip.text}</p>}
      {tip.stack?.[0] && <Stack lines={tip.stack} most={whole ? undefined : MOST_STACK_LINES} />}
      {tip.image && <Bitmap image={tip.image} />}
      {tip.note && <p class="muted">{tip.note}</p>}
    </div>
  );
}

export function Tooltip() {
  const element = useRef<HTMLDivElement>(null);
  const shown = tip.value;
  const at = shown && pointer.value;
  useLayoutEffect(() => {
    const box = element.current;
    if (!box || !at) return;
    const [x, y] = [beside(at.x, box.offsetWidth, innerWidth), beside(at.y, box.offsetHeight, innerHeight)];
    box.style.translate = `${x}px ${y}px`;
  });
  if (!shown) return null;
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      <TipContent tip={shown} />
    </div>
  );
}
