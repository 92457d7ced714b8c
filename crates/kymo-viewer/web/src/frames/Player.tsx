// Plays the pictures that the program sent of its frames.

import { signal, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { api } from "../api/client";
import { latestOnly } from "../api/latest";
import type { NearFrame } from "../api/types";
import { formatCount } from "../format";
import { IconButton } from "../parts/Icon";
import { Choice } from "../parts/Toolbar";
import { Bitmap } from "../shell/Tooltip";
import { everyFrame } from "../state/animation";
import { picked, showNearby } from "../state/focus";
import { selection } from "../state/navigation";
import { traceSpan } from "../state/trace";
import { durationOf } from "../time/span";
import { pickedFrame } from "./steps";

const SLIDER_STEPS = 10_000;
const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4].map((speed) => [speed, `${speed}×`] as const);

/** The time whose frame is shown, while the player is open. The timeline and the frame graph mark it. */
export const playerTime = signal<bigint>();

export function Player({ set }: { set: number }) {
  const [playing, speed] = [useSignal(false), useSignal(1)];
  const [near, image] = [useSignal<NearFrame>(), useSignal<ImageData>()];
  const { frame, pictured = null } = near.value ?? {};
  const enqueue = useMemo(latestOnly, []);
  const { start, end } = traceSpan.value;
  const time = playerTime.value ?? start;

  const itemTime = picked.value?.span.start;
  useEffect(() => {
    playerTime.value = itemTime ?? playerTime.value ?? start;
  }, [itemTime]);
  useEffect(
    () => () => {
      playerTime.value = undefined;
    },
    [],
  );

  // Frames that cannot be fetched in time are skipped.
  useEffect(() => {
    const shown = frame?.span;
    if (shown && BigInt(shown.start) <= time && time < BigInt(shown.end)) return;
    enqueue(async () => {
      const next = await api.nearFrame({ set, time: String(time), backwards: false });
      if (!next) return;
      if (next.pictured !== near.value?.pictured) {
        image.value = next.pictured === null ? undefined : await api.image({ set, frame: next.pictured });
      }
      near.value = next;
    });
  }, [set, time]);

  useEffect(() => {
    if (!playing.value) return;
    return everyFrame((elapsedMs) => {
      const loop = selection.value && picked.value?.kind !== "frame" ? selection.value : traceSpan.value;
      const next = (playerTime.value ?? loop.start) + BigInt(Math.round(elapsedMs * 1e6 * speed.value));
      playerTime.value = loop.start <= next && next <= loop.end ? next : loop.start;
    });
  }, [playing.value]);

  const goThere = () => frame && showNearby(pickedFrame(set, frame));
  const toggle = () => {
    playing.value = !playing.value;
  };
  const length = durationOf(traceSpan.value) || 1;
  return (
    <section class="player" aria-label="Frame images">
      <div class="screen">
        {image.value ? <Bitmap image={image.value} /> : <p class="muted">No image so far.</p>}
        {image.value && pictured !== null && pictured !== frame?.number && (
          <small>{`From frame ${formatCount(pictured)}`}</small>
        )}
      </div>
      <div class="toolbar">
        <IconButton icon={playing.value ? "pause" : "play"} label={playing.value ? "Pause" : "Play"} onClick={toggle} />
        <input
          type="range"
          aria-label="Time"
          max={SLIDER_STEPS}
          value={(Number(time - start) / length) * SLIDER_STEPS}
          onInput={({ currentTarget }) => {
            const chosen = start + BigInt(Math.floor((currentTarget.valueAsNumber / SLIDER_STEPS) * length));
            playerTime.value = chosen < end ? chosen : end - 1n;
          }}
        />
        <button type="button" class="link" title="Go to this frame" onClick={goThere}>
          {frame && `Frame ${formatCount(frame.number)}`}
        </button>
        <Choice label="Speed" setting={speed} choices={SPEEDS} />
      </div>
    </section>
  );
}
