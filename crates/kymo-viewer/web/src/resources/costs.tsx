// The columns of costs that files, lines and instructions share.

import { type Column, countColumn, durationColumn } from "../parts/columns";
import { formatShare, greatest } from "./cells";
import type { CodeCost } from "./types";

export interface Costed {
  cost?: CodeCost;
}

/** Tints a column's cells by their values. */
function heated(column: Column<Costed>, rows: readonly Costed[]): Column<Costed> {
  const most = greatest(rows, (row) => Number(column.value(row)));
  const cell = (row: Costed) =>
    column.value(row) !== null && (
      <span class="heat" style={{ "--heat": Number(column.value(row)) / most }}>
        {column.cell?.(row)}
      </span>
    );
  return { ...column, cell };
}

function samplesColumn(part: "ownSamples" | "samples", title: string, hint: string, samples: number): Column<Costed> {
  const cell = (row: Costed) => formatShare((row.cost?.[part] ?? 0) / samples);
  return countColumn(part, title, (row) => row.cost?.[part] || null, { cell, hint, width: 58, unit: "samples" });
}

/** The columns that some row has a value for. `samples` is how many the range has in all. */
export function costColumns(rows: readonly Costed[], samples: number, only?: string[]): Column<Costed>[] {
  const hasZones = (row: Costed) => Boolean(row.cost?.zones);
  const zoneTime = (part: "zoneNs" | "selfNs") => (row: Costed) => (hasZones(row) ? (row.cost?.[part] ?? 0) : null);
  const columns = [
    samplesColumn("ownSamples", "Own", "Share of the samples that fell here", samples),
    samplesColumn("samples", "Total", "Share of the samples that fell here, or in what is called from here", samples),
    durationColumn("zoneNs", "Zones", zoneTime("zoneNs"), { width: 68, hint: "Time in the zones declared here" }),
    durationColumn("selfNs", "Self", zoneTime("selfNs"), { width: 68, hint: "Their time outside child zones" }),
  ];
  const isWanted = ({ id, value }: Column<Costed>) =>
    only?.includes(id) !== false && rows.some((row) => value(row) !== null);
  return columns.filter(isWanted).map((column) => heated(column, rows));
}
