import { useComputed } from "@preact/signals";
import type { Status } from "../api/types";
import { toggleTheme } from "../canvas/theme";
import { counted, formatDuration, formatFileSize } from "../format";
import { IconButton } from "../parts/Icon";
import { Search } from "../search/Search";
import { fit } from "../state/focus";
import { following, toggleFollowing, view } from "../state/navigation";
import { openPanel } from "../state/panel";
import { endingOf, traceSpan } from "../state/trace";
import { durationOf } from "../time/span";
import { hidden } from "../timeline/arrangement";
import { showKeys } from "./Keys";

function showTracePanel(): void {
  openPanel("trace");
}

export function Header({ trace }: { trace: Status }) {
  const shown = useComputed(() => `${formatDuration(view.value.duration)} in view`);
  const live = trace.state === "live";
  const size = [
    formatDuration(durationOf(traceSpan.value)),
    counted(trace.zones, "zone"),
    formatFileSize(trace.fileBytes),
  ];
  return (
    <header>
      <img src="icon.svg" alt="kymo" width="16" height="16" />
      <h1 title={trace.path}>{trace.name}</h1>
      <span class="muted">{size.join(" · ")}</span>
      <button type="button" class={`chip ${live ? "live" : trace.endedBadly ? "bad" : ""}`} onClick={showTracePanel}>
        {endingOf(trace)}
      </button>
      {trace.anomalies.length > 0 && (
        <button type="button" class="chip warning" onClick={showTracePanel}>
          {counted(trace.anomalies.length, "anomaly", "anomalies")}
        </button>
      )}
      {hidden.keys.value.length > 0 && (
        <button type="button" class="chip" title="Show them again" onClick={() => hidden.set([])}>
          {counted(hidden.keys.value.length, "hidden track")}
        </button>
      )}
      <span class="spacer" />
      <Search />
      <span class="in-view muted">{shown}</span>
      {live && (
        <button type="button" class="action" aria-pressed={following.value} onClick={toggleFollowing}>
          Follow
        </button>
      )}
      <button
        type="button"
        class="action"
        title="Fit the selection, the picked item or the whole trace (F)"
        onClick={fit}
      >
        Fit
      </button>
      <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
      <IconButton icon="help" label="Keys (?)" onClick={showKeys} />
    </header>
  );
}
