import { signal } from "@preact/signals";
import { useAnswer } from "../api/answer";
import { ask } from "../api/client";
import type { Parameters as Offered, ParameterInfo } from "./types";

const INT32 = { min: -(2 ** 31), max: 2 ** 31 - 1 };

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

export function Parameters() {
  const { list = [], lockedBecause = null } = useAnswer<Offered>("resources/parameters", null).value ?? {};
  return (
    <div class="parameters">
      <p class="muted">{lockedBecause ?? "A change goes to the running program at once."}</p>
      <fieldset disabled={lockedBecause !== null}>
        {list.map((parameter) => (
          <div key={`${parameter.pid} ${parameter.index}`}>
            <span>{parameter.name}</span>
            <Control key={parameter.value} parameter={parameter} />
          </div>
        ))}
      </fieldset>
      {refusal.value && (
        <p class="error" role="alert">
          {refusal}
        </p>
      )}
    </div>
  );
}
