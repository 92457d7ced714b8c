// The picked zone: its times, how it ranks, why it was slow, and what is around it and inside it.

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { useAnswer } from "../api/answer";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { MessageInfo } from "../api/types";
import { counted, formatCount, formatDuration, formatExact, formatValue } from "../format";
import { Location, Meter, Named } from "../parts/Cells";
import { Progress } from "../parts/Toolbar";
import { Facts, factsOf } from "../shell/Facts";
import { Stack } from "../shell/Stack";
import type { Tip } from "../shell/Tooltip";
import { show, showNearby } from "../state/focus";
import type { Picked } from "../state/item";
import { status } from "../state/trace";
import { durationOf, parseSpan, printSpan } from "../time/span";
import { describe } from "../timeline/rows/items";
import { Explanation, formatSigned } from "./Explanation";
import { findZone, showCallers } from "./subject";
import type { DetailsRequest, Relative, ZoneReport } from "./types";

const MOST_MESSAGES = 50;
/** `kymo explain` calls none of fewer typical. */
const LEAST_ALIKE = 5;

const enqueue = latestOnly();
const lengthOf = (zone: Relative) => durationOf(parseSpan(zone.span));

export function pickedZone({ id, track, depth, span }: Pick<Relative, "id" | "track" | "depth" | "span">): Picked {
  return { kind: "zone", id, key: track, row: depth, span: parseSpan(span) };
}

function rankOf({ alike, longer, medianNs, isComplete }: ZoneReport): string {
  if (!isComplete) return "None: one of its ends was not seen";
  if (alike === 0) return "Not counted yet";
  if (alike === 1) return "The only one";
  const median = `median ${formatDuration(medianNs)}`;
  if (longer === 0) return `The slowest of ${formatCount(alike)}, ${median}`;
  const percent = (100 * (alike - 1 - Math.min(longer, alike - 1))) / (alike - 1);
  const shown = percent > 99 ? Math.floor(10 * percent) / 10 : Math.floor(percent);
  return `Slower than about ${shown}% of ${formatCount(alike)}, ${median}`;
}

function Section({ title, children }: { title: string; children: ComponentChildren[] }) {
  if (children.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Row({ zone, note, children }: { zone: Relative; note?: string; children: ComponentChildren }) {
  return (
    <button type="button" class="relative" title={zone.name} onClick={() => show(pickedZone(zone))}>
      <span class="name">
        <Named {...zone} />
        {note && <span class="muted">{` ${note}`}</span>}
      </span>
      <span class="amount">{children}</span>
    </button>
  );
}

function Family({ report: { zone, parents, children, childSites, links } }: { report: ZoneReport }) {
  const more = childSites > children.length ? `, the greatest of ${counted(childSites, "site")}` : "";
  return (
    <>
      <Section title={`Children${more}`}>
        {children.map(({ longest, count, totalNs }) => (
          <Row zone={longest} note={count > 1 ? `× ${formatCount(count)}` : ""}>
            <Meter share={totalNs / Math.max(lengthOf(zone), 1)} text={formatDuration(totalNs)} />
          </Row>
        ))}
      </Section>
      <Section title="Parents">
        {parents.map((parent) => (
          <Row zone={parent}>{formatDuration(lengthOf(parent))}</Row>
        ))}
      </Section>
      {[true, false].map((incoming) => (
        <Section title={incoming ? "Flows from" : "Flows to"}>
          {links
            .filter(({ isIncoming }) => isIncoming === incoming)
            .map(({ other, delayNs }) => (
              <Row zone={other} note={`on ${other.thread}`}>
                {formatSigned(incoming ? -delayNs : delayNs)}
              </Row>
            ))}
        </Section>
      ))}
    </>
  );
}

function Messages({ item, messages }: { item: Picked; messages: MessageInfo[] }) {
  const go = (time: bigint) => showNearby({ kind: "message", key: item.key, row: 0, span: { start: time, end: time } });
  return (
    <Section title={messages.length < MOST_MESSAGES ? "Messages" : `The first ${MOST_MESSAGES} messages`}>
      {messages.map(({ time, text }) => (
        <button type="button" class="relative" title={text} onClick={() => go(BigInt(time))}>
          <span class="name">{text}</span>
          <span class="amount muted">{formatSigned(Number(BigInt(time) - item.span.start))}</span>
        </button>
      ))}
    </Section>
  );
}

function moreFacts(report: ZoneReport) {
  const { zone, onCpuNs, allocations, allocatedBytes, largestAllocation } = report;
  const bytes = (size: number) => formatValue(size, "bytes");
  const largest = allocations > 1 ? `, the largest ${bytes(largestAllocation)}` : "";
  const share = onCpuNs === null ? 0 : Math.round((100 * onCpuNs) / Math.max(lengthOf(zone), 1));
  return factsOf({
    "On a core": onCpuNs === null ? null : `${formatExact(BigInt(onCpuNs))} (${share}%)`,
    Rank: rankOf(report),
    Allocated: allocations > 0 ? `${bytes(allocatedBytes)} in ${counted(allocations, "block")}${largest}` : null,
    Thread: zone.thread,
  });
}

export function ZoneDetails({ item }: { item: Picked }) {
  const span = printSpan(item.span);
  const answer = useAnswer<ZoneReport, DetailsRequest>("zones/details", { track: item.key, depth: item.row, span });
  const [told, askedWhy] = [useSignal<{ tip: Tip; messages: MessageInfo[] }>(), useSignal<string>()];
  useEffect(() => {
    const request = { track: item.key, span, limit: MOST_MESSAGES };
    enqueue(async () => {
      const [tip, messages] = await Promise.all([
        describe(item),
        status.peek()?.counts.messages ? api.messages(request) : [],
      ]);
      told.value = { tip, messages };
    });
  }, [item]);
  if (!told.value) return null;
  const [{ tip, messages }, report] = [told.value, answer.value];
  const isExplained = report?.isComplete && report.alike >= LEAST_ALIKE && report.isHitch;
  const canExplain = report?.isComplete && !isExplained && askedWhy.value !== report.zone.id;
  const askWhy = () => {
    askedWhy.value = report?.zone.id;
  };
  return (
    <div class="tip zone-details" aria-busy={answer.busy}>
      <h2>{tip.title}</h2>
      {tip.subtitles?.slice(0, -1).map((line) => line && <div class="muted">{line}</div>)}
      {report && (
        <div class="links">
          {report.site.file && <Location place={report.site} />}
          <button type="button" class="link" onClick={() => findZone(report.site.id, report.site.name)}>
            Find zone
          </button>
          <button
            type="button"
            class="link"
            onClick={() => showCallers({ site: report.site.id }, report.isGpu ? "gpu" : "zones")}
          >
            Callers
          </button>
          {canExplain && (
            <button type="button" class="link" onClick={askWhy}>
              Why was this slow?
            </button>
          )}
        </div>
      )}
      <Facts facts={[...tip.facts.slice(0, 2), ...(report ? moreFacts(report) : []), ...tip.facts.slice(2)]} />
      {tip.text && <p class="text">{tip.text}</p>}
      {answer.error && <p class="muted">{answer.error}</p>}
      <Progress answer={answer} />
      {report?.isComplete && !canExplain && (
        <section aria-label="Why it was slow">
          <h3>Why it was slow</h3>
          <Explanation subject={{ kind: "zone", id: report.zone.id }} />
        </section>
      )}
      {report && <Family report={report} />}
      <Messages item={item} messages={messages} />
      <Section title="Stack">{tip.stack?.[0] ? [<Stack lines={tip.stack} />] : []}</Section>
    </div>
  );
}
