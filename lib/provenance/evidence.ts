import type { Span } from "@/lib/schema/trace";
import type { PreparedPart } from "./prepare-part";

const MAX_PASSAGE_LENGTH = 600;
const MAX_PASSAGES = 8;

/** The passages around the matches, in the order of the matches, without repeats. */
export function passagesAround(matches: Span[], parts: readonly PreparedPart[]): Span[] {
  const passages: Span[] = [];
  for (const match of matches) {
    if (passages.length === MAX_PASSAGES) break;
    const isShown = passages.some(
      ({ part_ref, start, end }) => part_ref === match.part_ref && start <= match.start && match.start < end,
    );
    const source = isShown ? undefined : parts.find(({ part }) => part.ref === match.part_ref);
    if (source) passages.push({ ...match, ...paragraphAround(source.part.content, match) });
  }
  return passages;
}

/** The match's paragraph, or as much of it as fits. */
function paragraphAround(content: string, match: Span): { start: number; end: number } {
  const matchEnd = Math.min(match.end, match.start + MAX_PASSAGE_LENGTH);
  const room = MAX_PASSAGE_LENGTH - (matchEnd - match.start);
  const paragraphBreak = /\n[ \t\r]*\n/;
  const before =
    content
      .slice(Math.max(0, match.start - room), match.start)
      .split(paragraphBreak)
      .at(-1) ?? "";
  const after = content.slice(matchEnd, matchEnd + room).split(paragraphBreak, 1)[0] ?? "";
  const lead = Math.min(before.length, Math.max(room - after.length, Math.floor(room / 2)));
  const start = match.start - lead;
  const end = matchEnd + Math.min(after.length, room - lead);
  return {
    start: splitsPair(content, start) ? start + 1 : start,
    end: splitsPair(content, end) ? end - 1 : end,
  };
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
