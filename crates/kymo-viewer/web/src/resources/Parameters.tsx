import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { ask } from "../api/client";
import type { Parameters as Offered, ParameterInfo } from "./types";

const INT32 = { min: -(2 ** 31), max: 2 ** 31 - 1 };
/** How the name of a switch starts if it stands for a category of events. */
const CATEGORY = "category: ";

const refusal = signal<string>();

/** A change is never sent twice, as a trigger would then fire twice. */
async function change({ pid, index }: ParameterInfo, value: number): Promise<void> {
  refusal.value = undefined;
  await ask("resources/parameter", { pid, index, value }).catch((error: Error) => {
    refusal.value = error.message;
  });
}

/** The user's edit stays in a control until the trace has a new value, which replaces the control. */
function Control({ parameter }: { parameter: ParameterInfo }) {
  const { name, control, value } = parameter;
  switch (control) {
    case "integer":
      return (
        <input
          type="number"
          class="field"
          aria-label={name}
          required
          {...INT32}
          defaultValue={value}
          onChange={({ currentTarget: input }) => input.reportValidity() && change(parameter, input.valueAsNumber)}
        />
      );
    case "switch":
      return (
        <input
          type="checkbox"
          aria-label={name}
          defaultChecked={value !== 0}
          onChange={(event) => change(parameter, Number(event.currentTarget.checked))}
        />
      );
    case "trigger":
      return (
        <button type="button" class="action" aria-label={name} onClick={() => change(parameter, value)}>
          Fire
        </button>
      );
  }
}

interface GroupProps {
  title: string;
  list: ParameterInfo[];
  disabled: boolean;
}

function Group({ title, list, disabled }: GroupProps) {
  return list.length === 0 ? null : (
    <section aria-label={title}>
      <h2>{title}</h2>
      <fieldset disabled={disabled}>
        {list.map((parameter) => (
          <div key={`${parameter.pid} ${parameter.index}`}>
            <span>{parameter.name}</span>
            <Control key={`${parameter.value} ${refusal.value}`} parameter={parameter} />
          </div>
        ))}
      </fieldset>
    </section>
  );
}

export function Parameters() {
  const { list, lockedBecause = null } = useAnswer<Offered>("resources/parameters", null).value ?? {};
  if (!list) return null;
  const isCategory = ({ name, control }: ParameterInfo) => control === "switch" && name.startsWith(CATEGORY);
  const categories = list.filter(isCategory).map((it) => ({ ...it, name: it.name.slice(CATEGORY.length) }));
  const disabled = lockedBecause !== null;
  const note = lockedBecause ?? "A change goes to the running program at once.";
  return (
    <div class="parameters">
      <div class="groups">
        <Group title="Parameters" list={list.filter((it) => !isCategory(it))} disabled={disabled} />
        <Group title="Event categories" list={categories} disabled={disabled} />
      </div>
      <p class="muted">{list.length > 0 ? note : "The program has offered no parameters or categories."}</p>
      {refusal.value && (
        <p class="error" role="alert">
          {refusal}
        </p>
      )}
    </div>
  );
}
