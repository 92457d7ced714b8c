import type { ComponentChildren } from "preact";
import type { Answer } from "../api/answer";

/** Fills the room of something that is not there, and says why, and how to get it. */
export function Empty({ children }: { children: ComponentChildren }) {
  return (
    <div class="nothing">
      <p>{children}</p>
    </div>
  );
}

interface Props<Reply> {
  answer: Answer<Reply>;
  children(reply: Reply): ComponentChildren;
}

/** Shows a reply once there is one, or else why there is none. */
export function Answered<Reply>({ answer, children }: Props<Reply>) {
  if (answer.error !== undefined) {
    return (
      <div class="nothing">
        <p>{answer.error}</p>
        <button type="button" class="action" onClick={answer.retry}>
          Try again
        </button>
      </div>
    );
  }
  if (answer.value !== undefined) return <>{children(answer.value)}</>;
  return <div class="nothing">{answer.busy && <p class="late">Working…</p>}</div>;
}
