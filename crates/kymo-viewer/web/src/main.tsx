import "./shell/theme.css";
import "./shell/shell.css";
import "./parts/parts.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./shell/App";
import { followLiveTrace } from "./state/navigation";
import { status, watchTrace } from "./state/trace";
import { mirrorUrl } from "./state/url";

mirrorUrl();
watchTrace();
followLiveTrace();
effect(() => {
  if (status.value) document.title = `${status.value.name} · kymo`;
});
render(<App />, document.body);
