import type { PreparedPart, Reading } from "./prepare-part";
import { type Skeleton, WORD_START } from "./skeleton";
import { indexAbove } from "./sorted";

/** Every third run of five letters is indexed, so any seven letters in a row hold one. */
export const GRAM = 5;
export const STRIDE = 3;
/** Anything shorter is found by its words. */
export const MIN_GRAM_LENGTH = GRAM + STRIDE - 1;

const MIX = 0x9e3779b1;

export function gramHash(codes: Uint16Array, at: number): number {
  const first = (codes[at] as number) | ((codes[at + 1] as number) << 16);
  const second = (codes[at + 2] as number) | ((codes[at + 3] as number) << 16);
  return Math.imul(
    Math.imul(first, 0x85ebca6b) + Math.imul(second, 0xc2b2ae35) + (codes[at + 4] as number),
    MIX,
  );
}

/** Words that are too short to hold a gram: the hash of each, and where it starts. */
export class ShortWords {
  readonly hashes: Int32Array;
  readonly places: Int32Array;
  count = 0;

  constructor(letters: number) {
    this.hashes = new Int32Array(letters);
    this.places = new Int32Array(letters);
  }

  /** Has no branches, since word ends cannot be predicted: each letter writes a word, and only an end keeps it. */
  add({ codes, marks, length }: Skeleton, base = 0): this {
    const { hashes, places } = this;
    let { count } = this;
    let size = 0;
    let hash = 0;
    for (let at = 0; at < length; at++) {
      hash = Math.imul(hash + (codes[at] as number), MIX);
      hashes[count] = hash;
      places[count] = base + at - size++;
      const ends = ((marks[at + 1] as number) & WORD_START) >> 7;
      count += ends & ((size - MIN_GRAM_LENGTH) >>> 31);
      hash &= ends - 1;
      size &= ends - 1;
    }
    this.count = count;
    return this;
  }
}

/** Positions by hash, ascending within each bucket. */
export class Postings {
  readonly positions: Int32Array;
  private readonly bounds: Int32Array;
  private readonly shift: number;

  /** Without `places`, the n-th hash is at n times the stride. */
  constructor(hashes: Int32Array, places?: Int32Array) {
    // A bounded table stays in the processor's cache, which keeps the cost of building it linear.
    const bits = Math.min(17, Math.max(4, 32 - Math.clz32(hashes.length)));
    const shift = 32 - bits;
    const bounds = new Int32Array((1 << bits) + 1);
    const positions = new Int32Array(hashes.length);
    for (let index = 0; index < hashes.length; index++)
      (bounds[(hashes[index] as number) >>> shift] as number)++;
    for (let bucket = 1; bucket < bounds.length; bucket++)
      (bounds[bucket] as number) += bounds[bucket - 1] as number;
    for (let index = hashes.length - 1; index >= 0; index--) {
      const slot = --(bounds[(hashes[index] as number) >>> shift] as number);
      positions[slot] = places ? (places[index] as number) : index * STRIDE;
    }
    this.positions = positions;
    this.bounds = bounds;
    this.shift = shift;
  }

  first(hash: number): number {
    return this.bounds[hash >>> this.shift] as number;
  }

  count(hash: number): number {
    return (this.bounds[(hash >>> this.shift) + 1] as number) - this.first(hash);
  }
}

/** The letters of several parts in a row, and where each gram and short word stands among them. */
export class TextIndex {
  readonly readings: Reading[];
  /** Where each reading starts in `codes`, and then the end. */
  readonly bases: number[] = [0];
  readonly codes: Uint16Array;
  readonly grams: Postings;
  readonly words: Postings;

  constructor(readonly parts: PreparedPart[]) {
    this.readings = parts.flatMap((part) => part.readings());
    let size = 0;
    for (const { skeleton } of this.readings) {
      size += skeleton.codes.length;
      this.bases.push(size);
    }
    this.codes = new Uint16Array(size);
    const words = new ShortWords(size);
    for (const [index, { skeleton }] of this.readings.entries()) {
      const base = this.bases[index] as number;
      this.codes.set(skeleton.codes, base);
      // The letters are kept once.
      skeleton.codes = this.codes.subarray(base, this.bases[index + 1]);
      words.add(skeleton, base);
    }
    this.words = new Postings(words.hashes.subarray(0, words.count), words.places);
    this.grams = new Postings(gramHashes(this.codes, words.hashes));
  }

  readingAt(position: number): number {
    return indexAbove(this.bases, position) - 1;
  }
}

function gramHashes(codes: Uint16Array, into: Int32Array): Int32Array {
  let count = 0;
  for (let at = 0; at + GRAM <= codes.length; at += STRIDE) into[count++] = gramHash(codes, at);
  return into.subarray(0, count);
}

/** By its first part, so an index lives as long as its session's parts do. */
const built = new WeakMap<PreparedPart, TextIndex>();
/** In characters. Small parts share an index; merging beyond this would cost more than it saves. */
const MAX_MERGED = 1 << 21;

/** The indexes that exist for the first `covered` of the parts. */
function coverOf(parts: PreparedPart[]): { indexes: TextIndex[]; covered: number } {
  const indexes: TextIndex[] = [];
  let covered = 0;
  while (covered < parts.length) {
    const known = built.get(parts[covered] as PreparedPart);
    if (!known?.parts.every((part, step) => part === parts[covered + step])) break;
    indexes.push(known);
    covered += known.parts.length;
  }
  return { indexes, covered };
}

/** Builds indexes that cover the parts. New parts absorb the smaller indexes before them, so there are only ever a few. */
export function indexesOf(parts: PreparedPart[]): TextIndex[] {
  let { indexes, covered } = coverOf(parts);
  if (covered === parts.length) return indexes;

  let size = parts.slice(covered).reduce((sum, { part }) => sum + part.content.length + 1, 0);
  for (let last = indexes.at(-1); last; last = indexes.at(-1)) {
    if (last.codes.length > 2 * size || last.codes.length + size > MAX_MERGED) break;
    size += last.codes.length;
    covered -= last.parts.length;
    indexes.pop();
  }
  for (const batch of batchesOf(parts.slice(covered))) {
    const index = new TextIndex(batch);
    for (const part of batch) built.delete(part);
    built.set(batch[0] as PreparedPart, index);
    indexes.push(index);
  }
  return indexes;
}

function batchesOf(parts: PreparedPart[]): PreparedPart[][] {
  const batches: PreparedPart[][] = [];
  let room = 0;
  for (const prepared of parts) {
    room -= prepared.part.content.length;
    if (room <= 0) {
      batches.push([]);
      room = MAX_MERGED - prepared.part.content.length;
    }
    batches.at(-1)?.push(prepared);
  }
  return batches;
}
