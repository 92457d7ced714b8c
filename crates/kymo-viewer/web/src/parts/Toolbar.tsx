// The line of controls at the top of a panel. Each control reads and writes a signal or a URL option.

import type { ComponentChildren } from "preact";
import type { Answer } from "../api/answer";
import { formatDuration } from "../format";
import { selection } from "../state/navigation";
import type { Setting } from "../state/options";
import { durationOf } from "../time/span";

/** Such as "Whole trace" or "Selection of 4.20 ms". */
export function describeRange(): string {
  return selection.value ? `Selection of ${formatDuration(durationOf(selection.value))}` : "Whole trace";
}

export function Progress({ answer: { busy, share, error, cancel, retry } }: { answer: Answer<unknown> }) {
  if (!busy && (share === 1 || error !== undefined)) return null;
  const percent = `${Math.floor(share * 100)}%`;
  return (
    <span class={busy ? "progress late" : "progress"}>
      {busy ? <progress value={share || undefined} /> : `Stopped at ${percent}`}
      <button type="button" class="link" onClick={busy ? cancel : retry}>
        {busy ? "Stop" : "Start again"}
      </button>
    </span>
  );
}

interface Props {
  /** Its progress is shown, with a way to stop it. */
  answer?: Answer<unknown>;
  /** Short phrases on what is shown, at the right. Those that are not text are left out. */
  summary?: (string | false | 0 | undefined | null)[];
  children?: ComponentChildren;
}

export function Toolbar({ answer, summary = [], children }: Props) {
  return (
    <div class="toolbar" aria-busy={answer?.busy}>
      {children}
      <span class="spacer" />
      {answer && <Progress answer={answer} />}
      <span class="scope muted">{summary.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

interface ChoiceProps<Id> {
  label: string;
  setting: Setting<Id>;
  choices: readonly (readonly [id: Id, title: string])[];
}

/** A few choices, side by side. */
export function Segments<Id>({ label, setting, choices }: ChoiceProps<Id>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {choices.map(([id, title]) => (
        <button
          key={title}
          type="button"
          aria-pressed={id === setting.value}
          onClick={() => {
            setting.value = id;
          }}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}

/** One of many choices. */
export function Choice<Id>({ label, setting, choices }: ChoiceProps<Id>) {
  return (
    <label class="control">
      <span class="muted">{label}</span>
      <select
        aria-label={label}
        value={choices.findIndex(([id]) => id === setting.value)}
        onChange={({ currentTarget }) => {
          const chosen = choices[currentTarget.selectedIndex];
          if (chosen) setting.value = chosen[0];
        }}
      >
        {choices.map(([, title], index) => (
          <option value={index}>{title}</option>
        ))}
      </select>
    </label>
  );
}

export function Toggle({ label, setting }: { label: string; setting: Setting<boolean> }) {
  return (
    <label class="control">
      <input
        type="checkbox"
        checked={setting.value}
        onChange={(event) => {
          setting.value = event.currentTarget.checked;
        }}
      />
      {label}
    </label>
  );
}

export function Filter({ label, setting }: { label: string; setting: Setting<string> }) {
  return (
    <input
      type="search"
      class="field"
      placeholder={label}
      aria-label={label}
      value={setting.value}
      onInput={(event) => {
        setting.value = event.currentTarget.value;
      }}
    />
  );
}
