import { cssColour } from "../canvas/ink";
import type { Column } from "../parts/columns";
import { Choice } from "../parts/Toolbar";
import { choiceOption } from "../state/options";
import { textColumn } from "./cells";
import { Log } from "./Log";
import type { MessageRow, MessagesQuery } from "./types";

const SEVERITIES = ["trace", "debug", "info", "warning", "error", "fatal"] as const;
const TITLES = ["All", "Debug and up", "Info and up", "Warning and up", "Error and up", "Fatal"];

const severity = choiceOption("messages.severity", SEVERITIES);

const COLUMNS: Column<MessageRow>[] = [
  {
    ...textColumn<MessageRow>("Severity", (row) => row.severity, 84),
    cell: (row) => <span class={`severity is-${row.severity}`}>{row.severity}</span>,
  },
  {
    ...textColumn<MessageRow>("Message", (row) => row.text),
    cell: ({ colour, text }) => (
      <>
        {colour !== null && <span class="swatch" style={{ background: cssColour(colour) }} />}
        {text}
      </>
    ),
  },
];

export function Messages() {
  const filters: Omit<MessagesQuery, "list"> = { severity: SEVERITIES.indexOf(severity.value) };
  const choices = SEVERITIES.map((id, index) => [id, TITLES[index] ?? id] as const);
  const controls = <Choice label="Severity" setting={severity} choices={choices} />;
  return <Log kind="message" label="Messages" filters={filters} controls={controls} columns={COLUMNS} />;
}
