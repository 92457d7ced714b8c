import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  class: string;
  onClose(): void;
  children: ComponentChildren;
}

/** A box over the page, which Esc or a click beside it closes. */
export function Dialog({ label, children, ...attributes }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  const closeIfBeside = (event: PointerEvent) => event.target === element.current && element.current?.close();
  return (
    <dialog ref={element} aria-label={label} onPointerDown={closeIfBeside} {...attributes}>
      <div>{children}</div>
    </dialog>
  );
}
