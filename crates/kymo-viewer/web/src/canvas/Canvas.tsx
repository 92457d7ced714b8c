import { effect, type Signal, signal } from "@preact/signals";
import type { CanvasHTMLAttributes } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Size, useSize } from "../shell/size";
import { Brush } from "./brush";
import { theme } from "./theme";

const pixelRatio = signal(devicePixelRatio);

(function watchPixelRatio() {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchPixelRatio, { once: true });
})();

/** Runs `paint` before the next frame, and before each frame that follows a change to a signal that it read. */
function repaintOnChange(paint: () => void): () => void {
  let stale = true;
  let unsubscribe = () => {};
  let request: number | undefined = requestAnimationFrame(function repaint() {
    // Asking for one frame more than is needed lets an animation that steps earlier in each frame be painted in each.
    request = stale ? requestAnimationFrame(repaint) : undefined;
    if (!stale) return;
    unsubscribe();
    // The first run paints. It is run again by a change, and then reads no signal.
    unsubscribe = effect(() => {
      stale = !stale;
      if (stale) request ??= requestAnimationFrame(repaint);
      else paint();
    });
  });
  return () => {
    if (request !== undefined) cancelAnimationFrame(request);
    unsubscribe();
  };
}

function brushFor(canvas: HTMLCanvasElement, { width, height }: Size): Brush | undefined {
  const ratio = pixelRatio.value;
  const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== columns || canvas.height !== rows) [canvas.width, canvas.height] = [columns, rows];
  const context = canvas.getContext("2d", { alpha: false });
  return context && width > 0 ? new Brush(context, theme.value, width, height, ratio) : undefined;
}

interface Props extends CanvasHTMLAttributes<HTMLCanvasElement> {
  /** Kept equal to the canvas's size in CSS pixels. */
  measured: Signal<Size>;
  draw(brush: Brush): void;
}

/** A canvas that fills its parent, is sharp at any pixel ratio, and is drawn again when what it shows changes. */
export function Canvas({ measured, draw, ...attributes }: Props) {
  const element = useRef<HTMLCanvasElement>(null);
  useSize(element, measured);
  useEffect(
    () =>
      repaintOnChange(() => {
        const brush = element.current && brushFor(element.current, measured.value);
        if (!brush) return;
        brush.box(0, brush.width + 1, 0, brush.height + 1, brush.theme.surface);
        draw(brush);
      }),
    [measured, draw],
  );
  return <canvas ref={element} {...attributes} />;
}
