import { computed } from "@preact/signals";
import { notes } from "../../notes/notes";
import { noteRow } from "../../notes/row";
import { budgetNs, frameSet } from "../../state/frames";
import { status, tracks } from "../../state/trace";
import type { Row } from "../row";
import { frameRow } from "./frames";
import { cpusRow, groupRow } from "./groups";
import { plotRow } from "./plot";
import { counterRow } from "./samples";
import { trackRow } from "./track";

/** A trace of several processes has a group for each. Those with no zones, samples or events start folded. */
const trackRows = computed<Row[]>(() => {
  const processes = Map.groupBy(tracks.value, ({ pid }) => pid);
  if (processes.size < 2) return tracks.value.map(trackRow);
  return [...processes].map(([pid, own]) => {
    const name = own[0]?.process;
    const rows = own.map((track) => trackRow(name ? { ...track, detail: `${track.detail} · ${name}` } : track));
    const group = groupRow(`g${pid}`, name ?? (pid ? `process ${pid}` : "No process"), name ? String(pid) : "", rows);
    return {
      ...group,
      startsFolded: own.every((track) => track.zoneLanes.length === 0 && !track.hasSamples && !track.hasEvents),
    };
  });
});

/** The rows that always stay under the time axis. */
export const fixedRows = computed<Row[]>(() => [
  ...(frameSet.value ? [frameRow(frameSet.value, budgetNs.value)] : []),
  ...(notes.value.list.length > 0 ? [noteRow(notes.value.list)] : []),
]);

/** The rows that the user can arrange, in their first order. */
export const allRows = computed<Row[]>(() => {
  const { plots = [], counters = [], cpus = [] } = status.value ?? {};
  const series = [...plots.map(plotRow), ...counters.map(counterRow)];
  const isGrouped = series.length > 0 && trackRows.value[0]?.children;
  return [
    ...(cpus.length > 0 ? [cpusRow(cpus)] : []),
    ...trackRows.value,
    ...(isGrouped ? [groupRow("plots", "Plots", "", series)] : series),
  ];
});
