// A live trace grows in steps. The view's right edge, the playhead, glides at the speed of time a little behind them.

import type { Span } from "./span";
import { shifted, type View } from "./view";

/** How far the playhead stays behind: more than a step, so that it never has to stop and wait for one. */
const LAG_MS = 450;
/** How gently the playhead corrects its distance. */
const EASING_MS = 600;
/** Further behind than this, as after a pause, it jumps. */
const JUMP_MS = 3000;
const NS_PER_MS = 1e6;

/** Where the playhead is `elapsedMs` later, given that the trace reached `end` `sinceGrowthMs` ago. */
export function advance(playhead: bigint, end: bigint, sinceGrowthMs: number, elapsedMs: number): bigint {
  const behindMs = Number(end - playhead) / NS_PER_MS;
  if (behindMs > JUMP_MS) return end - BigInt(LAG_MS * NS_PER_MS);
  const errorMs = behindMs - elapsedMs + sinceGrowthMs - LAG_MS;
  const stepMs = elapsedMs + errorMs * (1 - Math.exp(-elapsedMs / EASING_MS));
  const next = playhead + BigInt(Math.round(Math.max(stepMs, 0) * NS_PER_MS));
  return next < end ? next : end;
}

/** The view that ends at the playhead. A trace that is shorter than the view fills it from the left. */
export function viewBehind(playhead: bigint, duration: number, trace: Span): View {
  const ahead = Math.max(Number(playhead - trace.start) - duration, 0);
  return shifted({ start: trace.start, fraction: 0, duration }, ahead);
}
