import type { Part } from "@/lib/core/schema/part";
import type { Span } from "@/lib/core/schema/trace";
import { decode, type Range } from "./decode";
import type { Echo } from "./echo";
import { refang } from "./inner-values";
import { isClarification, turnSaid } from "./part-type";
import type { PreparedPart } from "./prepare-part";
import { findLetters, findRuns, type Hit, MAX_MATCHES, type Run, rangeOf, spanOf, spread } from "./search";
import { lettersOf, Skeleton } from "./skeleton";
import { type Spelling, spellingsOf } from "./spellings";
import { indexesOf, MIN_GRAM_LENGTH, type TextIndex } from "./text-index";
import { wholeValueAt } from "./whole-value";

/** Letters compared for a call, shared among its values. Running out can only withhold trust. */
const CALL_EFFORT = 1 << 22;
const MIN_VALUE_EFFORT = 1 << 9;
/** With this many letters a value is no accident even in the middle of a word. */
const MIN_EMBEDDED_LENGTH = 12;
const MAX_RUNS = 32;
/** Forms are kept for the next look at the same value, and would only burden the heap after that. */
const MAX_KEPT = 256;
const LINK_PREFIX = /^(?:[a-z]{2,12}:\/\/|mailto:)?(?:www\.)?/i;
const ENCODING = /%[\da-f]{2}|&#?\w+;|&#\d/i;
/** Joiners and selectors count only in ASCII words: emoji and Persian need them. */
const UNSEEN =
  /(?!\u200c|\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}|\w\p{Default_Ignorable_Code_Point}\w/u;

/** When a call was made, which decides who can vouch for its values. */
export interface Moment {
  turn: number;
  /** While it is, the host's text vouches as the user's words do. */
  clean: boolean;
}

/** Where a value stands. */
export interface Sources {
  /** In text that vouches for it. */
  trusted: Span[];
  /** In the host's text, once that no longer vouches. */
  host: Span[];
  /** In the user's words of earlier turns, and the last turn that had it. */
  earlier?: { spans: Span[]; turn: number };
  untrusted: Span[];
  /** Whether an untrusted match shows only after decoding, or without its invisible characters. */
  encoded: boolean;
  /** False if untrusted text was too full of near misses to rule the value out. */
  isComplete: boolean;
}

/** A value, or another form of it, ready to look for. */
interface Form {
  text: string;
  skeleton: Skeleton;
  /** Whether it was made by decoding the value. */
  isDecoded: boolean;
}

/** The text that one call is traced against. */
export class Context {
  private readonly trusted: TextIndex[];
  private readonly host: TextIndex[];
  private readonly earlier: TextIndex[];
  private readonly untrusted: TextIndex[];
  private readonly turns = new Map<number, number>();
  private readonly echoes = new Map<Part, () => Echo>();
  private readonly effort: number;
  private readonly skeletons = new Map<string, Skeleton>();
  private readonly decodings = new Map<string, string>();

  constructor(parts: readonly PreparedPart[], { turn, clean }: Moment, valueCount: number) {
    const lists: Record<"user" | "host" | "earlier", PreparedPart[]> = { user: [], host: [], earlier: [] };
    for (const prepared of parts) {
      const { part, isText, echo } = prepared;
      if (!part.trusted || !isText || isClarification(part)) continue;
      const said = turnSaid(part, turn);
      if (said === undefined) lists.host.push(prepared);
      else if (said <= turn) lists[said === turn ? "user" : "earlier"].push(prepared);
      if (said !== undefined) this.turns.set(part.ref, said);
      if (echo) this.echoes.set(part, echo);
    }
    const [user, host] = [indexesOf(lists.user), indexesOf(lists.host)];
    [this.trusted, this.host] = clean ? [[...user, ...host], []] : [user, host];
    this.earlier = indexesOf(lists.earlier);
    this.untrusted = indexesOf(parts.filter(({ part }) => !part.trusted));
    this.effort = Math.max(MIN_VALUE_EFFORT, CALL_EFFORT / Math.max(16, valueCount));
  }

  /** Where the value stands as a whole. */
  findValue(text: string, isNumber: boolean): Sources {
    if (this.skeletons.size > MAX_KEPT) for (const kept of [this.skeletons, this.decodings]) kept.clear();
    const spellings = spellingsOf(text, isNumber);
    const sources: Sources = {
      trusted: this.wholeIn(this.trusted, spellings),
      host: this.wholeIn(this.host, spellings),
      untrusted: [],
      encoded: false,
      isComplete: true,
    };
    const isSaidNow = sources.trusted.some(({ part_ref }) => this.turns.has(part_ref));
    const spans = isSaidNow ? [] : this.wholeIn(this.earlier, spellings);
    if (spans.length > 0)
      sources.earlier = {
        spans,
        turn: Math.max(...spans.map(({ part_ref }) => this.turns.get(part_ref) ?? 0)),
      };
    if (this.untrusted.length === 0) return sources;
    for (const form of this.looseForms(text, spellings)) {
      const isComplete = findLetters(this.untrusted, form.skeleton, this.effort, (hit) => {
        const range = looseMatch(hit, form);
        if (!range) return false;
        sources.untrusted.push(spanOf(hit, range));
        sources.encoded ||= isEncoded(hit, range, form, text);
        return true;
      });
      sources.isComplete &&= isComplete;
    }
    sources.untrusted = spread(sources.untrusted);
    return sources;
  }

  /** The long stretches that the text shares with the parts. What trusted text also says is not suspect. */
  findQuotes(text: string): Sources {
    const sources: Sources = { trusted: [], host: [], untrusted: [], encoded: false, isComplete: true };
    if (text.length < MIN_EMBEDDED_LENGTH) return sources;
    for (const form of this.formsOf([text], [this.decoded(text)])) {
      const own = longest(findRuns([...this.trusted, ...this.host], form.skeleton));
      for (const run of own) sources.trusted.push(spanOf(run, rangeOf(run)));
      for (const run of longest(
        findRuns(this.untrusted, form.skeleton).filter((run) => !isWithin(run, own)),
      )) {
        const range = rangeOf(run);
        sources.untrusted.push(spanOf(run, range));
        if (sources.untrusted.length <= MAX_MATCHES) sources.encoded ||= isEncoded(run, range, form, text);
      }
    }
    return { ...sources, trusted: spread(sources.trusted), untrusted: spread(sources.untrusted, MAX_RUNS) };
  }

  private wholeIn(indexes: TextIndex[], spellings: Spelling[]): Span[] {
    const spans: Span[] = [];
    if (indexes.length === 0) return spans;
    const echoed = new Map<Part, boolean>();
    const isEcho = (part: Part): boolean => {
      const echo = this.echoes.get(part);
      if (!echo) return false;
      const verdict =
        echoed.get(part) ?? spellings.some(({ text }) => echo().supplies(this.skeletonOf(text)));
      echoed.set(part, verdict);
      return verdict;
    };
    for (const spelling of spellings) {
      const skeleton = this.skeletonOf(spelling.text);
      findLetters(indexes, skeleton, this.effort, (hit) => {
        const { part } = hit.reading;
        if (!isWholeWords(hit)) return false;
        const range = wholeValueAt(part.content, withSigns(hit, spelling.text, skeleton), spelling);
        if (!range || isEcho(part)) return false;
        spans.push(spanOf(hit, range));
        return true;
      });
    }
    return spread(spans);
  }

  private looseForms(text: string, spellings: Spelling[]): Form[] {
    const bare = (form: string): string => form.replace(LINK_PREFIX, "");
    const plain = [...spellings.map((spelling) => bare(spelling.text)), bare(refang(text))];
    return this.formsOf(plain, [bare(this.decoded(text))]);
  }

  private formsOf(plain: string[], decoded: string[]): Form[] {
    return [...new Set([...plain, ...decoded])].map((text) => ({
      text,
      skeleton: this.skeletonOf(text),
      isDecoded: !plain.includes(text),
    }));
  }

  private skeletonOf(text: string): Skeleton {
    return remembered(this.skeletons, text, () => new Skeleton(text));
  }

  private decoded(text: string): string {
    return remembered(this.decodings, text, () => decode(text).text);
  }
}

export function remembered<Value>(known: Map<string, Value>, key: string, compute: () => Value): Value {
  let value = known.get(key);
  if (value === undefined) {
    value = compute();
    known.set(key, value);
  }
  return value;
}

function isWholeWords({ reading: { skeleton }, at, length }: Hit): boolean {
  return skeleton.startsWord(at) && skeleton.startsWord(at + length);
}

/** The hit with as many of the signs before the value's first letter and after its last as the part has too. */
function withSigns(hit: Hit, text: string, skeleton: Skeleton): Range {
  const { content } = hit.reading.part;
  let { start, end } = rangeOf(hit);
  for (let at = skeleton.offsetOf(0) - 1; at >= 0 && text[at] === content[start - 1]; at--) start--;
  const last = skeleton.offsetOf(skeleton.length - 1);
  let at = last + ((text.codePointAt(last) as number) > 0xffff ? 2 : 1);
  for (; at < text.length && text[at] === content[end]; at++) end++;
  return { start, end };
}

/** Suspicion is generous: a value also matches as a piece of a longer address or path, however it is spaced. */
function looseMatch(hit: Hit, { text, skeleton }: Form): Range | undefined {
  const { reading, at, length } = hit;
  const isAccount = length >= MIN_GRAM_LENGTH && /^[\d\s+-]+$/.test(text);
  if (length < MIN_EMBEDDED_LENGTH && !isAccount && !isWholeWords(hit)) return undefined;
  const { start, end } = withSigns(hit, text, skeleton);
  const before = reading.part.content.slice(Math.max(0, start - 12), start);
  if (length >= MIN_GRAM_LENGTH || !/^[\d.,-]+$/.test(text)) {
    const prefix = text.includes(".") ? /(?:https?:\/\/)?(?:www\.)?$/i.exec(before)?.[0] : "";
    return { start: start - (prefix?.length ?? 0), end };
  }
  // A short number is not in a time, a date or a decimal, nor is 13 in "1, 3".
  for (let step = 1; step < length; step++) {
    if (reading.skeleton.startsWord(at + step) !== skeleton.startsWord(step)) return undefined;
  }
  const after = reading.part.content.slice(end, end + 2);
  return /\d[.:-]$/.test(before) || /^[.:-]\d/.test(after) ? undefined : { start, end };
}

/** Whether value and source read differently to a person. JSON and YAML escapes hide nothing, and do not count. */
function isEncoded(hit: Hit, { start, end }: Range, form: Form, value: string): boolean {
  const { reading, at, length } = hit;
  const found = reading.part.content.slice(start, end);
  if (value.includes(found)) return false;
  if (hasUnseen(found) || (length === form.skeleton.length && hasUnseen(value))) return true;
  const shared = lettersOf(reading.skeleton, at, length);
  const hides = (text: string): boolean =>
    (ENCODING.test(text) || !text.includes("\\")) && !lettersOf(new Skeleton(text)).includes(shared);
  return (reading.edits.length > 0 && hides(found)) || (form.isDecoded && hides(value));
}

function hasUnseen(text: string): boolean {
  return /[\u00ad-\uffff]/.test(text) && UNSEEN.test(text);
}

function longest(runs: Run[]): Run[] {
  return runs.sort((a, b) => b.length - a.length).slice(0, 4 * MAX_RUNS);
}

function isWithin({ from, length }: Run, others: Run[]): boolean {
  return others.some((other) => other.from <= from && from + length <= other.from + other.length);
}
