import type { FunctionComponent } from "preact";
import type { Status } from "../api/types";
import type { Picked } from "../state/item";

/** A tab under the timeline. */
export interface Panel {
  /** Names it in the URL, and to `openPanel`. */
  id: string;
  /** A word or two. */
  title: string;
  /** Its children are stacked: a `Toolbar`, and then something that fills the rest. */
  Body: FunctionComponent;
  /** Why a trace has nothing for it. It is then listed under More, and shows this in place of its body. */
  missing?(trace: Status): string | false | undefined;
}

/** What the details pane shows for a picked item. A kind that has none gets the words of its tooltip. */
export type Details = Partial<Record<Picked["kind"], FunctionComponent<{ item: Picked }>>>;
