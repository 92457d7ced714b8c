// The flame graph of the selected range.

import { useAnswer } from "../api/answer";
import { Location } from "../parts/Cells";
import { Answered, Empty } from "../parts/Empty";
import { describeRange, Filter, Segments, Toolbar } from "../parts/Toolbar";
import { flagOption, textOption } from "../state/options";
import { DIRECTIONS, Flame, focusOption } from "./Flame";
import { SOURCES, SourceChoice, scopeOf, source, ThreadFilter, where } from "./sources";
import { findZone, showCallers } from "./subject";
import type { FlameGraph, FlameRequest, LabelInfo } from "./types";

const bottomUp = flagOption("flame.up");
const sought = textOption("flame.find");
const focus = focusOption("flame.focus", bottomUp);

/** Where else to look at the box that was zoomed to. */
function Links({ label }: { label: LabelInfo }) {
  const { site, name } = label;
  return (
    <span class="links">
      {label.line > 0 && <Location place={label} />}
      {site !== null && (
        <button type="button" class="link" onClick={() => findZone(site, name)}>
          Find zone
        </button>
      )}
      <button type="button" class="link" onClick={() => showCallers(label)}>
        Callers
      </button>
    </span>
  );
}

function Graph() {
  const request = { scope: scopeOf(source.value), bottomUp: bottomUp.value, focus: focus.value };
  const answer = useAnswer<FlameGraph, FlameRequest>("zones/flame", request);
  const graph = answer.value;
  const label = graph?.focus ? graph.labels[graph.boxes[graph.focus]?.label ?? 0] : undefined;
  return (
    <>
      <Toolbar
        answer={answer}
        summary={[describeRange(), graph?.isFull && "too many paths: later ones count as their callers"]}
      >
        <SourceChoice setting={source} />
        <Segments label="Direction" setting={bottomUp} choices={DIRECTIONS} />
        <Filter label="Highlight names" setting={sought} />
        <ThreadFilter />
        {label && <Links label={label} />}
      </Toolbar>
      <Answered answer={answer}>
        {(graph) =>
          graph.boxes.length > 1 ? (
            <Flame graph={graph} source={source.value} focus={focus} sought={sought.value} />
          ) : (
            <Empty>{answer.busy ? "" : `${SOURCES[source.value].none} ${where()}.`}</Empty>
          )
        }
      </Answered>
    </>
  );
}

/** Another source's amounts are in another unit, so they are not kept while the next come. */
export function FlamePanel() {
  return <Graph key={source.value} />;
}
