/** A press that moves less than this is a click. */
const SLOP_PX = 3;

/** In CSS pixels from an element's top left corner. */
export interface Point {
  x: number;
  y: number;
}

export function pointIn(element: Element, event: MouseEvent): Point {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

interface Handlers {
  move(to: Point, previous: Point): void;
  click?(at: Point): void;
  /** The press is over: released, or else cancelled. */
  end?(isReleased: boolean): void;
}

/** Follows a press on `element` until it is released, wherever the pointer goes. */
export function drag(element: HTMLElement, press: PointerEvent, handlers: Handlers): void {
  let previous = pointIn(element, press);
  let moved = false;
  const listening = new AbortController();
  const listen = (type: "pointermove" | "pointerup" | "pointercancel", listener: (event: PointerEvent) => void) =>
    element.addEventListener(type, listener, { signal: listening.signal });

  element.setPointerCapture(press.pointerId);
  listen("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= SLOP_PX;
    if (!moved) return;
    const to = pointIn(element, event);
    handlers.move(to, previous);
    previous = to;
  });
  listen("pointerup", () => {
    listening.abort();
    if (!moved) handlers.click?.(previous);
    handlers.end?.(true);
  });
  listen("pointercancel", () => {
    listening.abort();
    handlers.end?.(false);
  });
}
