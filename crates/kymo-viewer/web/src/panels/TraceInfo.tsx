import type { AnomalyInfo, Status } from "../api/types";
import { counted, formatCount, formatExact, formatFileSize } from "../format";
import { type Fact, Facts } from "../shell/Facts";
import { goTo } from "../state/navigation";
import { status, traceSpan, tracks } from "../state/trace";

export const TRACE_PANEL = "trace";

/** How much is shown on each side of an anomaly when going to it. */
const AROUND_NS = 500_000n;

/** How the recording ended, or that it has not. */
export function endingOf({ state, ending }: Status): string {
  if (state === "live") return "Recording";
  const words = ending ?? (state === "cut" ? "the file ends before its recording did" : "complete");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function Anomaly({ anomaly }: { anomaly: AnomalyInfo }) {
  const time = anomaly.firstTime === null ? undefined : BigInt(anomaly.firstTime);
  return (
    <li>
      <div class="heading">
        <strong>{anomaly.kind}</strong>
        <span class="muted">{counted(anomaly.count, "time")}</span>
        {time !== undefined && (
          <button type="button" class="link" onClick={() => goTo({ start: time - AROUND_NS, end: time + AROUND_NS })}>
            {`first at ${formatExact(time)}${anomaly.firstTrack ? ` on ${anomaly.firstTrack}` : ""}`}
          </button>
        )}
      </div>
      {anomaly.detail}
    </li>
  );
}

export function TraceInfo() {
  const trace = status.value;
  if (!trace) return null;
  const facts: Fact[] = [
    ["File", trace.path],
    ["Size", formatFileSize(trace.fileBytes)],
    ["State", endingOf(trace)],
    ["Length", formatExact(traceSpan.value.end - traceSpan.value.start)],
    ["Zones", formatCount(trace.zones)],
    ["Tracks", formatCount(tracks.value.length)],
    ...trace.properties,
  ];
  return (
    <div class="columns">
      <div class="recording">
        <h2>Recording</h2>
        <Facts facts={facts} />
      </div>
      <div class="anomalies">
        <h2>Anomalies</h2>
        {trace.anomalies.length === 0 && <p class="muted">Nothing was dropped, repaired or guessed.</p>}
        <ul>
          {trace.anomalies.map((anomaly) => (
            <Anomaly key={anomaly.kind + anomaly.detail} anomaly={anomaly} />
          ))}
        </ul>
      </div>
    </div>
  );
}
