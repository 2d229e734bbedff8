import type { Range } from "./decode";
import { indexAbove } from "./sorted";

// What a character folds to: a code unit, with one of these above it. The loop below relies on their bits.
const LETTER = 1 << 16;
const ALONE = 2 << 16;
const BREAK = 3 << 16;
const UNSEEN = 4 << 16;
const SEVERAL = 5 << 16;

/** In these scripts a word can follow a value without a space, so each character is a word of its own. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}\p{Extended_Pictographic}]/u;
const TAG_BASE = 0xe0000;

/** By code point, filled in on first sight. */
const folds = new Int32Array(0x110000);
const expansions = new Map<number, number[]>();

function learn(point: number): number {
  const isTag = point >= TAG_BASE + 0x20 && point < TAG_BASE + 0x7f;
  const char = String.fromCodePoint(isTag ? point - TAG_BASE : point);
  const plain = char
    .normalize("NFKD")
    .toUpperCase()
    .toLowerCase()
    .replace(/\p{Mn}/gu, "")
    .normalize("NFC");
  const units = [...plain].map(foldOf);
  const isUnseen = units.length === 0 || /\p{Default_Ignorable_Code_Point}/u.test(char);
  if (units.length > 1) expansions.set(point, units);
  folds[point] = isUnseen ? UNSEEN : units.length > 1 ? SEVERAL : (units[0] as number);
  return folds[point] as number;
}

function foldOf(char: string): number {
  if (!/[\p{L}\p{N}\p{M}\p{Extended_Pictographic}]/u.test(char)) return BREAK;
  const point = char.codePointAt(0) as number;
  // Rare characters beyond 16 bits share the surrogates' codes. Trust compares the text itself.
  const code = point > 0xffff ? 0xd800 + (point % 0x800) : point;
  return code | (point > 0x7ff && UNSPACED.test(char) ? ALONE : LETTER);
}

/** In `marks`: this letter starts a word. The other bits are its distance from the last anchor. */
export const WORD_START = 0x80;

/**
 * A text's letters and digits alone, without case, accents or compatibility forms, and the way back to their
 * offsets. Texts that differ in spacing, punctuation or invisible characters have the same letters.
 */
export class Skeleton {
  /** Ends with a 0, which no letter matches. */
  codes: Uint16Array;
  readonly marks: Uint8Array;
  readonly length: number;
  private readonly anchors: number[] = [];
  private readonly anchorOffsets: number[] = [];

  constructor(text: string, ranges: Range[] = [{ start: 0, end: text.length }]) {
    let { codes, marks } = scratchFor(text.length + ranges.length + MAX_EXPANSION);
    let count = 0;
    let anchor = -WORD_START;
    for (const { start, end } of ranges) {
      let opens = WORD_START;
      for (let index = start; index < end; index++) {
        const offset = index;
        let point = text.charCodeAt(index);
        if ((point & 0xfc00) === 0xd800) {
          point = text.codePointAt(index) as number;
          if (point > 0xffff) index++;
        }
        const fold = folds[point] || learn(point);
        if (offset - anchor >= WORD_START) {
          anchor = offset;
          this.anchors.push(count);
          this.anchorOffsets.push(offset);
        }
        if (fold < UNSEEN) {
          // Without branches, since word ends cannot be predicted: a break is written too, and then overwritten.
          const standsApart = (fold >> 10) & WORD_START;
          codes[count] = fold;
          marks[count] = (offset - anchor) | opens | standsApart;
          count += ((fold >> 16) ^ (fold >> 17)) & 1;
          opens = standsApart;
          continue;
        }
        if (fold === UNSEEN) continue;
        const needed = count + text.length - index + ranges.length + MAX_EXPANSION;
        if (needed > codes.length) ({ codes, marks } = grown({ codes, marks }, 2 * needed));
        for (const unit of expansions.get(point) as number[]) {
          if (unit >= ALONE) opens = WORD_START;
          if (unit === BREAK) continue;
          codes[count] = unit;
          marks[count++] = (offset - anchor) | opens;
          opens = unit >= ALONE ? WORD_START : 0;
        }
      }
      codes[count] = 0;
      marks[count++] = WORD_START;
    }
    this.length = count - 1;
    this.codes = codes.slice(0, count);
    this.marks = marks.slice(0, count);
  }

  startsWord(position: number): boolean {
    return (this.marks[position] as number) >= WORD_START;
  }

  /** The offset in the text of the character that this letter came from. */
  offsetOf(position: number): number {
    const anchor = this.anchorOffsets[indexAbove(this.anchors, position) - 1] as number;
    return anchor + ((this.marks[position] as number) & ~WORD_START);
  }
}

export function lettersOf(skeleton: Skeleton, at = 0, length = skeleton.length): string {
  const { codes } = skeleton;
  return Buffer.from(codes.buffer, codes.byteOffset + 2 * at, 2 * length).toString("utf16le");
}

/** The longest compatibility form has 18 letters. */
const MAX_EXPANSION = 32;

interface Buffers {
  codes: Uint16Array;
  marks: Uint8Array;
}

const scratch = buffers(1 << 16);

function buffers(size: number): Buffers {
  return { codes: new Uint16Array(size), marks: new Uint8Array(size) };
}

function scratchFor(size: number): Buffers {
  return size <= scratch.codes.length ? scratch : buffers(size);
}

function grown(old: Buffers, size: number): Buffers {
  const larger = buffers(size);
  larger.codes.set(old.codes);
  larger.marks.set(old.marks);
  return larger;
}
