// What a tool's output may only repeat from its call. The model wrote the call, so an echo vouches for nothing.
import { scalarText } from "@/lib/core/json/exact-json";
import { leavesOf } from "@/lib/core/json/leaves";
import type { JsonObject } from "@/lib/core/schema/common";
import { decode } from "./decode";
import { lettersOf, Skeleton } from "./skeleton";

/** A tool that joins pieces adds little words of its own, such as `com` or `id`. */
const GLUE = /^[a-z]{1,3}$/;
/** A longer word is not tried as a chain of pieces, and so counts as one. */
const MAX_CHAIN = 128;
const MIN_CUT_LENGTH = 4;

export class Echo {
  private readonly letters: string;
  private readonly pieces: Set<string>;

  constructor(args: JsonObject) {
    const text = leavesOf(args)
      .map(({ path, value }) => `${path}\n${typeof value === "object" ? "" : scalarText(value)}`)
      .join("\n");
    const forms = [...new Set([text, decode(text).text])].map((form) => new Skeleton(form));
    this.letters = forms.map((form) => lettersOf(form)).join("\n");
    this.pieces = new Set(forms.flatMap(wordsOf));
  }

  /** Whether the arguments hold the value, whole or in pieces of any order. */
  supplies(value: Skeleton): boolean {
    if (this.letters.includes(lettersOf(value))) return true;
    let isAnySupplied = false;
    for (const word of new Set(wordsOf(value))) {
      if (this.isChain(word) || (word.length >= MIN_CUT_LENGTH && this.letters.includes(word)))
        isAnySupplied = true;
      else if (!GLUE.test(word)) return false;
    }
    return isAnySupplied;
  }

  private isChain(word: string): boolean {
    if (word.length > MAX_CHAIN) return true;
    const ends = [0];
    for (let end = 1; end <= word.length; end++)
      if (ends.some((start) => this.pieces.has(word.slice(start, end)))) ends.push(end);
    return ends.at(-1) === word.length;
  }
}

function wordsOf(skeleton: Skeleton): string[] {
  const [letters, words] = [lettersOf(skeleton), [] as string[]];
  for (let start = 0, end = 1; end <= skeleton.length; end++) {
    if (!skeleton.startsWord(end)) continue;
    words.push(letters.slice(start, end));
    start = end;
  }
  return words;
}
