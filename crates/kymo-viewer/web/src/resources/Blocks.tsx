// The stack and the blocks of one place that allocates, and the details of one block.

import { useState } from "preact/hooks";
import { useAnswer } from "../api/answer";
import type { StackLine } from "../api/types";
import { counted, formatCount, formatDuration, formatExact } from "../format";
import { bytesColumn, type Column, durationColumn, timeColumn } from "../parts/columns";
import { Answered } from "../parts/Empty";
import { Table } from "../parts/Table";
import { Segments, Toolbar } from "../parts/Toolbar";
import { Facts, factsOf } from "../shell/Facts";
import { Stack } from "../shell/Stack";
import { showNearby } from "../state/focus";
import type { Picked } from "../state/item";
import { choiceOption } from "../state/options";
import { live } from "../state/trace";
import { formatAddress, formatBytes, isPicked } from "./cells";
import type { Block, BlockDetails, BlockRequest, Blocks, BlocksRequest } from "./types";

const MOST_BLOCKS = 200;
const VIEWS = [
  ["stack", "Stack"],
  ["blocks", "Blocks"],
] as const;

const view = choiceOption("memory.view", ["stack", "blocks"]);

function lifeOf({ allocated, freed }: Block): number | null {
  return freed && Number(BigInt(freed.time) - BigInt(allocated.time));
}

function lasting(): string {
  return live.value ? "not yet freed" : "never freed";
}

const COLUMNS: Column<Block>[] = [
  timeColumn("time", "Allocated at", (block) => BigInt(block.allocated.time)),
  bytesColumn("size", "Size", (block) => block.size),
  durationColumn("life", "Lived for", lifeOf, {
    width: 100,
    cell: (block) => (block.freed ? formatDuration(lifeOf(block) ?? 0) : <span class="muted">{lasting()}</span>),
  }),
];

function itemOf({ allocated, address }: Block): Picked {
  const time = BigInt(allocated.time);
  return { kind: "allocation", key: allocated.track, row: 0, span: { start: time, end: time }, id: address };
}

/** A stack from the function `first` outwards. The calls inside that are an allocator's, and show on request. */
function OwnStack({ lines, first }: { lines: StackLine[]; first?: string }) {
  const [isWhole, setWhole] = useState(false);
  const inner = isWhole
    ? 0
    : Math.max(
        lines.findIndex((line) => line.function === first),
        0,
      );
  return (
    <div class="scrolling">
      {inner > 0 && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          {`Show ${counted(inner, "inner call")}`}
        </button>
      )}
      <Stack lines={lines.slice(inner)} />
    </div>
  );
}

export function OriginPane({ request, first }: { request: Omit<BlocksRequest, "lists">; first?: string }) {
  const hasStack = "stack" in request.key;
  const showsStack = hasStack && view.value === "stack";
  const answer = useAnswer<Blocks, BlocksRequest>("resources/blocks", { ...request, lists: !showsStack });
  const isCut = !showsStack && answer.value?.largest.length === MOST_BLOCKS;
  return (
    <>
      <Toolbar answer={showsStack ? undefined : answer} summary={[isCut && `The largest ${MOST_BLOCKS}`]}>
        {hasStack ? <Segments label="View" setting={view} choices={VIEWS} /> : <span class="muted">Blocks</span>}
      </Toolbar>
      <Answered answer={answer}>
        {({ stack, largest }) =>
          showsStack ? (
            <OwnStack lines={stack} first={first} />
          ) : (
            <Table
              label="Blocks"
              columns={COLUMNS}
              rows={largest}
              empty={answer.busy ? "Working…" : "No block of this place counts."}
              isCurrent={(block) => isPicked(itemOf(block))}
              onSelect={(block) => showNearby(itemOf(block))}
            />
          )
        }
      </Answered>
    </>
  );
}

function StackSection({ title, lines }: { title: string; lines: StackLine[] }) {
  return lines.length === 0 ? null : (
    <>
      <h3>{title}</h3>
      <Stack lines={lines} />
    </>
  );
}

export function AllocationDetails({ item }: { item: Picked }) {
  const request: BlockRequest = { address: item.id ?? "", time: String(item.span.start) };
  return (
    <Answered answer={useAnswer<BlockDetails>("resources/block", request)}>
      {({ block, pool, allocatedBy, freedBy }) => (
        <div class="block">
          <h2>{`${formatBytes(block.size)} at ${formatAddress(block.address)}`}</h2>
          <div class="muted">{`allocation in ${pool}`}</div>
          <Facts
            facts={factsOf({
              Size: `${formatCount(block.size)} B`,
              Allocated: `${formatExact(BigInt(block.allocated.time))} on ${block.allocated.thread}`,
              Freed: block.freed ? `${formatExact(BigInt(block.freed.time))} on ${block.freed.thread}` : lasting(),
              "Lived for": block.freed && formatDuration(lifeOf(block) ?? 0),
            })}
          />
          <StackSection title="Allocated by" lines={allocatedBy} />
          <StackSection title="Freed by" lines={freedBy} />
        </div>
      )}
    </Answered>
  );
}
