import { failure } from "../api/latest";
import { Dock } from "../dock/Dock";
import { FrameGraph } from "../frames/FrameGraph";
import { status } from "../state/trace";
import { Timeline } from "../timeline/Timeline";
import { Header } from "./Header";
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
      {failure.value && (
        <div class="failure" role="alert">
          {failure.value}
        </div>
      )}
    </>
  );
}
