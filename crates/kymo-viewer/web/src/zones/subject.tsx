// The zone that the panels about one zone share, and the ways to choose it.

import { batch } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { formatBriefLocation } from "../format";
import { Choice, Filter } from "../parts/Toolbar";
import { choiceOption, numberOption, textOption } from "../state/options";
import { openPanel } from "../state/panel";
import { status } from "../state/trace";
import { source } from "./sources";
import type { LabelInfo, SiteStats, StatsPage, StatsRequest } from "./types";

const MOST_CHOICES = 200;

export const chosenSite = numberOption("zone", undefined);
/** The label whose callers are shown, if it is not the chosen site's. */
export const chosenKey = numberOption("callers.key", undefined);
export const hitchesOf = choiceOption("hitches.of", ["frames", "zone"]);
const typed = textOption("zone.filter");

/** Opens Find zone on a site. */
export function findZone(site: number, name: string): void {
  batch(() => {
    [chosenSite.value, chosenKey.value, typed.value] = [site, undefined, name];
    openPanel("find");
  });
}

export function showCallers({ key, site }: Pick<Partial<LabelInfo>, "key" | "site">, from = source.value): void {
  batch(() => {
    [chosenKey.value, chosenSite.value, source.value] = [key, site ?? chosenSite.value, from];
    openPanel("callers");
  });
}

/** The sites that match what was typed, the greatest total first, and the one among them that counts. */
export function useSites(isWanted = true) {
  const ask = (gpu: boolean): StatsRequest | undefined =>
    isWanted && (!gpu || status.value?.counts.gpuZones)
      ? {
          span: null,
          filter: typed.value,
          thread: "",
          gpu,
          sort: "total",
          descending: true,
          offset: 0,
          limit: MOST_CHOICES,
        }
      : undefined;
  const [answer, onGpu] = [
    useAnswer<StatsPage>("zones/stats", ask(false)),
    useAnswer<StatsPage>("zones/stats", ask(true)),
  ];
  const sites = [...(answer.value?.rows ?? []), ...(onGpu.value?.rows ?? [])];
  const site =
    sites.find(({ site }) => site === chosenSite.value) ?? sites.find(({ name }) => name === typed.value) ?? sites[0];
  const why = typed.value ? "No zone matches the filter." : "This trace has no finished zones.";
  return { sites, site: site?.site, whyNone: answer.error ?? (answer.busy || onGpu.busy ? "" : why) };
}

export function SitePicker({ sites, site }: { sites: SiteStats[]; site: number | undefined }) {
  const hasTwin = (one: SiteStats) => sites.some((other) => other !== one && other.name === one.name);
  const title = (it: SiteStats) => (hasTwin(it) && it.file ? `${it.name} (${formatBriefLocation(it)})` : it.name);
  const setting = {
    get value() {
      return site;
    },
    set value(next) {
      [chosenSite.value, chosenKey.value] = [next, undefined];
    },
  };
  return (
    <>
      <Filter label="Filter zones" setting={typed} />
      {sites.length > 0 && <Choice label="Zone" setting={setting} choices={sites.map((it) => [it.site, title(it)])} />}
    </>
  );
}
