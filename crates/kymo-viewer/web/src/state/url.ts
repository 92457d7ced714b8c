import { batch, effect } from "@preact/signals";
import { picked } from "./focus";
import { parseFragment, printFragment } from "./fragment";
import { chosenFrameSet, DEFAULT_FPS, targetFps } from "./frames";
import { chosenView, selection } from "./navigation";
import { options } from "./options";
import { chosenPanel } from "./panel";

/** Browsers refuse a page that rewrites its address at every frame. */
const REST_MS = 200;

function readUrl(url: string): void {
  const place = parseFragment(new URL(url).hash.slice(1));
  batch(() => {
    chosenView.value = place.view;
    selection.value = place.selection;
    chosenFrameSet.value = place.frameSet;
    targetFps.value = place.fps ?? DEFAULT_FPS;
    chosenPanel.value = place.panel;
    picked.value = place.item;
    options.value = place.options ?? {};
  });
}

/** Keeps the URL and the page's state equal, in both directions. */
export function mirrorUrl(): void {
  readUrl(location.href);
  addEventListener("hashchange", (event) => readUrl(event.newURL));
  effect(() => {
    const fragment = printFragment({
      view: chosenView.value,
      selection: selection.value,
      frameSet: chosenFrameSet.value,
      fps: targetFps.value === DEFAULT_FPS ? undefined : targetFps.value,
      panel: chosenPanel.value,
      item: picked.value,
      options: options.value,
    });
    const timer = setTimeout(() => history.replaceState(null, "", fragment ? `#${fragment}` : "."), REST_MS);
    return () => clearTimeout(timer);
  });
}
