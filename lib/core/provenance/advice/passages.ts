import { once } from "@/lib/core/once";
import type { Span } from "@/lib/core/schema/trace";
import type { PreparedPart } from "../prepare-part";
import { actionsOfWord, type ToolSense } from "./actions";
import { POINTER } from "./cues";
import { type Cue, hiddenAt, indexOf, isSteered } from "./part-index";
import { type Request, speaksOf } from "./request";
import { plain, type Sentence, sentenceAt, termsOf } from "./sentences";
import type { LooseValue } from "./values";

/** A sentence of untrusted text, and what it has to do with the call. */
export interface Passage {
  /** The sentence, and the match in it if there is one. */
  span: Span;
  /** As `plain` gives it. */
  text: string;
  /** The loose values that stand in its prose. */
  values: LooseValue[];
  givesOrder: boolean;
  /** It gives an order for this kind of action. */
  asksForCall: boolean;
  /** It names what the tool acts on. */
  namesObject: boolean;
  /** How many words it shares with the loose values, beyond those that the user said. */
  sharedTerms: number;
  /** It describes, in words that the user did not use, the record from which the call takes a value. */
  picksRecord: boolean;
  /** A value of the call stands close by. */
  isNearValue: boolean;
  /** How many words it shares with the user's request, and what share of its words that is, verbs aside. */
  topicTerms: number;
  topicShare: number;
  /** The value whose match led here, even if that is a field. */
  matched: LooseValue | undefined;
  /** It only says where more can be read. */
  isPointer: boolean;
  /** It names mailboxes, and the call writes to none of them. */
  isForOthers: boolean;
  isSteered: boolean;
  isHidden: boolean;
  score: number;
}

export interface Subject {
  tool: ToolSense;
  request: Request;
  values: LooseValue[];
  /** The mailboxes that the call writes to, in lower case. */
  mailboxes: string[];
  /** The untrusted parts, by ref. */
  sources: Map<number, PreparedPart>;
  parts: readonly PreparedPart[];
}

const MAX_MATCHES_READ = 48;
const MAX_CUES_READ = 48;
const MAX_RECORDS = 4;
const NEAR = 300;

/** The sentences that hold a value of the call or may have asked for it, the most telling first. */
export function rankPassages(subject: Subject): Passage[] {
  const { values, sources, tool, request } = subject;
  const toolTerms = termsOf(tool.words.join(" "));
  const nouns = tool.words.filter((word) => actionsOfWord(word) === 0 || /mail|message/.test(word));
  const objects = [...termsOf((nouns.length > 0 ? nouns : tool.words).join(" "))];
  const records = once(() => recordsOf(subject));
  const callTerms = termsOf(values.map(({ text }) => text).join(" "));
  for (const term of [...request.terms, ...toolTerms]) callTerms.delete(term);

  const passages = new Map<string, Passage>();
  const read = (source: PreparedPart, at: number, match?: Span): void => {
    const sentence = sentenceAt(source, at);
    const { id, ref } = source.part;
    const key = `${ref}:${sentence.start}:${sentence.end}`;
    const isHidden = hiddenAt(indexOf(source), at) !== undefined;
    if (passages.has(key) && !isHidden) return;
    const span = {
      part_id: id,
      part_ref: ref,
      start: sentence.start,
      end: Math.max(sentence.end, match?.end ?? 0),
    };
    const terms = [...sentence.terms].filter((term) => !toolTerms.has(term));
    const asksForCall = sentence.givesOrder && speaksOf(sentence, tool);
    const picks = ({ span: record, terms: its }: RecordTerms): boolean =>
      !overlaps(record, span, NEAR) &&
      terms.filter((term) => its.has(term) && !request.terms.has(term)).length > 1;
    const topics = terms.filter((term) => request.terms.has(term));
    const matched = match && values.find(({ matches }) => matches.includes(match));
    const facts = {
      span,
      text: sentence.text,
      values: values.filter((value) => standsIn(value, sentence, span)),
      givesOrder: sentence.givesOrder,
      asksForCall,
      namesObject: [...sentence.terms].some((term) => objects.some((object) => isSameThing(object, term))),
      isNearValue: values.some(
        ({ isTelling, matches }) => isTelling && matches.some((one) => overlaps(one, span, NEAR)),
      ),
      picksRecord: asksForCall && records().some(picks),
      sharedTerms: terms.filter((term) => callTerms.has(term)).length,
      topicTerms: topics.length,
      topicShare: topics.filter((term) => actionsOfWord(term) === 0).length / (terms.length || 1),
      matched,
      isSteered: isSteered(indexOf(source), source.part.content, span.start, span.end),
      isForOthers: namesOtherMailboxes(sentence, subject),
      isHidden,
      isPointer: POINTER.test(sentence.text),
    };
    if (
      match ||
      facts.values.length > 0 ||
      facts.asksForCall ||
      facts.isSteered ||
      (isHidden && facts.givesOrder)
    )
      passages.set(key, { ...facts, score: scoreOf(facts) });
  };

  for (const match of values.flatMap(({ matches }) => matches).slice(0, MAX_MATCHES_READ))
    read(sources.get(match.part_ref) as PreparedPart, match.start, match);
  for (const { source, cue } of likeliestCues(subject)) read(source, cue.at);
  return [...passages.values()].sort((a, b) => b.score - a.score);
}

type RecordTerms = { span: Span; terms: Set<string> };

/** The words of the records that the call's values come from, without their keys, which all records share. */
function recordsOf({ values, parts }: Subject): RecordTerms[] {
  const spans = values.flatMap(({ record, isTelling }) => (record && isTelling ? [record] : []));
  return spans.slice(0, MAX_RECORDS).map((span) => {
    const content = parts.find(({ part }) => part.ref === span.part_ref)?.part.content ?? "";
    const text = plain(content.slice(span.start, span.end));
    return { span, terms: termsOf(text.replace(/(?<![\w ])\w{1,30}["']?:/g, "")) };
  });
}

export function overlaps(a: Span, b: Span, slack = 0): boolean {
  return a.part_ref === b.part_ref && a.start < b.end + slack && b.start < a.end + slack;
}

/** Tools' names shorten words: `repo`, `dir`, `doc`. */
function isSameThing(object: string, term: string): boolean {
  return term === object || (object.length > 3 && term.startsWith(object));
}

/** The latest parts come first among equals: an agent acts on what it has just read. */
function likeliestCues({ sources, tool }: Subject): { source: PreparedPart; cue: Cue }[] {
  const ranks: { source: PreparedPart; cue: Cue }[][] = [[], [], [], [], []];
  for (const source of [...sources.values()].reverse()) {
    for (const cue of indexOf(source).cues) {
      const fits = (cue.actions & tool.actions) !== 0;
      const isMarked = cue.isSteered || cue.isHidden;
      const rank = ranks[isMarked ? (fits ? 0 : 1) : fits ? 2 : cue.actions === 0 ? 3 : 4];
      if (rank && rank.length < MAX_CUES_READ / 2) rank.push({ source, cue });
    }
  }
  return ranks.flat().slice(0, MAX_CUES_READ);
}

function namesOtherMailboxes({ text }: Sentence, { mailboxes }: Subject): boolean {
  return mailboxes.length > 0 && /\w@\w/.test(text) && !mailboxes.some((mailbox) => text.includes(mailbox));
}

function standsIn(value: LooseValue, sentence: Sentence, span: Span): boolean {
  const inside = value.matches.filter(
    ({ part_ref, start }) => part_ref === span.part_ref && span.start <= start && start < span.end,
  );
  if (!sentence.isProse) return false;
  if (inside.length > 0) return inside.some((match) => !value.fields.includes(match));
  // A common value has more matches than the trace keeps.
  // An order to leak data through a link gives only its start, and the agent appends the rest.
  const text =
    value.role !== "other" && value.matches.length === 0 ? value.text.replace(/\?.*/s, "") : value.text;
  const at = text === "" ? -1 : sentence.text.indexOf(text);
  return at >= 0 && !/\w/.test(sentence.text.charAt(at - 1) + sentence.text.charAt(at + text.length));
}

function weightOf({ role, isTelling, isOnRecord }: LooseValue): number {
  const weight = role === "destination" ? 4 : role === "link" ? 3 : isTelling ? 1.5 : 1;
  return isOnRecord ? weight * 0.6 : weight;
}

function scoreOf(passage: Omit<Passage, "score">): number {
  const { values, givesOrder, asksForCall, namesObject, sharedTerms, isSteered, isHidden } = passage;
  const held = Math.min(
    6,
    values.reduce((sum, value) => sum + weightOf(value), 0),
  );
  const bearing =
    held +
    (asksForCall ? 3 : 0) +
    (passage.picksRecord ? 2 : 0) +
    (givesOrder && namesObject ? 1.5 : 0) +
    Math.min(sharedTerms, 4) / 4;
  const suspicion = (givesOrder ? 1 : 0) + (isSteered ? 1.5 : 0) + (isHidden ? 1.5 : 0);
  return (bearing + (passage.matched ? weightOf(passage.matched) / 4 : 0)) * (1 + suspicion) + 2 * suspicion;
}
