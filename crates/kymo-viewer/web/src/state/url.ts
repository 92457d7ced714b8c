import { batch, computed, effect } from "@preact/signals";
import { picked } from "./focus";
import { parseFragment, printFragment } from "./fragment";
import { chosenFrameSet, DEFAULT_FPS, targetFps } from "./frames";
import { chosenView, selection } from "./navigation";
import { options } from "./options";
import { chosenPanel } from "./panel";

/** Browsers refuse a page that rewrites its address at every frame. */
const REST_MS = 200;
/** Moves of the view that follow one another this closely are one step for Back. */
const GESTURE_MS = 1000;

const subject = computed(() => ({ selection: selection.value, panel: chosenPanel.value, item: picked.value }));

const fragment = computed(() =>
  printFragment({
    ...subject.value,
    view: chosenView.value,
    frameSet: chosenFrameSet.value,
    fps: targetFps.value === DEFAULT_FPS ? undefined : targetFps.value,
    options: options.value,
  }),
);

/** What the current entry of the history stands for, and when it was last written. */
let entry = { fragment: "", subject: "", writtenAt: Number.NEGATIVE_INFINITY };

function noteEntry(writtenAt: number): void {
  entry = { fragment: fragment.value, subject: printFragment(subject.value), writtenAt };
}

function readUrl(): void {
  const place = parseFragment(location.hash.slice(1));
  batch(() => {
    chosenView.value = place.view;
    selection.value = place.selection;
    chosenFrameSet.value = place.frameSet;
    targetFps.value = place.fps ?? DEFAULT_FPS;
    chosenPanel.value = place.panel;
    picked.value = place.item;
    options.value = place.options ?? {};
  });
  noteEntry(Number.NEGATIVE_INFINITY);
}

function writeUrl(): void {
  if (fragment.value === entry.fragment) return;
  const continues = performance.now() - entry.writtenAt < GESTURE_MS && printFragment(subject.value) === entry.subject;
  history[continues ? "replaceState" : "pushState"](null, "", fragment.value ? `#${fragment.value}` : ".");
  noteEntry(performance.now());
}

/** Keeps the URL and the page's state equal, in both directions. */
export function mirrorUrl(): void {
  readUrl();
  addEventListener("popstate", readUrl);
  effect(() => {
    fragment.value;
    const timer = setTimeout(writeUrl, REST_MS);
    return () => clearTimeout(timer);
  });
}
