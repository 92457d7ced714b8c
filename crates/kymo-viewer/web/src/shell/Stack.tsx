import type { StackLine } from "../api/types";
import { counted } from "../format";
import { Location } from "../parts/Cells";

/** A call stack, innermost first, of which at most `most` lines are shown. */
export function Stack({ lines, most = lines.length }: { lines: StackLine[]; most?: number }) {
  return (
    <ol class="stack">
      {lines.slice(0, most).map((line) => (
        <li>
          <span class="function" title={line.function}>
            {line.function}
          </span>
          {line.inlined && <span class="inlined muted">inlined</span>}
          <Location place={line} />
        </li>
      ))}
      {lines.length > most && <li class="muted">{`and ${counted(lines.length - most, "caller")} more`}</li>}
    </ol>
  );
}
