import type { UserNote } from "../api/types";
import { formatExact } from "../format";
import type { Projection } from "../pictures/projection";
import { parseSpan } from "../time/span";
import type { Row } from "../timeline/row";

const HEIGHT = 20;
const BOX = { top: 2, bottom: HEIGHT - 3 };
const REACH_PX = 6;

function edgesOf({ span }: UserNote, { x, picture }: Projection): [left: number, right: number] {
  const xOf = (time: string) => x(Number(BigInt(time) - picture.span.start));
  return [xOf(span.start), xOf(span.end)];
}

/** Each note as a flag, with its text running on to the next. */
export function noteRow(list: readonly UserNote[]): Row {
  return {
    key: "notes",
    title: "notes",
    isFixed: true,
    height: HEIGHT,
    lanes: () => [],
    draw(brush, projection, y) {
      const { found, text } = brush.theme;
      list.forEach((note, index) => {
        const [[left, right], next] = [edgesOf(note, projection), list[index + 1]];
        if (right < 0 || left > brush.width) return;
        brush.box(left, right, y + BOX.top, BOX.bottom - BOX.top, found, 0.2);
        brush.box(left, left + 2, y + BOX.top, BOX.bottom - BOX.top, found);
        const room = next ? edgesOf(next, projection)[0] : brush.width;
        brush.label(note.text, () => "", left + 2, room, y + (BOX.top + BOX.bottom) / 2, text);
      });
    },
    async inspect({ projection, x }) {
      const note = list.findLast((note) => {
        const [left, right] = edgesOf(note, projection);
        return left - REACH_PX <= x && x <= right + REACH_PX;
      });
      if (!note) return;
      const span = parseSpan(note.span);
      return {
        tip: { title: "Note", facts: [["Start", formatExact(span.start)]], text: note.text },
        item: { span, band: BOX },
      };
    },
  };
}
