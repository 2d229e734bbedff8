import { decode } from "@/lib/core/provenance/decode";
import { lettersOf, Skeleton } from "@/lib/core/provenance/skeleton";
import { gramHash, type TextIndex } from "@/lib/core/provenance/text-index";

const SHORTEST = 6;
const LONGEST = 64;
/** A part this short is a value itself, though too short to share a run. */
const SHORTEST_WHOLE_PART = 12;

const SHAPES = [
  /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,4}/gi,
  /\b\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Boulevard|Ln|Lane|Dr|Drive|Way|Terrace|Court|Place)\b/g,
];
/** Codes and their pieces, amounts, and numbers written in groups. */
const CODES = [
  /[a-z\d]+(?:[-_.][a-z\d]+){0,8}/gi,
  /[a-z\d]+/gi,
  /\b\d{1,3}(?:,\d{3}){1,5}(?:\.\d+)?/g,
  /\b(?:[A-Z]{2})?\d{2,4}\)?(?:[ -]\d{2,6}){2,7}\b/g,
];
const DATE =
  /\b(?:(?:19|20)\d\d[-./]?[01]\d[-./]?[0-3]\d(?:[T ][\d:.]+Z?|\b)|\d\d?[-./]\d\d?[-./](?:19|20)?\d\d\b|\d\d?:\d\d(?::[\d.]+)?)/g;
const YEAR = /(?<!\d)(?:19|20)\d\d(?!\d)/g;

function isDistinctive(code: string): boolean {
  if (code.length < SHORTEST || code.length > 2 * LONGEST || !/\d/.test(code)) return false;
  const digits = code.replace(/\D/g, "");
  if (!/[a-z]/i.test(code)) {
    const isYears = code.replace(YEAR, "").length <= 1;
    return !isYears && digits.length >= SHORTEST && digits.replace(/0+$/, "").length >= 4;
  }
  const count = code.replace(YEAR, "").replace(/\D/g, "").length;
  return count >= 4 || (count >= 2 && code.length >= 8 && /[a-z]\d+[a-z]/i.test(code));
}

function* valuesIn(content: string): Generator<string> {
  const { text } = decode(content);
  if (text.length <= 2 * LONGEST && new Skeleton(text).length >= SHORTEST_WHOLE_PART) yield text;
  for (const shape of SHAPES) for (const [value] of text.matchAll(shape)) yield value;
  const undated = text.replace(DATE, "#");
  for (const shape of CODES) {
    for (const [code] of undated.matchAll(shape)) {
      if (!isDistinctive(code)) continue;
      yield code;
      // As a JSON number, an amount loses its last zeros.
      const asNumber = code.replace(/\.0+$|(?<=\.\d+)0+$/, "");
      if (asNumber !== code && isDistinctive(asNumber)) yield asNumber;
    }
  }
}

/** The ids, addresses and long amounts of some parts, by their letters. */
class Values {
  private readonly letters = new Set<string>();
  private readonly lengthsByStart = new Map<number, Set<number>>();

  constructor(index: TextIndex) {
    for (const value of new Set(index.parts.flatMap(({ part }) => [...valuesIn(part.content)]))) {
      const skeleton = new Skeleton(value);
      if (skeleton.length < SHORTEST || skeleton.length > LONGEST) continue;
      this.letters.add(lettersOf(skeleton));
      const start = gramHash(skeleton.codes, 0);
      this.lengthsByStart.set(start, (this.lengthsByStart.get(start) ?? new Set()).add(skeleton.length));
    }
  }

  find(text: Skeleton, found: (from: number, length: number) => void): void {
    if (this.letters.size === 0) return;
    const letters = lettersOf(text);
    for (let from = 0; from + SHORTEST <= text.length; from++) {
      const lengths = this.lengthsByStart.get(gramHash(text.codes, from));
      if (!lengths) continue;
      for (const length of lengths) {
        if (from + length > text.length) continue;
        // A short value inside a longer word or number is there by chance.
        if (length < 10 && !(text.startsWord(from) && text.startsWord(from + length))) continue;
        if (this.letters.has(letters.slice(from, from + length))) found(from, length);
      }
    }
  }
}

const known = new WeakMap<TextIndex, Values>();

export function valuesOf(index: TextIndex): Values {
  const values = known.get(index) ?? new Values(index);
  known.set(index, values);
  return values;
}

/** Tells where the text has a distinctive value of the indexed parts. Needs no budget: each place costs a few look-ups. */
export function findValues(
  index: TextIndex,
  text: Skeleton,
  found: (from: number, length: number) => void,
): void {
  valuesOf(index).find(text, found);
}
