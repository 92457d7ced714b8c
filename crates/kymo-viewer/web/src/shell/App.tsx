import { failure } from "../api/latest";
import { Dock } from "../dock/Dock";
import { FrameGraph } from "../frames/FrameGraph";
import { status, vacant } from "../state/trace";
import { Timeline } from "../timeline/Timeline";
import { Header } from "./Header";
import { Keys, keysAreShown } from "./Keys";
import { FileDrop, Welcome } from "./Open";
import { Palette, paletteIsOpen } from "./Palette";
import { Tooltip } from "./Tooltip";

export function App() {
  return (
    <>
      {status.value && (
        <>
          <Header trace={status.value} />
          <FrameGraph />
          <Timeline />
          <Dock trace={status.value} />
          <Tooltip />
        </>
      )}
      {vacant.value && !status.value && <Welcome />}
      {paletteIsOpen.value && <Palette />}
      {keysAreShown.value && <Keys />}
      <FileDrop />
      {failure.value && (
        <div class="failure" role="alert">
          {failure.value}
        </div>
      )}
    </>
  );
}
