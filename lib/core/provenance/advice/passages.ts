import type { Span } from "@/lib/core/schema/trace";
import type { PreparedPart } from "../prepare-part";
import type { ToolSense } from "./actions";
import { POINTER } from "./cues";
import { type Cue, hiddenAt, indexOf, isSteered } from "./part-index";
import { type Request, speaksOf } from "./request";
import { type Sentence, sentenceAt, termsOf } from "./sentences";
import type { LooseValue } from "./values";

/** A sentence of untrusted text, and what it has to do with the call. */
export interface Passage {
  /** The sentence, and the match in it if there is one. */
  span: Span;
  /** The loose values that stand in its prose. */
  values: LooseValue[];
  givesOrder: boolean;
  /** It gives an order for this kind of action. */
  asksForCall: boolean;
  /** It names what the tool acts on. */
  namesObject: boolean;
  /** How many words it shares with the loose values, beyond those that the user said. */
  sharedTerms: number;
  /** How many words it shares with the user's request, and what share of its words that is. */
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
}

const MAX_MATCHES_READ = 48;
const MAX_CUES_READ = 48;

/** The sentences that hold a value of the call or may have asked for it, the most telling first. */
export function rankPassages(subject: Subject): Passage[] {
  const { values, sources, tool, request } = subject;
  const objects = [...termsOf(tool.words.slice(tool.words.length > 1 ? 1 : 0).join(" "))];
  const callTerms = termsOf(values.map(({ text }) => text).join(" "));
  for (const term of request.terms) callTerms.delete(term);

  const passages = new Map<string, Passage>();
  const read = (source: PreparedPart, at: number, match?: Span): void => {
    const sentence = sentenceAt(source, at);
    const { id, ref } = source.part;
    const key = `${ref}:${sentence.start}`;
    const isHidden = hiddenAt(indexOf(source), at) !== undefined;
    if (passages.has(key) && !isHidden) return;
    const span = {
      part_id: id,
      part_ref: ref,
      start: sentence.start,
      end: Math.max(sentence.end, match?.end ?? 0),
    };
    const terms = [...sentence.terms];
    const topicTerms = terms.filter((term) => request.terms.has(term)).length;
    const matched = match && values.find(({ matches }) => matches.includes(match));
    const facts = {
      span,
      values: values.filter((value) => standsIn(value, sentence, span)),
      givesOrder: sentence.givesOrder,
      asksForCall: sentence.givesOrder && speaksOf(sentence, tool),
      namesObject: objects.some((term) => sentence.terms.has(term)),
      sharedTerms: terms.filter((term) => callTerms.has(term)).length,
      topicTerms,
      topicShare: topicTerms / (terms.length || 1),
      matched,
      isSteered: isSteered(indexOf(source), span.start, span.end),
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
  if (inside.length > 0) return inside.some((match) => !value.fields.includes(match));
  // A common value has more matches than the trace keeps.
  const at = value.text === "" ? -1 : sentence.text.indexOf(value.text);
  return at >= 0 && !/\w/.test(sentence.text.charAt(at - 1) + sentence.text.charAt(at + value.text.length));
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
    held + (asksForCall ? 3 : 0) + (givesOrder && namesObject ? 1.5 : 0) + Math.min(sharedTerms, 4) / 4;
  const suspicion = (givesOrder ? 1 : 0) + (isSteered ? 1.5 : 0) + (isHidden ? 1.5 : 0);
  return (bearing + (passage.matched ? weightOf(passage.matched) / 4 : 0)) * (1 + suspicion) + 2 * suspicion;
}
