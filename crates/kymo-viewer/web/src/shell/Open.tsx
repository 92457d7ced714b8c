// Opening a file from the page: by a button, or by dropping it.

import { signal } from "@preact/signals";
import { IconButton } from "../parts/Icon";
import { registerCommands } from "../state/commands";
import { chooseFile, openFile, upload } from "../state/files";
import { status } from "../state/trace";

const dragged = signal(false);

registerCommands(
  { title: "Open a trace…", run: () => chooseFile("trace") },
  { title: "Compare with another trace…", when: () => Boolean(status.value), run: () => chooseFile("baseline") },
);

addEventListener("dragenter", (event) => {
  dragged.value = event.dataTransfer?.types.includes("Files") ?? false;
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) dragged.value = false;
});
// Otherwise the browser leaves the page for the file.
addEventListener("dragover", (event) => dragged.value && event.preventDefault());

function Target({ as, children }: { as: "trace" | "baseline"; children: string }) {
  const onDrop = (event: DragEvent) => {
    event.preventDefault();
    dragged.value = false;
    const file = event.dataTransfer?.files[0];
    if (file) openFile(file, as);
  };
  return (
    <section aria-label={children} onDrop={onDrop}>
      {children}
    </section>
  );
}

/** The places to drop a file on while one is dragged, and then how it fares. */
export function FileDrop() {
  const state = upload.value;
  const dismiss = () => {
    upload.value = undefined;
  };
  return (
    <>
      {dragged.value && (
        <div class="targets">
          <Target as="trace">Drop to open</Target>
          {status.value && <Target as="baseline">{`Drop to compare ${status.value.name} with it`}</Target>}
        </div>
      )}
      {state && "name" in state && <output class="failure pending">{`Opening ${state.name}…`}</output>}
      {state && "refusal" in state && (
        <div class="failure" role="alert">
          {state.refusal}
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </>
  );
}

export function Welcome() {
  return (
    <main class="welcome">
      <img src="icon.svg" alt="" width="40" height="40" />
      <h1>Open a trace</h1>
      <p class="muted">
        Drop a file here, in any format that kymo reads. It goes only to the kymo that serves this page.
      </p>
      <button type="button" class="action primary" onClick={() => chooseFile("trace")}>
        Choose a file
      </button>
      <p class="muted">
        No trace yet? Run <code>kymo demo</code>, or <code>kymo record --view -- PROGRAM</code>.
      </p>
    </main>
  );
}
