import { computed } from "@preact/signals";
import { budgetNs, frameSet } from "../../state/frames";
import { status, tracks } from "../../state/trace";
import type { Row } from "../row";
import { frameRow } from "./frames";
import { plotRow } from "./plot";
import { counterRow } from "./samples";
import { cpuRow } from "./stays";
import { trackRow } from "./track";

const trackRows = computed(() => tracks.value.map(trackRow));

/** The rows that stay under the time axis. */
export const pinnedRows = computed<Row[]>(() => (frameSet.value ? [frameRow(frameSet.value, budgetNs.value)] : []));

/** The rows that scroll. */
export const scrolledRows = computed<Row[]>(() => {
  const { plots = [], counters = [], cpus = [] } = status.value ?? {};
  return [...trackRows.value, ...plots.map(plotRow), ...counters.map(counterRow), ...cpus.map(cpuRow)];
});
