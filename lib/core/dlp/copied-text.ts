import type { Range } from "@/lib/core/provenance/decode";
import { remembered } from "@/lib/core/provenance/find-sources";
import { findLetters, findRuns } from "@/lib/core/provenance/search";
import { Skeleton } from "@/lib/core/provenance/skeleton";
import { indexAbove } from "@/lib/core/provenance/sorted";
import { indexesOf, type TextIndex } from "@/lib/core/provenance/text-index";
import { type ClassifiedParts, LEVELS, type Level } from "./classify-parts";
import { findValues } from "./distinctive-values";

/** Letters compared in one search. Running out counts as a find. */
const EFFORT = 1 << 24;
const VALUE_EFFORT = 1 << 9;
/** So many letters of a shared run must be in no open part; fewer are the next small word. */
const MIN_SECRET_LETTERS = 8;
/** A letter that ends any run. */
const WALL = "\n\u01c2\n";

export interface Passage {
  text: string;
  /** Whether it reads on from the passage before, so that a secret cut into many values is still found. */
  continues: boolean;
}

/** A stretch of the passage with this index. */
interface Copy extends Range {
  passage: number;
  bytes: number;
}

export interface Copied {
  level: Level;
  copies: Copy[];
  isComplete: boolean;
}

/** All passages as one text, which makes one search of any number of them. */
class Outgoing {
  readonly skeleton: Skeleton;
  private readonly text: string = "";
  private readonly starts: number[] = [];

  constructor(passages: Passage[]) {
    for (const { text, continues } of passages) {
      this.text += continues ? "\n" : WALL;
      this.starts.push(this.text.length);
      this.text += text;
    }
    this.skeleton = new Skeleton(this.text);
  }

  slice(from: number, length: number): string {
    return this.text.slice(this.skeleton.offsetOf(from), this.skeleton.offsetOf(from + length - 1) + 1);
  }

  copiesOf(marked: Uint8Array): Copy[] {
    const copies: Copy[] = [];
    const passageAt = (letter: number): number =>
      Math.max(0, indexAbove(this.starts, this.skeleton.offsetOf(letter)) - 1);
    for (let from = marked.indexOf(1), to = from; from >= 0; from = marked.indexOf(1, to)) {
      const passage = passageAt(from);
      for (to = from + 1; marked[to] === 1 && passageAt(to) === passage;) to++;
      const text = this.slice(from, to - from);
      const start = this.skeleton.offsetOf(from) - (this.starts[passage] as number);
      copies.push({
        passage,
        start: Math.max(0, start),
        end: start + text.length,
        bytes: Buffer.byteLength(text),
      });
    }
    return copies;
  }
}

function holdsValue(indexes: TextIndex[], value: string): boolean {
  let isHeld = false;
  findLetters(indexes, new Skeleton(value), VALUE_EFFORT, ({ reading: { skeleton }, at, length }) => {
    isHeld ||= skeleton.startsWord(at) && skeleton.startsWord(at + length);
    return isHeld;
  });
  return isHeld;
}

/** What the passages have copied from classified parts, and no open part holds too. */
export function findCopied(passages: Passage[], parts: ClassifiedParts, effort = EFFORT): Copied[] {
  const outgoing = new Outgoing(passages);
  const { skeleton } = outgoing;
  const open = indexesOf(parts.open);
  const isOpen = new Uint8Array(skeleton.length);
  for (const { from, length } of findRuns(open, skeleton, { left: effort }))
    isOpen.fill(1, from, from + length);
  const openValues = new Map<string, boolean>();

  return LEVELS.map((level) => {
    const indexes = indexesOf(parts[level]);
    const marked = new Uint8Array(skeleton.length);
    const budget = { left: effort };
    for (const { from, length } of findRuns(indexes, skeleton, budget)) {
      const secret = length - isOpen.subarray(from, from + length).reduce((sum, one) => sum + one, 0);
      if (secret >= Math.min(length, MIN_SECRET_LETTERS)) marked.fill(1, from, from + length);
    }
    for (const index of indexes) {
      findValues(index, skeleton, (from, length) => {
        const value = outgoing.slice(from, length);
        if (!remembered(openValues, value, () => holdsValue(open, value)))
          marked.fill(1, from, from + length);
      });
    }
    return { level, copies: outgoing.copiesOf(marked), isComplete: budget.left > 0 };
  });
}
