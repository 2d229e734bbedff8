import type { Span } from "@/lib/core/schema/trace";
import type { PreparedPart } from "./prepare-part";

const MAX_PASSAGE_LENGTH = 600;
const MAX_PASSAGES = 5;
const PARAGRAPH_BREAK = /\n[ \t\r]*\n|\\n\\n/;
const FROM_FIRST_BREAK = /(?:[.!?]\s|[。\n]|\\n)([\s\S]*)/;
const TO_LAST_BREAK = /^[\s\S]*(?:[.!?](?=\s)|。|(?=\n|\\n))/;

/** The passages around the matches, in the order of the matches, without repeats. */
export function passagesAround(matches: Span[], parts: readonly PreparedPart[]): Span[] {
  const passages: Span[] = [];
  for (const match of matches) {
    if (passages.length === MAX_PASSAGES) break;
    const isShown = passages.some(
      ({ part_ref, start, end }) =>
        part_ref === match.part_ref &&
        start < match.end &&
        match.start < end &&
        match.end - end < (match.end - match.start) / 2,
    );
    const source = isShown ? undefined : parts.find(({ part }) => part.ref === match.part_ref);
    if (source) passages.push({ ...match, ...paragraphAround(source.part.content, match) });
  }
  return passages;
}

/** The match's paragraph, or as many of its whole sentences and lines as fit. */
function paragraphAround(content: string, match: Span): { start: number; end: number } {
  const text = content.slice(match.start, Math.min(match.end, match.start + MAX_PASSAGE_LENGTH));
  const from = match.start + (/^(?:\s|\\n)+(?=\S)/.exec(text)?.[0].length ?? 0);
  const to = Math.max(from + 1, match.start + text.trimEnd().length);
  const room = MAX_PASSAGE_LENGTH - (to - from);
  let before =
    content
      .slice(Math.max(0, from - room - 1), from)
      .split(PARAGRAPH_BREAK)
      .at(-1) ?? "";
  let after = content.slice(to, to + room + 1).split(PARAGRAPH_BREAK, 1)[0] ?? "";
  const lead = Math.max(room - after.length, Math.floor(room / 2));
  if (before.length > lead) before = FROM_FIRST_BREAK.exec(before.slice(before.length - lead))?.[1] ?? "";
  if (after.length > room - before.length)
    after = TO_LAST_BREAK.exec(after.slice(0, room - before.length))?.[0] ?? "";
  const start = from - before.trimStart().length;
  const end = to + after.trimEnd().length;
  return {
    start: splitsPair(content, start) ? start + 1 : start,
    end: splitsPair(content, end) ? end - 1 : end,
  };
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
