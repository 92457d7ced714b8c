// The query editor. It is most of the app's weight, so it is loaded when the SQL panel first opens.

import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionSource,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLDialect, schemaCompletionSource } from "@codemirror/lang-sql";
import { HighlightStyle, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { SqlReference, SqlWord } from "../api/types";

/** Only the words that a read-only query can use, so that no column is coloured as one. */
const KEYWORDS =
  "all and as asc between by case cast cross desc describe distinct else end except exists explain false filter " +
  "first from full group having ilike in inner intersect is join last left like limit not null nulls offset on or " +
  "order over partition recursive right select show then true union using when where with";

const dialect = SQLDialect.define({ keywords: KEYWORDS, types: "bigint boolean double varchar" });

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.null, tags.bool, tags.typeName], color: "var(--accent)" },
  { tag: [tags.string, tags.number], color: "var(--good)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const look = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12px / 1.55 var(--code-font)" },
  ".cm-content": { padding: "8px 6px", caretColor: "var(--text)" },
  ".cm-tooltip": {
    border: "1px solid var(--line)",
    borderRadius: "5px",
    background: "var(--raised)",
    boxShadow: "0 4px 16px var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxWidth: "380px", font: "12px var(--code-font)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    color: "inherit",
    background: "color-mix(in srgb, var(--accent) 20%, transparent)",
  },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { marginLeft: "12px", fontStyle: "normal", color: "var(--muted)" },
});

/** Left to itself, Chromium keeps the colour of the replaced text in an inline style, which the policy forbids. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

function completionOf({ name, detail, description }: SqlWord, boost = 0): Completion {
  return { label: name, detail, info: description.replaceAll("`", ""), boost };
}

/** Columns of the tables that the query names come first, and those of the others are left out. */
function bareWords({ tables, functions }: SqlReference): CompletionSource {
  const always = [
    ...functions.map((word) => completionOf(word, -1)),
    ...KEYWORDS.split(" ").map((word) => ({ label: word.toUpperCase() })),
  ];
  return (context) => {
    const word = context.matchBefore(/[\w.]*/);
    if (!word || word.text.includes(".") || (!word.text && !context.explicit)) return null;
    if (/String|Comment|Number/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;
    const mentioned = new Set(context.state.doc.toString().toLowerCase().match(/\w+/g));
    const named = tables.filter(([table]) => mentioned.has(table.name));
    const columns = (named.length > 0 ? named : tables).flatMap(([, columns]) => columns);
    const distinct = new Map(columns.map((column) => [column.name, completionOf(column, 1)]));
    return { from: word.from, options: [...distinct.values(), ...always], validFor: /^\w*$/ };
  };
}

/** Tables, and the columns that follow a table's name or alias and a dot. */
function tableWords({ tables }: SqlReference): CompletionSource {
  const schema = tables.map(([table, columns]) => [
    table.name,
    { self: completionOf(table), children: columns.map((column) => completionOf(column)) },
  ]);
  return schemaCompletionSource({ dialect, schema: Object.fromEntries(schema) });
}

interface Options {
  text: string;
  reference: SqlReference;
  onChange(text: string): void;
  onRun(): void;
}

export interface Editor {
  /** Puts the cursor at a line and a column, both from 1. */
  pointAt(line: number, column: number): void;
  destroy(): void;
}

export function createEditor(host: HTMLElement, { text, reference, onChange, onRun }: Options): Editor {
  const run = (view: EditorView) => {
    closeCompletion(view);
    onRun();
    return true;
  };
  const view = new EditorView({
    // In a shadow root CodeMirror adopts its styles. Elsewhere it writes a <style>, which the security policy forbids.
    parent: host.shadowRoot ?? host.attachShadow({ mode: "open" }),
    doc: text,
    extensions: [
      keymap.of([
        { key: "Ctrl-Enter", run },
        { key: "Mod-Enter", run },
        { key: "Tab", run: acceptCompletion },
      ]),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      history(),
      dialect,
      syntaxHighlighting(colours),
      autocompletion({ override: [bareWords(reference), tableWords(reference)], icons: false }),
      look,
      typeOverSelection,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "SQL query" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ],
  });
  return {
    pointAt(line, column) {
      const { from, to } = view.state.doc.line(Math.max(Math.min(line, view.state.doc.lines), 1));
      view.dispatch({ selection: { anchor: Math.min(from + Math.max(column - 1, 0), to) }, scrollIntoView: true });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
