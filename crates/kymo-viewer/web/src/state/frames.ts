import { computed, signal } from "@preact/signals";
import { status } from "./trace";

export const DEFAULT_FPS = 60;

export const chosenFrameSet = signal<number>();
/** The frame rate that the program is meant to keep. */
export const targetFps = signal(DEFAULT_FPS);

export const budgetNs = computed(() => 1e9 / targetFps.value);

/** The set that the frame graph and the timeline show. The server lists the main one first. */
export const frameSet = computed(() => {
  const sets = status.value?.frameSets ?? [];
  return sets.find((set) => set.id === chosenFrameSet.value) ?? sets[0];
});
