// A file with its cost by line, beside the list of files or else the machine code of the chosen line.

import { batch, signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { useAnswer } from "../api/answer";
import { counted, formatBriefLocation } from "../format";
import { type Column, countColumn } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { describeRange, Filter, Toggle, Toolbar } from "../parts/Toolbar";
import { range, type SourcePlace, sourcePlace } from "../state/focus";
import { flagOption, numberOption, textOption } from "../state/options";
import { Pane, textColumn } from "./cells";
import { type Costed, costColumns } from "./costs";
import { Disassembly } from "./Disassembly";
import { useRowInSight } from "./scroll";
import type { SourceFile, SourceFiles, SourceReply, SourceRequest } from "./types";

const chosenFile = textOption("source.file");
const chosenLine = numberOption("source.line", undefined);
const showsCode = flagOption("source.disassembly");
const filter = textOption("source.filter");
/** The instruction that the line was reached by. */
const address = signal<string>();

function goTo(place: Partial<SourcePlace> & { file: string }): void {
  batch(() => {
    [chosenFile.value, chosenLine.value, address.value] = [place.file, place.line || undefined, place.address];
  });
}

sourcePlace.subscribe((place) => place && goTo(place));

interface Line extends Costed {
  number: number;
  text: string;
}

/** Every line if there is text, and otherwise those that have a cost. */
function linesOf({ text, costs }: SourceReply): Line[] {
  const byLine = new Map(costs);
  if (text === null)
    return costs.filter(([number]) => number > 0).map(([number, cost]) => ({ number, cost, text: "" }));
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((text, index) => ({ number: index + 1, text, cost: byLine.get(index + 1) }));
}

function costliest({ costs }: SourceReply): number | undefined {
  const ranked = costs.filter(([line]) => line > 0);
  ranked.sort(([, a], [, b]) => b.ownSamples - a.ownSamples || b.selfNs - a.selfNs || b.samples - a.samples);
  return ranked[0]?.[0];
}

const TEXT_COLUMNS: Column<Line>[] = [
  countColumn("line", "Line", (line) => line.number, {
    width: 50,
    cell: (line) => <span class="muted">{line.number}</span>,
  }),
  {
    ...textColumn<Line>("Source", (line) => line.text),
    cell: ({ text }) => <code class={/^\s*(\/\/|\/\*|\* |\*\/)/.test(text) ? "muted" : ""}>{text}</code>,
  },
];

function Listing({ source, line }: { source: SourceReply; line?: number }) {
  const lines = useMemo(() => linesOf(source), [source]);
  const columns = useMemo(() => [...costColumns(lines, source.samples), ...TEXT_COLUMNS], [lines]);
  // The costliest line may change as a recording grows, and the reader should not be moved by that.
  const cause = `${source.file} ${chosenLine.value}`;
  const box = useRowInSight(
    lines.findIndex(({ number }) => number === line),
    cause,
  );
  if (lines.length === 0) return <Empty>{source.missing}</Empty>;
  return (
    <div class="pane code-pane" ref={box}>
      {source.missing && <p class="caveat">{source.missing}</p>}
      {source.isNewer && (
        <p class="caveat">This file was written after the recording began, so its lines may have moved.</p>
      )}
      <Table<Line>
        label="Source"
        columns={columns}
        rows={lines}
        empty=""
        isCurrent={({ number }) => number === line}
        onSelect={({ number }) => goTo({ file: source.file, line: number })}
      />
    </div>
  );
}

function Files({ files, samples, current }: SourceFiles & { current?: string }) {
  const name: Column<SourceFile> = {
    ...textColumn<SourceFile>("File", ({ file }) => file, 150),
    cell: ({ file, isAtHand }) => <span class={isAtHand ? "" : "muted"}>{formatBriefLocation({ file, line: 0 })}</span>,
  };
  return (
    <Table<SourceFile>
      label="Files"
      columns={[name, ...costColumns(files, samples, samples > 0 ? ["ownSamples", "samples"] : ["selfNs"])]}
      rows={files.filter(({ file }) => file.toLowerCase().includes(filter.value.toLowerCase()))}
      empty={filter.value ? "No file matches the filter." : "No file has a cost in the range."}
      isCurrent={({ file }) => file === current}
      onSelect={({ file }) => goTo({ file })}
    />
  );
}

export function Source() {
  const listed = useAnswer<SourceFiles>("resources/files", range.value);
  const { files = [], samples = 0 } = listed.value ?? {};
  const file = chosenFile.value || (files.find(({ isAtHand }) => isAtHand) ?? files[0])?.file;
  const request: SourceRequest | undefined = file === undefined ? undefined : { span: range.value, file };
  const answer = useAnswer<SourceReply>("resources/source", request);
  const source = answer.value?.file === file ? answer.value : undefined;
  const line = chosenLine.value ?? (source && costliest(source));
  if (listed.value && file === undefined) {
    return <Empty>{`No zone or sample in the ${range.value ? "selection" : "trace"} names a source file.`}</Empty>;
  }
  return (
    <>
      <Toolbar
        answer={listed.busy ? listed : answer}
        summary={[describeRange(), samples && counted(samples, "sample")]}
      >
        <Toggle label="Disassembly" setting={showsCode} />
        {!showsCode.value && <Filter label="Filter files" setting={filter} />}
        <span class="finding" title={file}>
          {source?.path ?? file}
          {source?.path === null && source.text !== null && <span class="muted"> · embedded in the trace</span>}
        </span>
      </Toolbar>
      <div class="split panes-of">
        {!showsCode.value && (
          <Pane width={340}>
            <Answered answer={listed}>{(reply) => <Files {...reply} current={source?.spelling ?? file} />}</Answered>
          </Pane>
        )}
        <Answered answer={{ ...answer, value: source }}>{(source) => <Listing source={source} line={line} />}</Answered>
        {showsCode.value && source && (
          <Disassembly file={source.spelling} line={line ?? 0} address={address.value} onSelect={goTo} />
        )}
      </div>
    </>
  );
}
