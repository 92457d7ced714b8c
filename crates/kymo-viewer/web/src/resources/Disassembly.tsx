// The function around a line, with its cost by instruction.

import { useMemo } from "preact/hooks";
import { useAnswer } from "../api/answer";
import { formatBriefLocation } from "../format";
import { type Column, countColumn } from "../parts/columns";
import { Answered, Empty } from "../parts/Empty";
import { Table } from "../parts/Table";
import { range, type SourcePlace } from "../state/focus";
import { formatAddress, textColumn } from "./cells";
import { costColumns } from "./costs";
import { useRowInSight } from "./scroll";
import type { DisassemblyRequest, InstructionRow, Disassembly as Reply } from "./types";

interface Props extends SourcePlace {
  onSelect(place: SourcePlace): void;
}

function formatOffset(offset: number): string {
  return `+${offset.toString(16)}`;
}

/** The mnemonic, and the operands with a name in place of an address. */
function partsOf({ text, jump, callee }: InstructionRow): [string, string] {
  const [, mnemonic = text, operands = ""] = /^(\S+) (.*)$/.exec(text) ?? [];
  return [mnemonic, callee ?? (jump === null ? operands : formatOffset(jump))];
}

/** The instruction's line in `file`, or else in whichever file it was last inlined into. */
function placeOf({ lines, address }: InstructionRow, file: string): SourcePlace | undefined {
  const found = lines.find(([own]) => own === file) ?? lines.at(-1);
  return found?.[0] ? { file: found[0], line: found[1], address } : undefined;
}

function Instructions({ reply, file, line, address, onSelect }: Props & { reply: Reply }) {
  const { instructions, samples, sought } = reply;
  const box = useRowInSight(sought, instructions[sought]?.address);
  const costs = useMemo(() => costColumns(instructions, samples), [reply]);
  const where = (row: InstructionRow) => {
    const place = placeOf(row, file);
    return place ? (place.file === file ? String(place.line) : formatBriefLocation(place)) : null;
  };
  const columns: Column<InstructionRow>[] = [
    ...costs,
    countColumn("offset", "Offset", (row) => row.offset, {
      width: 56,
      cell: (row) => (
        <code class="muted" title={formatAddress(row.address)}>
          {formatOffset(row.offset)}
        </code>
      ),
    }),
    {
      ...textColumn<InstructionRow>("Instruction", (row) => partsOf(row).join(" ")),
      cell(row) {
        const [mnemonic, operands] = partsOf(row);
        return (
          <code>
            <span class="mnemonic">{mnemonic.padEnd(7)}</span>
            {` ${operands}`}
          </code>
        );
      },
    },
    { ...textColumn("Line", where, 56), cell: (row) => <span class="muted">{where(row)}</span> },
  ];
  const isCurrent = (row: InstructionRow) =>
    address === row.address || (address === undefined && row.lines.some(([own, at]) => own === file && at === line));
  return (
    <div class="pane code-pane machine" ref={box}>
      <p class="title" title={reply.function}>
        {reply.function}
      </p>
      {reply.missing ? (
        <Empty>{reply.missing}</Empty>
      ) : (
        <Table
          label="Disassembly"
          columns={columns}
          rows={instructions}
          empty="The function has no instructions."
          isCurrent={isCurrent}
          onSelect={(row) => {
            const place = placeOf(row, file);
            if (place) onSelect(place);
          }}
        />
      )}
    </div>
  );
}

export function Disassembly(props: Props) {
  const { file, line, address = null } = props;
  const request: DisassemblyRequest = { span: range.value, file, line, address };
  const answer = useAnswer<Reply>("resources/disassembly", request);
  if (answer.error) return <Empty>{answer.error}</Empty>;
  return <Answered answer={answer}>{(reply) => <Instructions {...props} reply={reply} />}</Answered>;
}
