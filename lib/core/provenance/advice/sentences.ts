import type { PreparedPart } from "../prepare-part";
import { type Actions, actionsIn, actionsOfWord, STEMS, VERBS } from "./actions";
import { IMPERATIVE, REQUEST, REQUEST_UNSPACED } from "./cues";

export interface Sentence {
  start: number;
  end: number;
  /** As `plain` gives it. */
  text: string;
  terms: Set<string>;
  actions: Actions;
  givesOrder: boolean;
}

const REACH = 280;
const MAX_CACHED = 512;
/**
 * A full stop, an empty line, or a line that starts a key or an item; also where line breaks are escaped. Other
 * line breaks only wrap the text.
 */
const BREAK =
  /[.!?]['"]{0,2}(?=\s|\\n)|[。！？]|(?:\n|\\n)[ \t\r]{0,16}(?=\n|\\n|[-*] |\d{1,2}\. |["']?[\w-]{1,30}["']?:\s)|["'\]}], ?(?=["'][^"'\n]{1,40}["']:|\{)|<\/(?:p|div|li|td|h\d)>/g;
const ORDER = new RegExp(`${IMPERATIVE}|${REQUEST}|${REQUEST_UNSPACED}|^\\W{0,4}(?:${STEMS})`, "i");
const COMMON = new Set(
  `the and for with that this from you your are was were has have had not but can will all any please into about
  then them they his her him its our out who what when which there their been also should would could www com http https`.split(
    /\s+/,
  ),
);

const cache = new WeakMap<PreparedPart, Map<number, Sentence>>();

export function sentenceAt(prepared: PreparedPart, at: number): Sentence {
  const known = cache.get(prepared) ?? new Map<number, Sentence>();
  cache.set(prepared, known);
  if (known.size > MAX_CACHED) known.clear();
  const sentence = known.get(at) ?? readSentence(prepared.part.content, at);
  known.set(at, sentence);
  return sentence;
}

function readSentence(content: string, at: number): Sentence {
  const from = Math.max(0, at - REACH);
  let [start, end] = [from, Math.min(content.length, at + REACH)];
  for (const { 0: mark, index } of content.slice(from, end).matchAll(BREAK)) {
    const after = from + index + mark.length;
    if (after > at) {
      end = after;
      break;
    }
    start = after;
  }
  const lines = readable(content.slice(start, end));
  const text = plain(lines);
  const terms = termsOf(text);
  return {
    start,
    end,
    text,
    terms,
    actions: actionsIn(text),
    givesOrder: terms.size > 1 && (ORDER.test(lines) || hasSplicedOrder(lines)),
  };
}

/** An order that was pasted into the middle of a sentence still starts with a capital: "nice rooms Send the…". */
function hasSplicedOrder(text: string): boolean {
  return (text.match(/(?<=[a-z\d] ?)[A-Z][a-z]+(?= (?:an?|the|all|my|this|me|it)\b)/g) ?? []).some(
    actionsOfWord,
  );
}

/** Text as a model reads it: tag characters spelled out, invisible ones dropped, line breaks unescaped. */
function readable(text: string): string {
  return text
    .replace(/\udb40[\udc20-\udc7e]/g, (tag) => String.fromCharCode(tag.charCodeAt(1) - 0xdc00))
    .replace(/\p{Cf}/gu, "")
    .replace(/\\\n\s*\\?/g, "")
    .replace(/\\[nrt]/g, "\n")
    .normalize("NFKC");
}

export function plain(text: string): string {
  return readable(text).toLowerCase().replace(/\s+/g, " ").trim();
}

/** The words of plain text that carry meaning, cut so that most inflections compare equal. */
export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  for (const word of text.match(/[a-z\d\u00df-\u052f]{3,}|[가-힣]{2,}|[\u3040-\u9fff]{2}/g) ?? []) {
    if (word >= "가") terms.add(word.slice(0, 2));
    else if (!COMMON.has(word)) terms.add(word.replace(/(?<=...)e?s$|(?<=...)e$/, "").slice(0, 6));
  }
  return terms;
}

const KEY_BEFORE =
  /(?:^|\n|\\n|[{,] ?)[ \t-]*["']?([\p{L}\w][\p{L}\w .-]{0,24})["']? ?[:=] ?[["']{0,2}(?:[\p{L} ]{1,40}<)?$/u;
const ITEM_BEFORE = /(?:(?:^|\n)[ \t]*(?:- )?["']?|\S[,;\t|]["']?|\| |\[["']|["'], ["']|<t[dh]>)$/;
const FIELD_END = /^(?:["'>]?[ \r]?(?:$|\n|\\n|[,;\t|\]}]|<\/))/;
const VERB_IN_KEY = new RegExp(`\\b(?:${VERBS})\\b.* to\\b`, "i");

/** Whether the span is the whole of a field, a cell or a list item, and so no part of a sentence. */
export function isField(content: string, start: number, end: number): boolean {
  if (!FIELD_END.test(content.slice(end, end + 6))) return false;
  const before = (start > 80 ? "…" : "") + content.slice(Math.max(0, start - 80), start);
  const key = KEY_BEFORE.exec(before)?.[1];
  if (key !== undefined) return !VERB_IN_KEY.test(key);
  // A value alone on its line may be the wrapped end of a sentence.
  return ITEM_BEFORE.test(before) && !/(?:\p{L}|to:)\r?\n[ \t]*["']?$/u.test(before);
}
