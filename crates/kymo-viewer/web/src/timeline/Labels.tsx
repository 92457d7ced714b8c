// The rows' names, and the controls that arrange them.

import { signal, useComputed } from "@preact/signals";
import { formatExact } from "../format";
import { IconButton } from "../parts/Icon";
import { Filter } from "../parts/Toolbar";
import { drag } from "../shell/drag";
import { registerCommands } from "../state/commands";
import type { Arranged, Move } from "./arrange";
import { arranged, folds, hidden, move, pins, trackFilter } from "./arrangement";
import type { Placed } from "./layout";
import { AXIS_HEIGHT, axis, body, head } from "./scene";

/** A shorter row has its title and subtitle on one line. */
const TWO_LINES_PX = 44;
/** A shorter row has no room above its title. */
const PADDED_PX = 28;

/** Where the row that is being dragged would go. */
const drop = signal<Move & { y: number }>();

registerCommands({
  title: "Filter the tracks",
  key: "t",
  run: () => document.querySelector<HTMLElement>(".axis-base input")?.focus(),
});

function dragRow(row: Arranged, event: PointerEvent & { currentTarget: HTMLElement }): void {
  const gutter = event.currentTarget.parentElement;
  if (!gutter || event.button !== 0 || (event.target as Element).closest("button")) return;
  drag(gutter, event, {
    move({ y }) {
      const over = [...head.value, ...body.value].find((at) => at.y <= y && y < at.y + at.row.height);
      if (!over || over.row.isFixed || over.row.parent !== row.parent) return;
      const isAfter = y > over.y + over.row.height / 2 && !(over.row.children && over.row.fold === "open");
      const side = isAfter ? "after" : "before";
      drop.value = { key: row.key, side, target: over.row.key, y: over.y + (isAfter ? over.row.height : 0) };
    },
    click: () => row.fold && folds.toggle(row.key),
    end(isDropped) {
      if (isDropped && drop.value && drop.value.target !== row.key) move(drop.value);
      drop.value = undefined;
    },
  });
}

function moveByKey(row: Arranged, event: KeyboardEvent): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || !event.altKey) return;
  const { pinned, scrolled } = arranged.value;
  const siblings = [...pinned, ...scrolled].filter(({ parent }) => parent === row.parent);
  const target = siblings[siblings.findIndex(({ key }) => key === row.key) + step];
  if (target) move({ key: row.key, side: step < 0 ? "before" : "after", target: target.key });
  event.preventDefault();
}

function RowLabel({ placed: { row, y, band } }: { placed: Placed<Arranged> }) {
  // The label of a tall row stays in sight while the row scrolls past.
  const passed = Math.max(Math.min(band.top, row.height - TWO_LINES_PX), 0);
  const classes = [
    "row-label",
    row.height < TWO_LINES_PX && "short",
    row.height < PADDED_PX && "compact",
    row.children && "group",
    row.parent && !row.isPinned && "child",
    !row.isFixed && "movable",
  ];
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the buttons inside it
    <div
      class={classes.filter(Boolean).join(" ")}
      style={{ top: `${y + passed}px`, height: `${row.height - passed}px` }}
      onPointerDown={(event) => row.isFixed || dragRow(row, event)}
      onKeyDown={(event) => moveByKey(row, event)}
    >
      {row.fold && (
        <IconButton
          icon={row.fold === "open" ? "down" : "right"}
          label={`${row.fold === "open" ? "Collapse" : "Expand"} ${row.title}`}
          onClick={() => folds.toggle(row.key)}
        />
      )}
      <div class="names" title={[row.title, row.subtitle].filter(Boolean).join("\n")}>
        <span class="title">{row.title}</span>
        <span class="muted">{row.subtitle}</span>
      </div>
      {row.scale && (
        <div class="scale muted">
          <span>{row.scale[0]}</span>
          <span>{row.scale[1]}</span>
        </div>
      )}
      {!row.isFixed && (
        <div class="tools">
          <IconButton icon="hide" label={`Hide ${row.title}`} onClick={() => hidden.toggle(row.key)} />
          {!row.children && (
            <IconButton
              icon="pin"
              label={`Pin ${row.title}`}
              pressed={Boolean(row.isPinned)}
              onClick={() => pins.toggle(row.key)}
            />
          )}
        </div>
      )}
    </div>
  );
}

export function Labels() {
  const base = useComputed(() => (axis.value.base === 0n ? "" : `${formatExact(axis.value.base)} +`));
  return (
    <div class="gutter">
      <div class="axis-base muted" style={{ height: `${AXIS_HEIGHT}px` }}>
        <Filter label="Filter tracks" setting={trackFilter} />
        <span>{base}</span>
      </div>
      {[...body.value, ...head.value].map((placed) => (
        <RowLabel key={placed.row.key} placed={placed} />
      ))}
      {drop.value && <div class="drop" style={{ top: `${drop.value.y - 1}px` }} />}
    </div>
  );
}
