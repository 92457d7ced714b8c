import { useComputed, useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Canvas } from "../canvas/Canvas";
import { formatExact } from "../format";
import { sought } from "../state/navigation";
import { live } from "../state/trace";
import { gestures } from "./gestures";
import { trackHover } from "./hover";
import { listenToKeys } from "./keys";
import { anchoredScroll, heightOf, offsetOf, type Placed } from "./layout";
import { paintTimeline } from "./paint";
import { scrolledRows } from "./rows";
import { AXIS_HEIGHT, axis, body, head, headHeight, pictures, scroll, size } from "./scene";
import "./timeline.css";

/** A shorter row has its title and subtitle on one line. */
const TWO_LINES_PX = 44;
/** A shorter row has no room above its title. */
const PADDED_PX = 30;
/** What is sought is scrolled to unless it has this much room under it. */
const SIGHT_PX = 24;

function RowLabel({ placed: { row, y, band } }: { placed: Placed }) {
  // The label of a tall row stays in sight while the row scrolls past.
  const hidden = Math.max(Math.min(band.top, row.height - TWO_LINES_PX), 0);
  const shape = row.height < PADDED_PX ? "short compact" : row.height < TWO_LINES_PX ? "short" : "";
  return (
    <div class={`row-label ${shape}`} style={{ top: `${y + hidden}px`, height: `${row.height - hidden}px` }}>
      <div class="names" title={row.title}>
        <span class="title">{row.title}</span>
        <span class="muted">{row.subtitle}</span>
      </div>
      {row.scale && (
        <div class="scale muted">
          <span>{row.scale[0]}</span>
          <span>{row.scale[1]}</span>
        </div>
      )}
    </div>
  );
}

function Labels() {
  const base = useComputed(() => (axis.value.base === 0n ? "" : `${formatExact(axis.value.base)} +`));
  return (
    <div class="gutter">
      {body.value.map((placed) => (
        <RowLabel key={placed.row.key} placed={placed} />
      ))}
      {head.value.map((placed) => (
        <RowLabel key={placed.row.key} placed={placed} />
      ))}
      <div class="axis-base muted" style={{ height: `${AXIS_HEIGHT}px` }}>
        {base}
      </div>
    </div>
  );
}

export function Timeline() {
  const scroller = useRef<HTMLElement>(null);
  const rows = scrolledRows.value;
  const previousRows = useRef(rows);
  useEffect(listenToKeys, []);
  useEffect(trackHover, []);
  useLayoutEffect(() => {
    const anchored = anchoredScroll(previousRows.current, rows, scroll.peek());
    previousRows.current = rows;
    if (anchored === scroll.peek()) return;
    scroll.value = anchored;
    scroller.current?.scrollTo(0, anchored);
  }, [rows]);
  useSignalEffect(() => {
    const y = sought.value && offsetOf(scrolledRows.peek(), sought.value.track, sought.value.depth);
    const room = size.peek().height - headHeight.peek();
    if (y === undefined || (scroll.peek() <= y && y + SIGHT_PX <= scroll.peek() + room)) return;
    scroller.current?.scrollTo(0, y - room / 3);
  });

  const overflow = Math.max(headHeight.value + heightOf(rows) - size.value.height, 0);
  return (
    <section
      class="timeline"
      aria-label="Timeline"
      aria-busy={pictures.busy}
      ref={scroller}
      onScroll={(event) => {
        scroll.value = event.currentTarget.scrollTop;
      }}
    >
      <div class="stage">
        <Labels />
        <div class="canvas-box">
          <Canvas measured={size} draw={paintTimeline} {...gestures} />
          {rows.length === 0 && (
            <p class="empty">{live.value ? "Waiting for the first events…" : "This trace has no tracks or plots."}</p>
          )}
        </div>
      </div>
      <div style={{ height: `${overflow}px` }} />
    </section>
  );
}
