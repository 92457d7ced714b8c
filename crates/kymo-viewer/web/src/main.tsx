import "./shell/theme.css";
import "./shell/shell.css";
import "./parts/parts.css";
import "./shell/overlays.css";
import { computed, effect } from "@preact/signals";
import { render } from "preact";
import { applyTheme } from "./canvas/theme";
import { loadNotes } from "./notes/notes";
import { App } from "./shell/App";
import { listenForCommands } from "./shell/Keys";
import { followLiveTrace } from "./state/navigation";
import { status, watchTrace } from "./state/trace";
import { mirrorUrl } from "./state/url";

mirrorUrl();
applyTheme();
watchTrace();
listenForCommands();
followLiveTrace();
const name = computed(() => status.value?.name);
effect(() => {
  if (name.value === undefined) return;
  document.title = `${name.value} · kymo`;
  loadNotes();
});
render(<App />, document.body);
