import type { Signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** In CSS pixels. */
export interface Size {
  width: number;
  height: number;
}

export const NO_SIZE: Size = { width: 0, height: 0 };

/** Keeps `size` equal to the size of an element's content. */
export function useSize(element: RefObject<Element | null>, size: Signal<Size>): void {
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) size.value = { width: entry.contentRect.width, height: entry.contentRect.height };
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, size]);
}
