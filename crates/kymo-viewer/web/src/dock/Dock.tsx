// The tabs under the timeline, and the details of the picked item beside them.

import { useSignal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Status } from "../api/types";
import { FRAMES } from "../frames/Frames";
import { NOTES } from "../notes/Notes";
import { Empty } from "../parts/Empty";
import { IconButton } from "../parts/Icon";
import * as resources from "../resources/panels";
import { drag } from "../shell/drag";
import { Sql } from "../sql/Sql";
import { registerCommands } from "../state/commands";
import { picked } from "../state/focus";
import { chosenPanel, dockSize, openPanel } from "../state/panel";
import * as zones from "../zones/panels";
import { ItemDetails } from "./ItemDetails";
import type { Details, Panel } from "./panel";
import "./dock.css";

const SQL: Panel = { id: "sql", title: "SQL", Body: Sql };
const PANELS = [...zones.PANELS, FRAMES, ...resources.PANELS, NOTES, SQL];
const DETAILS: Details = { ...zones.DETAILS, ...resources.DETAILS };

function toggle(size: "closed" | "full"): void {
  dockSize.value = dockSize.value === size ? "open" : size;
}

registerCommands(
  ...PANELS.map(({ id, title }) => ({ title: `Panel: ${title}`, run: () => openPanel(id) })),
  { title: "Hide or show the panels", key: "q", run: () => toggle("closed") },
  { title: "Enlarge or restore the panels", key: "Q", run: () => toggle("full") },
);

function moveAmongTabs(event: KeyboardEvent): void {
  const tab = event.target as HTMLElement;
  const next = { ArrowLeft: tab.previousElementSibling, ArrowRight: tab.nextElementSibling }[event.key];
  if (!(next instanceof HTMLElement)) return;
  next.focus();
  next.click();
}

function Tabs({ trace, open }: { trace: Status; open: Panel }) {
  const tucked = PANELS.filter((panel) => panel !== open && panel.missing?.(trace));
  return (
    <div class="bar">
      <div role="tablist" onKeyDown={moveAmongTabs}>
        {PANELS.filter((panel) => !tucked.includes(panel)).map(({ id, title }) => (
          <button
            key={id}
            type="button"
            role="tab"
            aria-selected={id === open.id}
            tabIndex={id === open.id ? 0 : -1}
            onClick={() => openPanel(id)}
          >
            {title}
          </button>
        ))}
      </div>
      {tucked.length > 0 && (
        <select aria-label="More panels" value="" onChange={(event) => openPanel(event.currentTarget.value)}>
          <option value="" hidden>
            More
          </option>
          {tucked.map(({ id, title }) => (
            <option key={id} value={id}>{`${title} (empty)`}</option>
          ))}
        </select>
      )}
      <span class="spacer" />
      <IconButton
        icon="enlarge"
        label="Enlarge the panels (Shift Q)"
        pressed={dockSize.value === "full"}
        onClick={() => toggle("full")}
      />
      <IconButton
        icon={dockSize.value === "closed" ? "up" : "down"}
        label="Hide or show the panels (Q)"
        onClick={() => toggle("closed")}
      />
    </div>
  );
}

function DetailsPane() {
  const [width, setWidth] = useState<number>();
  const item = picked.value;
  if (!item) return null;
  const Body = DETAILS[item.kind] ?? ItemDetails;
  const resize = (event: PointerEvent) => drag(document.body, event, { move: (to) => setWidth(innerWidth - to.x) });
  const close = () => {
    picked.value = undefined;
  };
  return (
    <aside class="details" aria-label="Details" style={{ width: width === undefined ? "" : `${width}px` }}>
      <div class="splitter" onPointerDown={resize} />
      <IconButton icon="close" label="Close the details (Esc)" onClick={close} />
      <div class="content">
        <Body key={item.kind} item={item} />
      </div>
    </aside>
  );
}

export function Dock({ trace }: { trace: Status }) {
  const height = useSignal<number>();
  const open =
    PANELS.find(({ id }) => id === chosenPanel.value) ?? PANELS.find((panel) => !panel.missing?.(trace)) ?? SQL;
  const missing = open.missing?.(trace);
  const resize = (event: PointerEvent) =>
    drag(document.body, event, {
      move(to) {
        height.value = Math.max(innerHeight - to.y, 0);
        dockSize.value = "open";
      },
    });
  const chosenHeight = dockSize.value === "open" && height.value !== undefined ? `${height.value}px` : "";
  return (
    <section class={`dock ${dockSize.value}`} style={{ height: chosenHeight }}>
      <div class="splitter" onPointerDown={resize} />
      <Tabs trace={trace} open={open} />
      {dockSize.value !== "closed" && (
        <div class="panes">
          <div class="panel" role="tabpanel" aria-label={open.title}>
            {missing ? <Empty>{missing}</Empty> : <open.Body />}
          </div>
          <DetailsPane />
        </div>
      )}
    </section>
  );
}
