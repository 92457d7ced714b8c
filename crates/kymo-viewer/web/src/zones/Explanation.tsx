// Why one frame or zone took as long as it did. Each cause leads to its place on the timeline.

import { useAnswer } from "../api/answer";
import { capitalised, formatDuration, formatExact } from "../format";
import { Answered } from "../parts/Empty";
import { Stack } from "../shell/Stack";
import type { Picked } from "../state/item";
import { reveal } from "../state/navigation";
import { parseSpan } from "../time/span";
import type { CauseInfo, Explained, ExplainRequest, ExplainSubject, ExplanationInfo, WordInfo } from "./types";

export const KINDS: Record<CauseInfo["kind"], string> = {
  slower: "Slower",
  more_calls: "More calls",
  lock: "Lock",
  preempted: "Preempted",
  blocked: "Blocked",
  gc: "Collector",
  gpu: "GPU",
  other: "Other",
};

function spelled(word: WordInfo): string {
  if ("duration" in word) return formatDuration(word.duration).replace(" ", "\u00a0");
  if ("time" in word) return formatExact(BigInt(word.time));
  return "name" in word ? word.name : word.text;
}

export function plainly(words: WordInfo[]): string {
  return words.map(spelled).join("");
}

export function Words({ words }: { words: WordInfo[] }) {
  const spell = (word: WordInfo, index: number) => (index === 0 ? capitalised(spelled(word)) : spelled(word));
  return <>{words.map((word, index) => ("name" in word ? <b>{word.name}</b> : spell(word, index)))}</>;
}

export function formatSigned(amount: number, format = formatDuration): string {
  const size = format(Math.abs(amount));
  return /[1-9]/.test(size) ? `${amount < 0 ? "−" : "+"}${size}` : size;
}

function Cause({ cause, track, greatest }: { cause: CauseInfo; track: number | null; greatest: number }) {
  const { place, path, stack, excessNs } = cause;
  const go = () => place && reveal(parseSpan(place), track ?? undefined, Math.max(path.length - 1, 0));
  return (
    <li class={cause.kind}>
      <button type="button" class="cause" disabled={!place} title={place ? "Show it on the timeline" : ""} onClick={go}>
        <span class="amount">
          {formatSigned(excessNs)}
          {place && excessNs > 0 && <span class="share" style={{ width: `${(100 * excessNs) / greatest}%` }} />}
        </span>
        <span>
          <span class="sentence">
            <Words words={cause.sentence} />
          </span>
          {path.length > 1 && <span class="path muted">{path.join(" › ")}</span>}
        </span>
      </button>
      {stack.length > 0 && (
        <details>
          <summary class="muted">Stack</summary>
          <Stack lines={stack} />
        </details>
      )}
    </li>
  );
}

function Causes({ causes, notes, track }: ExplanationInfo) {
  const greatest = Math.max(...causes.map((cause) => cause.excessNs));
  return (
    <>
      {causes.some((cause) => cause.place || cause.kind !== "other") ? (
        <ol class="causes">
          {causes.map((cause) => (
            <Cause cause={cause} track={track} greatest={greatest} />
          ))}
        </ol>
      ) : (
        <p class="muted">Nothing in it stands out against the usual ones.</p>
      )}
      {notes.map((note) => (
        <p class="muted">
          <Words words={note} />
        </p>
      ))}
    </>
  );
}

/** With `title`, it begins with that heading, or else with the explanation's own. */
export function Explanation({ subject, title }: { subject: ExplainSubject; title?: string }) {
  const answer = useAnswer<Explained, ExplainRequest>("zones/explain", { subject, span: null });
  const explanation = answer.value?.groups[0]?.[0];
  return (
    <div class="explanation" aria-busy={answer.busy}>
      {title && <h2>{explanation ? plainly(explanation.headline) : title}</h2>}
      <Answered answer={answer}>
        {({ refusal }) =>
          explanation ? <Causes {...explanation} /> : <p class="muted">{`${capitalised(refusal ?? "")}.`}</p>
        }
      </Answered>
    </div>
  );
}

export function FrameDetails({ item }: { item: Picked }) {
  return (
    <Explanation title={`Frame ${item.id}`} subject={{ kind: "frames", set: item.key, number: Number(item.id) }} />
  );
}
