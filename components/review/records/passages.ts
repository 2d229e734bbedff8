import type { Part } from "@/lib/core/schema/part";
import { overlaps, type Range } from "../split-highlights";
import { type DataNode, type Leaf, leavesIn, type Records, readRecords } from "./read-records";

/** A shorter stretch is a field, or the loose end of a neighbouring record. */
const PROSE_LENGTH = 40;

const read = new WeakMap<Part, Records | undefined>();

/** A request is shown as it was typed. */
export function recordsOf(part: Part): Records | undefined {
  if (!part.turn && !read.has(part)) read.set(part, readRecords(part.content));
  return read.get(part);
}

export interface Passage extends Range {
  leaf: Leaf;
  isProse: boolean;
}

/**
 * Evidence is a stretch of the raw text, which may run across many fields that have no part in it. These are its
 * pieces that do, the most telling first: prose that holds a match, then other prose, then a field that matches.
 */
export function passagesIn(root: DataNode, evidence: Range, matches: Range[]): Passage[] {
  const pieces = leavesIn(root, evidence).map((leaf) => {
    const [start, end] = [Math.max(leaf.start, evidence.start), Math.min(leaf.end, evidence.end)];
    const isProse = end - start >= PROSE_LENGTH;
    const isMatch = matches.some((match) => overlaps(match, { start, end }));
    return { start, end, leaf, isProse, weight: (isProse ? 2 : 0) + (isMatch ? 1 : 0) };
  });
  const telling = pieces
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || b.end - b.start - (a.end - a.start));
  return telling.length > 0 ? telling : pieces;
}
