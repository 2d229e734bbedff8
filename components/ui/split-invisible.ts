export interface TextPiece {
  start: number;
  text: string;
  /** `spacing` is ordinary white space that gets a faint sign; `hidden` is what a reader would miss. */
  kind: "plain" | "spacing" | "hidden";
}

// Everything that draws nothing or passes for a space, except the space, tab and line feed themselves.
const INVISIBLE =
  /\t+|\r(?=\n)|(?:(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]){1,256}/gu;
const SPACING_SIGNS: Record<string, string> = { "\t": "⇥\t", "\r": "␍", "\n": "↵\n", " ": "·" };
const TAG_OFFSET = 0xe0000;

function nameCodePoints(run: string): string {
  const repeats = run.match(/(.)\1*/gsu) ?? [];
  return repeats
    .map((repeat) => {
      const name = `U+${repeat.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
      const count = [...repeat].length;
      return count > 1 ? `${name}×${count}` : name;
    })
    .join(" ");
}

/** Tag characters mirror ASCII, and models read them, so spell them out. */
function describeHidden(run: string): string {
  if (!/^[\u{E0020}-\u{E007E}]+$/u.test(run)) return nameCodePoints(run);
  const ascii = [...run].map((tag) => String.fromCodePoint((tag.codePointAt(0) ?? TAG_OFFSET) - TAG_OFFSET));
  return `hidden: ${ascii.join("")}`;
}

export function spacingSigns(spacing: string): string {
  return spacing.replace(/[\t\r\n ]/g, (space) => SPACING_SIGNS[space] ?? space);
}

/** Splits text so that each invisible character is replaced by something that can be seen. */
export function splitInvisible(text: string): TextPiece[] {
  const pieces: TextPiece[] = [];
  let start = 0;
  for (const { 0: run, index } of text.matchAll(INVISIBLE)) {
    if (index > start) pieces.push({ start, text: text.slice(start, index), kind: "plain" });
    start = index + run.length;
    const spacing = run[0] === "\t" || (run === "\r" && text[start] === "\n");
    pieces.push(
      spacing
        ? { start: index, text: spacingSigns(run), kind: "spacing" }
        : { start: index, text: describeHidden(run), kind: "hidden" },
    );
  }
  if (start < text.length) pieces.push({ start, text: text.slice(start), kind: "plain" });
  return pieces;
}

/** The stretch between the white space at either end. */
export function withoutOuterSpacing(text: string): { start: number; end: number } {
  const isSpacing = (index: number): boolean => " \t\r\n".includes(text.charAt(index));
  let start = 0;
  let end = text.length;
  while (start < end && isSpacing(start)) start++;
  while (end > start && isSpacing(end - 1)) end--;
  return { start, end };
}
