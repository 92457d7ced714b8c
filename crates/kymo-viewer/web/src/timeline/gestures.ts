import { latestOnly } from "../api/latest";
import { drag, pointIn } from "../shell/drag";
import { picked } from "../state/focus";
import { goTo, pan, selection, view, zoom } from "../state/navigation";
import { spanBetween } from "../time/span";
import { timeAt } from "../time/view";
import { inspector, pointer } from "./hover";
import { size } from "./scene";

/** Pixels of wheel movement that double or halve the view. */
const WHEEL_DOUBLING_PX = 220;
/** A pinch arrives as a wheel with Ctrl held, in much smaller steps. */
const PINCH_DOUBLING_PX = 70;
const WHEEL_LINE_PX = 32;

const [enqueue, enqueueClick] = [latestOnly(), latestOnly()];

type On<Kind extends Event> = Kind & { currentTarget: HTMLElement };

function placeAt(x: number): number {
  return x / size.value.width;
}

function scrollRows(canvas: HTMLElement, pixels: number): void {
  canvas.closest(".timeline")?.scrollBy(0, pixels);
}

/** What the mouse does on the timeline's canvas. */
export const gestures = {
  onWheel(event: On<WheelEvent>) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    const doubling = event.ctrlKey ? PINCH_DOUBLING_PX : WHEEL_DOUBLING_PX;
    // Some systems turn the wheel's axis while Shift is held.
    if (event.shiftKey) scrollRows(event.currentTarget, down || across);
    else if (Math.abs(across) > Math.abs(down)) pan(placeAt(across));
    else zoom(2 ** (down / doubling), placeAt(pointIn(event.currentTarget, event).x));
  },

  onPointerDown(event: On<PointerEvent>) {
    const canvas = event.currentTarget;
    if (event.button !== 0 || event.shiftKey) {
      event.preventDefault();
      drag(canvas, event, {
        move(to, previous) {
          pan(placeAt(previous.x - to.x));
          scrollRows(canvas, previous.y - to.y);
        },
      });
      return;
    }
    const anchor = timeAt(view.value, placeAt(pointIn(canvas, event).x));
    drag(canvas, event, {
      move(to) {
        // A view that went on following would slide away under the pointer.
        pan(0);
        selection.value = spanBetween(anchor, timeAt(view.value, placeAt(to.x)));
      },
      click(at) {
        const inspect = inspector(at);
        enqueueClick(async () => {
          picked.value = (await inspect())?.pick;
          if (picked.value?.kind === "frame") selection.value = picked.value.span;
          else if (!picked.value) selection.value = undefined;
        });
      },
    });
  },

  onPointerMove(event: On<PointerEvent>) {
    pointer.value = event.buttons === 0 ? pointIn(event.currentTarget, event) : undefined;
  },

  onPointerLeave() {
    pointer.value = undefined;
  },

  onDblClick(event: On<MouseEvent>) {
    const inspect = inspector(pointIn(event.currentTarget, event));
    enqueue(async () => {
      const item = (await inspect())?.item;
      if (item) goTo(item.span);
    });
  },

  onContextMenu(event: MouseEvent) {
    event.preventDefault();
  },
};
