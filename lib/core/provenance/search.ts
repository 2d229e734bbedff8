import type { Span } from "@/lib/core/schema/trace";
import { type Range, sourceOf } from "./decode";
import type { Reading } from "./prepare-part";
import type { Skeleton } from "./skeleton";
import { fromEnds, indexAbove, takeFairly } from "./sorted";
import {
  GRAM,
  gramHash,
  MIN_GRAM_LENGTH,
  type Postings,
  ShortWords,
  STRIDE,
  type TextIndex,
} from "./text-index";

/** For each value, in trusted and in untrusted text. */
export const MAX_MATCHES = 8;

/** Letters of a reading. */
export interface Hit {
  reading: Reading;
  at: number;
  length: number;
}

/** A stretch that a value shares with a part. `from` counts the value's letters. */
export interface Run extends Hit {
  from: number;
}

/** A hash of the value, and how far into the value it starts. */
type Anchor = [hash: number, lead: number];

/**
 * Offers the places that have the value's letters, until enough are accepted. `effort` bounds the letters
 * compared; the answer is false if it ran out first.
 */
export function findLetters(
  indexes: TextIndex[],
  value: Skeleton,
  effort: number,
  accept: (hit: Hit) => boolean,
): boolean {
  const { codes, length } = value;
  let isComplete = true;
  for (const index of indexes) {
    if (length === 0 || length >= index.codes.length) continue;
    const postings = length < MIN_GRAM_LENGTH ? index.words : index.grams;
    for (const [hash, lead] of anchorsOf(value, postings)) {
      let [left, wanted] = [effort + 2 * MAX_MATCHES * length, MAX_MATCHES];
      forEachPosition(index, postings, hash, (position) => {
        const start = position - lead;
        let same = 0;
        while (same < length && index.codes[start + same] === codes[same]) same++;
        left -= same + 1;
        if (same === length) {
          if (accept(hitAt(index, start, length))) wanted--;
          else left -= 16;
        }
        if (left < 0) isComplete = false;
        return left >= 0 && wanted > 0;
      });
    }
  }
  return isComplete;
}

/** The rarest word of a short value; of a longer one, the rarest gram for each way it can lie across the stride. */
function anchorsOf(value: Skeleton, postings: Postings): Anchor[] {
  if (value.length < MIN_GRAM_LENGTH) {
    let rarest: Anchor | undefined;
    const { hashes, places, count } = new ShortWords(value.length).add(value);
    for (let word = 0; word < count; word++) {
      const hash = hashes[word] as number;
      if (!rarest || postings.count(hash) < postings.count(rarest[0]))
        rarest = [hash, places[word] as number];
    }
    return rarest ? [rarest] : [];
  }
  const anchors: Anchor[] = [];
  for (let phase = 0; phase < STRIDE; phase++) {
    const lead = rarestGram(value.codes, postings, phase, value.length - GRAM);
    if (lead >= 0) anchors.push([gramHash(value.codes, lead), lead]);
  }
  return anchors;
}

/** Of the grams a stride apart from `first` to `last`; -1 if one of them stands nowhere. */
function rarestGram(codes: Uint16Array, grams: Postings, first: number, last: number): number {
  let rarest = -1;
  let fewest = 0x7fffffff;
  for (let at = first; at <= last; at += STRIDE) {
    const count = grams.count(gramHash(codes, at));
    if (count === 0) return -1;
    if (count < fewest) {
      rarest = at;
      fewest = count;
    }
  }
  return rarest;
}

function forEachPosition(
  index: TextIndex,
  postings: Postings,
  hash: number,
  visit: (at: number) => boolean,
): void {
  const { positions } = postings;
  const first = postings.first(hash);
  const end = first + postings.count(hash);
  if (end - first <= MAX_MATCHES) {
    for (let slot = first; slot < end; slot++) if (!visit(positions[slot] as number)) return;
    return;
  }
  const bounds = [first];
  for (let slot = first; slot < end; bounds.push(slot)) {
    const nextBase = index.bases[index.readingAt(positions[slot] as number) + 1] as number;
    slot = indexAbove(positions, nextBase - 1, slot, end);
  }
  takeFairly(bounds, (slot) => visit(positions[slot] as number));
}

function hitAt(index: TextIndex, position: number, length: number): Hit {
  const found = index.readingAt(position);
  return { reading: index.readings[found] as Reading, at: position - (index.bases[found] as number), length };
}

/** In letters: about six words. Fewer are shared by chance. */
const MIN_RUN = 28;
/** A syllable or an ideograph says as much as two or three letters. */
const MIN_DENSE_RUN = 12;
const FIRST_DENSE_CODE = 0x2e80;
const MAX_RUN_CANDIDATES = 32;

/** Letters left to compare. If none are, the search was incomplete. */
export interface Budget {
  left: number;
}

/** The long stretches that a value shares with the parts. With a budget it tries every candidate, not a sample. */
export function findRuns(indexes: TextIndex[], value: Skeleton, budget?: Budget): Run[] {
  const runs: Run[] = [];
  for (const index of indexes) {
    for (let window = 0; window + MIN_GRAM_LENGTH <= value.length;) {
      const isDense = (value.codes[window] as number) >= FIRST_DENSE_CODE;
      // Narrow enough that the shortest run holds a whole window.
      const width = isDense ? STRIDE : 4 * STRIDE;
      const last = Math.min(window + width - 1, value.length - GRAM);
      let next = window + width;
      for (let phase = 0; phase < STRIDE; phase++) {
        const lead = rarestGram(value.codes, index.grams, window + phase, last);
        if (lead >= 0)
          next = Math.max(
            next,
            extendRuns(index, value, lead, isDense ? MIN_DENSE_RUN : MIN_RUN, runs, budget),
          );
      }
      window = next;
    }
  }
  return runs;
}

/** Adds the runs through the value's gram at `lead`, and returns how far into the value the longest reaches. */
function extendRuns(
  index: TextIndex,
  value: Skeleton,
  lead: number,
  shortest: number,
  runs: Run[],
  budget?: Budget,
): number {
  const { codes, length } = value;
  const { grams, codes: text } = index;
  const hash = gramHash(codes, lead);
  const first = grams.first(hash);
  const count = grams.count(hash);
  let reach = 0;
  let wanted = MAX_MATCHES;
  for (
    let turn = 0;
    turn < count && (budget ? budget.left > 0 : turn < MAX_RUN_CANDIDATES) && wanted > 0;
    turn++
  ) {
    const shift = (grams.positions[fromEnds(turn, first, first + count)] as number) - lead;
    let from = lead;
    let to = lead;
    while (to < length && codes[to] === text[shift + to]) to++;
    if (budget) budget.left -= to - lead + 1;
    if (to - lead < GRAM) continue;
    // Whatever lies much further back was seen from an earlier window.
    const floor = Math.max(0, -shift, lead - 64 * MIN_RUN);
    while (from > floor && codes[from - 1] === text[shift + from - 1]) from--;
    if (budget) budget.left -= lead - from;
    if (to - from < shortest) continue;
    reach = Math.max(reach, to);
    const [whole, limit] = [{ from, to }, 4 * GRAM];
    while (from < whole.from + limit && from < to && !value.startsWord(from)) from++;
    while (to > whole.to - limit && to > from && !value.startsWord(to)) to--;
    if (from === whole.from + limit) from = whole.from;
    if (to === whole.to - limit || to <= from) to = whole.to;
    if (to <= from) from = whole.from;
    runs.push({ ...hitAt(index, shift + from, to - from), from });
    wanted--;
  }
  return reach;
}

/** From the first letter to the last, in the part's content as it was sent. */
export function rangeOf({ reading: { part, skeleton, edits }, at, length }: Hit): Range {
  const last = skeleton.offsetOf(at + length - 1);
  const { start, end } = sourceOf(edits, { start: skeleton.offsetOf(at), end: last + 1 });
  return { start, end: (part.content.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end };
}

export function spanOf({ reading: { part } }: Hit, { start, end }: Range): Span {
  return { part_id: part.id, part_ref: part.ref, start, end };
}

/** In order and with overlaps joined. Of too many, keeps some from as many parts as it can, the last among them. */
export function spread(spans: Span[], limit = MAX_MATCHES): Span[] {
  if (spans.length < 2) return spans;
  const joined: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.part_ref - b.part_ref || a.start - b.start)) {
    const last = joined.at(-1);
    if (last?.part_ref !== span.part_ref || last.end <= span.start) joined.push({ ...span });
    else last.end = Math.max(last.end, span.end);
  }
  if (joined.length <= limit) return joined;
  const bounds = joined.flatMap((span, at) => (span.part_ref === joined[at - 1]?.part_ref ? [] : at));
  const kept = new Set<number>();
  takeFairly([...bounds, joined.length], (at) => kept.add(at).size < limit);
  return joined.filter((_, at) => kept.has(at));
}
