// The recording as it comes in, and the settings of the running program.

import { useEffect, useState } from "preact/hooks";
import type { Status } from "../api/types";
import { formatCount, formatFileSize } from "../format";
import { following, toggleFollowing } from "../state/navigation";
import { endingOf, live, status } from "../state/trace";
import { Sparkline } from "./cells";
import { Parameters } from "./Parameters";

const READING_MS = 1000;
const MOST_READINGS = 60;

interface Reading {
  atMs: number;
  trace: Status;
}

const RATES: [title: string, total: (trace: Status) => number, format: (rate: number) => string][] = [
  ["Zones", ({ zones }) => zones, formatCount],
  ["Frames", ({ frameSets }) => frameSets[0]?.frames ?? 0, formatCount],
  ["Messages", ({ counts }) => counts.messages, formatCount],
  ["Events", ({ counts }) => counts.events, formatCount],
  ["Allocations", ({ counts }) => counts.allocations, formatCount],
  ["To the file", ({ fileBytes }) => fileBytes, formatFileSize],
];

/** The state of the trace at each of the last seconds for which the panel was open. */
function useReadings(): Reading[] {
  const [readings, setReadings] = useState<Reading[]>([]);
  useEffect(() => {
    const read = () => {
      const trace = status.value;
      if (trace) setReadings((old) => [...old.slice(-MOST_READINGS), { atMs: performance.now(), trace }]);
    };
    read();
    const timer = setInterval(read, READING_MS);
    return () => clearInterval(timer);
  }, []);
  return readings;
}

function Rates({ trace }: { trace: Status }) {
  const readings = useReadings();
  return (
    <dl class="readings rates">
      {RATES.filter(([, total]) => total(trace) > 0).map(([title, total, format]) => {
        const rates = readings.slice(1).map((now, index) => {
          const before = readings[index] ?? now;
          return Math.max((1000 * (total(now.trace) - total(before.trace))) / (now.atMs - before.atMs), 0);
        });
        const latest = rates.at(-1);
        return [
          <dt>{title}</dt>,
          <dd>{latest === undefined ? "…" : `${format(Math.round(latest))}/s`}</dd>,
          <dd>
            <Sparkline points={rates.map((rate, index) => [index / rates.length, rate])} />
          </dd>,
        ];
      })}
    </dl>
  );
}

export function Live() {
  const trace = status.value;
  if (!trace) return null;
  return (
    <div class="sections live-sections">
      <section class="connection" aria-label="Connection">
        <h2>Connection</h2>
        <p class="state">
          <span class={`chip ${live.value ? "live" : trace.endedBadly ? "bad" : ""}`}>{endingOf(trace)}</span>
          {live.value && (
            <button type="button" class="action" title="The recording goes on meanwhile" onClick={toggleFollowing}>
              {following.value ? "Pause the view" : "Follow again"}
            </button>
          )}
        </p>
        {live.value && <Rates trace={trace} />}
      </section>
      <Parameters />
    </div>
  );
}
