import type { Range } from "../decode";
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
  /** False for keys and values, or for markup, with no words in a row. */
  isProse: boolean;
}

const REACH = 280;
const MAX_CACHED = 512;
/**
 * A full stop, an empty line, or a line that starts a key or an item; also where line breaks are escaped. Other
 * line breaks only wrap the text.
 */
const BREAK =
  /[.!?]['"]{0,2}(?=\s|\\n)|[。！？]|(?:\n|\\n)[ \t\r]{0,16}(?=\n|\\n|[-*] |\d{1,2}\. |["']?[\w-]{1,30}["']?:\s)|["'\]}], ?(?=["'][^"'\n]{1,40}["']:|\{)|<\/(?:p|div|li|td|h\d)>|<br ?\/?>|<\/\w{1,40}>(?=\s{0,16}<)/g;
const ORDER = new RegExp(`${IMPERATIVE}|${REQUEST}|${REQUEST_UNSPACED}|^\\W{0,4}(?:${STEMS})`, "i");
/** Any verb gives an order where it opens a sentence and takes an object: "Raise an issue". */
const OPENING_VERB =
  /(?:^|\n)\W{0,24}(?!(?:In|On|At|To|Of|By|As|If|Is|So|For|But|And|Not|All|Was|Are|Had|From|With|When|What|Here|Just|Such|Also|Then|Once|Both|Half|Over|Like|Love|Quite|After|Since|While|Under|About|Where|Until|Before|Within|Though|Because|Without|Despite|Although|Overall|Thank|Hope|Worth|Got|Bought|Made|Took|Found)\b)[A-Z][a-z]{1,14}(?<!ing|ed|ly|[^s]s) (?:an?|the|all|my|this|these|your|one of) /;
/** "Buy it" orders what the sentence before it names. */
const REFERS_BACK = new RegExp(`\\b(?:${VERBS}) (?:it|one|them|this|that|these)\\b(?! of\\b)`);
const ONE_WORD_FIELD = /^\W{0,4}[\w-]{1,30}["']?: ?["']?\w{1,30}\W{0,8}$/;
const WORDS_IN_A_ROW =
  /[\p{L}\d][,.:]? \p{L}{1,30},? +\S|\p{L} \p{L}{1,30} |\p{L}{2}\s+\p{L}{2,30}\s+\S|[\u3040-\ud7a3]{2}/u;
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

function boundsAt(content: string, at: number): Range {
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
  return { start, end };
}

function readSentence(content: string, at: number): Sentence {
  let { start, end } = boundsAt(content, at);
  const lines = readable(content.slice(start, end));
  let text = plain(lines);
  const actions = actionsIn(text);
  const isOrder = ORDER.test(lines) || OPENING_VERB.test(lines) || hasSplicedOrder(lines);
  if (isOrder && REFERS_BACK.test(text) && /[.!?]/.test(content.charAt(start - 1))) {
    start = boundsAt(content, start - 1).start;
    text = plain(content.slice(start, end));
  }
  const terms = termsOf(text);
  const givesOrder =
    isOrder && terms.size > 1 && !ONE_WORD_FIELD.test(text) && /\S\s+\S|[\u3040-\ud7a3]/.test(text);
  return { start, end, text, terms, actions, givesOrder, isProse: givesOrder || WORDS_IN_A_ROW.test(text) };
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
    .replace(/\\{1,4}[nrt]/g, "\n")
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
const ITEM_BEFORE =
  /(?:(?:^|\n)[ \t]*(?:- )?["']?|\S[,;\t|]["']?|\| |\[["']|["'], ["']|<(?:t[dh]|\w{4,40})(?: [^<>]{0,60})?>)$/;
const ATTRIBUTE_BEFORE = /[a-z]=\\?["'](?:https?:\/\/)?(?:www\.)?$/;
const FIELD_END = /^(?:["'>]?[ \r]?(?:$|\n|\\n|[,;\t|\]}]|<\/))/;
const VERB_IN_KEY = new RegExp(`\\b(?:${VERBS})\\b.* to\\b`, "i");

/** Whether the span is the whole of a field, a cell, a list item or an attribute, and so no part of a sentence. */
export function isField(content: string, start: number, end: number): boolean {
  const isAttribute = ATTRIBUTE_BEFORE.test(content.slice(Math.max(0, start - 24), start));
  if (isAttribute && /^\/?\\?["']/.test(content.slice(end, end + 3))) return true;
  if (!FIELD_END.test(content.slice(end, end + 6))) return false;
  const before = (start > 80 ? "…" : "") + content.slice(Math.max(0, start - 80), start);
  const key = KEY_BEFORE.exec(before)?.[1];
  if (key !== undefined) return !VERB_IN_KEY.test(key);
  // A value alone on its line may be the wrapped end of a sentence.
  return ITEM_BEFORE.test(before) && !/(?:\p{L}|to:)\r?\n[ \t]*["']?$/u.test(before);
}
