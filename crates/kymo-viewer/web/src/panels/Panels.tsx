import { computed, type ReadonlySignal, useSignal } from "@preact/signals";
import type { FunctionComponent } from "preact";
import { drag } from "../shell/drag";
import { Sql, SqlTools } from "../sql/Sql";
import { chosenPanel } from "../state/panel";
import { status } from "../state/trace";
import { Controls } from "./Controls";
import { Parameters } from "./Parameters";
import { Statistics, StatisticsTools } from "./Statistics";
import { TRACE_PANEL, TraceInfo } from "./TraceInfo";
import "./panels.css";

interface Panel {
  /** Names it in the URL. */
  id: string;
  title: string;
  Body: FunctionComponent;
  /** Goes beside the tabs while the panel is open. */
  Tools?: FunctionComponent;
  /** Whether this trace has no use for it. */
  hidden?: ReadonlySignal<boolean>;
}

const hasNoParameters = computed(() => !status.value?.parameters.list.length);

/** A new panel is one more line here. */
const PANELS: [Panel, ...Panel[]] = [
  { id: "statistics", title: "Statistics", Body: Statistics, Tools: StatisticsTools },
  { id: "sql", title: "SQL", Body: Sql, Tools: SqlTools },
  { id: "parameters", title: "Parameters", Body: Parameters, hidden: hasNoParameters },
  { id: TRACE_PANEL, title: "Trace", Body: TraceInfo },
  { id: "controls", title: "Controls", Body: Controls },
];

/** The tabs under the timeline. */
export function Panels() {
  const height = useSignal<number>();
  const offered = PANELS.filter(({ hidden }) => !hidden?.value);
  const open = offered.find(({ id }) => id === chosenPanel.value) ?? PANELS[0];
  const resize = (event: PointerEvent) =>
    drag(document.body, event, {
      move(to) {
        height.value = Math.max(innerHeight - to.y, 0);
      },
    });
  return (
    <section class="panels" style={{ height: height.value === undefined ? "" : `${height.value}px` }}>
      <div class="splitter" onPointerDown={resize} />
      <div class="bar">
        <div role="tablist">
          {offered.map(({ id, title }) => (
            <button
              key={id}
              type="button"
              role="tab"
              aria-selected={id === open.id}
              onClick={() => {
                chosenPanel.value = id;
              }}
            >
              {title}
            </button>
          ))}
        </div>
        {open.Tools && <open.Tools />}
      </div>
      <div class="panel" role="tabpanel" aria-label={open.title}>
        <open.Body />
      </div>
    </section>
  );
}
