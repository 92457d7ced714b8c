import { isTaken } from "../shell/Keys";
import { everyFrame } from "../state/animation";
import { pan, zoom } from "../state/navigation";
import { pointerPlace } from "./hover";

const DOUBLINGS_PER_SECOND = 5;
const VIEWS_PER_SECOND = 1;
/** A tap moves as far as a hold of this length, and a stalled page no further in one step. */
const STEP_SECONDS = 0.05;

function zoomBy(doublings: number): void {
  zoom(2 ** doublings, pointerPlace());
}

/** By position, so that the four stay together on any keyboard layout. */
const MOTIONS: Record<string, (seconds: number) => void> = {
  KeyW: (seconds) => zoomBy(-DOUBLINGS_PER_SECOND * seconds),
  KeyS: (seconds) => zoomBy(DOUBLINGS_PER_SECOND * seconds),
  KeyA: (seconds) => pan(-VIEWS_PER_SECOND * seconds),
  KeyD: (seconds) => pan(VIEWS_PER_SECOND * seconds),
};

/** While the timeline has the focus. Up and down scroll it by themselves. */
export function panByArrowKey(event: KeyboardEvent): void {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && !event.altKey && !event.metaKey && !isTaken(event)) pan(2 * direction * STEP_SECONDS);
}

/** Moves the view by keyboard, until the returned function is called. */
export function listenToKeys(): () => void {
  const held = new Map<string, () => void>();
  const release = (code: string) => {
    held.get(code)?.();
    held.delete(code);
  };
  const press = (event: KeyboardEvent) => {
    if (isTaken(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const motion = MOTIONS[event.code];
    if (!motion) return;
    event.preventDefault();
    if (held.has(event.code)) return;
    motion(STEP_SECONDS);
    held.set(
      event.code,
      everyFrame((elapsedMs) => motion(Math.min(elapsedMs / 1000, STEP_SECONDS))),
    );
  };
  const listening = new AbortController();
  const options = { signal: listening.signal };
  addEventListener("keydown", press, options);
  addEventListener("keyup", (event) => release(event.code), options);
  addEventListener("blur", () => [...held.keys()].forEach(release), options);
  return () => listening.abort();
}
