const INNERMOST_BRACKETS = /(?<=[\w>])(?:<[^<>]*>|\([^()]*\))/g;

/** A function's name in a form that fits, if one does. Its end tells the most, so its brackets and scopes go first. */
export function shortened(name: string, fits: (name: string) => boolean): string {
  if (fits(name)) return name;
  let bare = name;
  for (let before = ""; before !== bare; ) [before, bare] = [bare, bare.replace(INNERMOST_BRACKETS, "")];
  const parts = bare.replace(/^<(?:.* as )?(.*)>::/, "$1::").split("::");
  // A closure is known only by the function around it.
  const last = Math.max(
    parts.findLastIndex((part) => !part.startsWith("{")),
    0,
  );
  const forms = Array.from({ length: last + 1 }, (_, first) => parts.slice(first).join("::"));
  return forms.find(fits) ?? forms.at(-1) ?? name;
}
