import { useAnswer } from "../api/answer";
import type { AnomalyInfo, CrashInfo, Topology, TrackInfo } from "../api/types";
import { counted, formatCount, formatExact, formatFileSize } from "../format";
import { type Fact, Facts, factsOf } from "../shell/Facts";
import { Stack } from "../shell/Stack";
import { reveal } from "../state/navigation";
import { endingOf, status, timeOfCrash, traceSpan, tracks } from "../state/trace";
import type { EmbeddedCode } from "./types";

function Anomaly({ anomaly }: { anomaly: AnomalyInfo }) {
  const time = anomaly.firstTime === null ? undefined : BigInt(anomaly.firstTime);
  return (
    <li>
      <div class="heading">
        <strong>{anomaly.kind}</strong>
        <span class="muted">{counted(anomaly.count, "time")}</span>
        {time !== undefined && (
          <button type="button" class="link" onClick={() => reveal({ start: time, end: time })}>
            {`first at ${formatExact(time)}${anomaly.firstTrack ? ` on ${anomaly.firstTrack}` : ""}`}
          </button>
        )}
      </div>
      {anomaly.detail}
    </li>
  );
}

function Crash({ crash, track }: { crash: CrashInfo; track: TrackInfo }) {
  const time = timeOfCrash(crash);
  return (
    <div class="crash">
      <div class="heading">
        <h2>Crash</h2>
        <button type="button" class="link" onClick={() => reveal({ start: time, end: time }, track.id)}>
          {`at ${time === BigInt(crash.time) ? formatExact(time) : "the end"} on ${track.name}`}
        </button>
      </div>
      <div class="error">
        <p>{crash.reason.trim()}</p>
        <Stack lines={crash.stack} />
      </div>
    </div>
  );
}

function describeTopology({ packages, dies, cores, cpus }: Topology): string | undefined {
  if (cpus === 0) return;
  const chips = [counted(packages, "package"), ...(dies > packages ? [counted(dies, "die")] : [])];
  return [...chips, counted(cores, "core"), counted(cpus, "logical CPU")].join(", ");
}

function describeEmbedded({ sourceFiles, functions, bytes }: EmbeddedCode): string | undefined {
  const parts = [
    sourceFiles > 0 && counted(sourceFiles, "source file"),
    functions > 0 && `machine code of ${counted(functions, "function")}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(", ")} (${formatFileSize(bytes)})` : undefined;
}

export function TraceInfo() {
  const code = useAnswer<EmbeddedCode>("resources/embedded", null).value;
  const trace = status.value;
  if (!trace) return null;
  const facts: Fact[] = [
    ["File", trace.path],
    ["Size", formatFileSize(trace.fileBytes)],
    ["State", endingOf(trace)],
    ["Length", formatExact(traceSpan.value.end - traceSpan.value.start)],
    ["Zones", formatCount(trace.zones)],
    ["Tracks", formatCount(tracks.value.length)],
    ...factsOf({ Topology: describeTopology(trace.topology), Embedded: code && describeEmbedded(code) }),
    ...trace.properties,
  ];
  return (
    <div class="columns">
      <div class="recording">
        <h2>Recording</h2>
        <Facts facts={facts} />
      </div>
      {tracks.value.flatMap((track) => track.crashes.map((crash) => <Crash crash={crash} track={track} />))}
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
