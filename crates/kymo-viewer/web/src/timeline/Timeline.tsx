import { untracked, useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Canvas } from "../canvas/Canvas";
import { sought } from "../state/navigation";
import { live } from "../state/trace";
import { uncover } from "./arrangement";
import { ArrowLoader } from "./arrows";
import { gestures } from "./gestures";
import { trackHover } from "./hover";
import { listenToKeys, panByArrowKey } from "./keys";
import { Labels } from "./Labels";
import { anchoredScroll, heightOf } from "./layout";
import { paintTimeline } from "./paint";
import { allRows } from "./rows";
import { bandOnScreen, headHeight, pictures, scroll, scrolledRows, size } from "./scene";
import "./steps";
import "./timeline.css";

/** What is sought is scrolled to unless it has this much room under it. */
const SIGHT_PX = 24;

function whyEmpty(): string {
  if (allRows.value.length > 0) return "Every track is pinned, hidden or filtered out.";
  return live.value ? "Waiting for the first events…" : "This trace has no tracks or plots.";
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
    const lane = sought.value;
    if (!lane) return;
    untracked(() => uncover(lane));
    // By then the page has grown by the rows that were uncovered.
    requestAnimationFrame(() => {
      const [band, top, bottom] = [bandOnScreen(lane), headHeight.value, size.value.height];
      if (!band || band.isPinned || (top <= band.top && band.top + SIGHT_PX <= bottom)) return;
      scroller.current?.scrollBy(0, band.top - top - (bottom - top) / 3);
    });
  });

  const overflow = Math.max(headHeight.value + heightOf(rows) - size.value.height, 0);
  return (
    <section
      class="timeline"
      aria-label="Timeline"
      aria-busy={pictures.busy}
      ref={scroller}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll and pan it
      tabIndex={0}
      onKeyDown={panByArrowKey}
      onScroll={(event) => {
        scroll.value = event.currentTarget.scrollTop;
      }}
    >
      <div class="stage">
        <Labels />
        <div class="canvas-box">
          <Canvas measured={size} draw={paintTimeline} {...gestures} />
          {rows.length === 0 && <p class="empty">{whyEmpty()}</p>}
        </div>
      </div>
      <div style={{ height: `${overflow}px` }} />
      <ArrowLoader />
    </section>
  );
}
