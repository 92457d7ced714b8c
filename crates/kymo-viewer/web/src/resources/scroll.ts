import { useLayoutEffect, useRef } from "preact/hooks";

/** A ref for a box with a table in it. Each time that `cause` changes, the row at `index` is brought into sight. */
export function useRowInSight(index: number | undefined, cause: unknown) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const table = box.current?.querySelector(".table");
    const height = table?.querySelector<HTMLElement>(".row")?.offsetHeight;
    if (!table || !height || index === undefined) return;
    const top = index * height - table.scrollTop;
    if (top >= 0 && top <= table.clientHeight - 2 * height) return;
    table.scrollTop = (index - Math.round(table.clientHeight / 3 / height)) * height;
  }, [cause]);
  return box;
}
