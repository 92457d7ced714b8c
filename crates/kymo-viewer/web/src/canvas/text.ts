/** A shorter beginning says nothing, and only clutters. */
const LEAST_KEPT = 3;

/** As much of `text` as fits in `room`: all of it, a beginning and an ellipsis, or nothing. */
export function fitText(text: string, room: number, widthOf: (character: string) => number): string {
  const roomBeforeEllipsis = room - widthOf("…");
  let [width, kept] = [0, 0];
  for (const character of text) {
    width += widthOf(character);
    if (width > room) return kept < LEAST_KEPT ? "" : `${text.slice(0, kept)}…`;
    if (width <= roomBeforeEllipsis) kept += character.length;
  }
  return text;
}
