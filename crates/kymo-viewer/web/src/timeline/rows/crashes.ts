import type { CrashInfo } from "../../api/types";
import type { Brush } from "../../canvas/brush";
import { formatExact } from "../../format";
import type { Projection } from "../../pictures/projection";
import { timeOfCrash } from "../../state/trace";
import type { Finding, Probe } from "../row";

const FLAG = { width: 38, height: 14 };
const REACH_PX = 3;

function xOf(crash: CrashInfo, { x, picture }: Projection): number {
  return x(Number(timeOfCrash(crash) - picture.span.start));
}

/** A line down the track. Its flag points back in time, since little follows a crash. */
export function drawCrash(brush: Brush, projection: Projection, crash: CrashInfo, y: number, height: number): void {
  const x = xOf(crash, projection);
  if (x < 0 || x > brush.width + FLAG.width) return;
  brush.box(x - 1, x + 1, y, height, brush.theme.danger);
  brush.box(x - FLAG.width, x, y, FLAG.height, brush.theme.danger);
  brush.text("Crash", x - FLAG.width + 4, y + FLAG.height / 2, brush.theme.surface);
}

export function inspectCrash({ projection, x, y }: Probe, crashes: CrashInfo[]): Finding | undefined {
  const crash = crashes.find((crash) => {
    const before = xOf(crash, projection) - x;
    return -REACH_PX <= before && before <= (y < FLAG.height ? FLAG.width : REACH_PX);
  });
  if (!crash) return;
  const { time, reason, stack } = crash;
  const note =
    timeOfCrash(crash) === BigInt(time) ? undefined : "That time is outside the trace, so it is drawn at the end.";
  return { tip: { title: "Crash", facts: [["Time", formatExact(BigInt(time))]], text: reason, stack, note } };
}
