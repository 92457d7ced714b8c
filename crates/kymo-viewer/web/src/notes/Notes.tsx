import { useLayoutEffect, useRef } from "preact/hooks";
import type { UserNote } from "../api/types";
import type { Panel } from "../dock/panel";
import { counted, formatDuration, formatExact } from "../format";
import { IconButton } from "../parts/Icon";
import { Toolbar } from "../parts/Toolbar";
import { registerCommands } from "../state/commands";
import { picked } from "../state/focus";
import { reveal, selection, view } from "../state/navigation";
import { openPanel } from "../state/panel";
import { durationOf, parseSpan, printSpan } from "../time/span";
import { timeAt } from "../time/view";
import { pointerPlace } from "../timeline/hover";
import { changeNotes, notes, refusal } from "./notes";
import "./notes.css";

const MOST_CHARS = 1000;
/** A note is saved once the typing has paused this long. */
const REST_MS = 400;

/** The note that was just made, and is still to be given the keyboard. */
let fresh: number | undefined;

/** On the selection, or else the picked item, or else the time under the pointer. */
function addNote(): void {
  const time = timeAt(view.value, pointerPlace());
  const span = printSpan(selection.value ?? picked.value?.span ?? { start: time, end: time });
  fresh = Math.floor(Math.random() * 2 ** 32);
  const note = { id: fresh, span, text: "Note" };
  // Shown before the server has it, or the first letters that are typed would be taken for commands.
  notes.value = { ...notes.value, list: [...notes.value.list, note] };
  changeNotes({ put: note });
  openPanel("notes");
}

registerCommands({ title: "Make a note", key: "m", run: addNote });

function Line({ note }: { note: UserNote }) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useLayoutEffect(() => {
    if (note.id !== fresh) return;
    fresh = undefined;
    input.current?.focus();
    input.current?.select();
  }, []);
  const save = (text: string, afterMs: number) => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => changeNotes({ put: { ...note, text } }), afterMs);
  };
  const remove = () => {
    clearTimeout(timer.current);
    changeNotes({ remove: note.id });
  };
  const span = parseSpan(note.span);
  return (
    <li>
      <button type="button" class="link" onClick={() => reveal(span)}>
        {formatExact(span.start, true)}
      </button>
      <span class="muted">{span.start < span.end && formatDuration(durationOf(span))}</span>
      <input
        ref={input}
        class="field"
        aria-label="Note"
        maxLength={MOST_CHARS}
        defaultValue={note.text}
        onInput={(event) => save(event.currentTarget.value, REST_MS)}
        onChange={(event) => save(event.currentTarget.value, 0)}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      />
      <IconButton icon="close" label="Delete the note" onClick={remove} />
    </li>
  );
}

function Notes() {
  const { list, unsaved } = notes.value;
  const problem = refusal.value ?? (unsaved && `${unsaved}, so these notes last only until kymo stops.`);
  return (
    <>
      <Toolbar summary={[counted(list.length, "note"), !problem && "saved beside the trace"]}>
        <button type="button" class="action" title="M" onClick={addNote}>
          Make a note
        </button>
      </Toolbar>
      <div class="notes">
        {problem && <p class="error">{problem}</p>}
        <ul>
          {list.map((note) => (
            <Line key={note.id} note={note} />
          ))}
        </ul>
      </div>
    </>
  );
}

export const NOTES: Panel = {
  id: "notes",
  title: "Notes",
  Body: Notes,
  missing: () =>
    notes.value.list.length === 0 &&
    (refusal.value ?? "There are no notes yet. Select a range or an item on the timeline, and press M."),
};
