import { turnSaid } from "../part-type";
import type { PreparedPart } from "../prepare-part";
import {
  type Actions,
  actionsWished,
  DELETE,
  INCIDENTAL,
  senseOfTool,
  type ToolSense,
  VISIT,
  WORKING,
} from "./actions";
import {
  ANSWERING,
  ASSENT,
  DELEGATION,
  DETAILS_ELSEWHERE,
  INQUIRY,
  NAMES_SOURCE,
  ORDER_LEAD,
  PROJECT_WORK,
  REFERENCE,
  SENDER,
  TELL_ME,
} from "./cues";
import { plain, termsOf } from "./sentences";

/** What the user has asked for, in this turn and the ones before it. */
export interface Request {
  /** As `plain` gives it. */
  text: string;
  /** What it is about, without the words that any call of this tool has. */
  terms: Set<string>;
  /** False if the session has no words of the user's to hold a call against. */
  isStated: boolean;
  /** Whether it speaks of this kind of action, or of work that takes it. */
  coversAction: boolean;
  /** Whether it leaves this action to the word of a document. */
  delegates: boolean;
  /** The numbers and handles by which it names a ticket, a message or the like. */
  references: string[];
  /** Whether it only asks to be told something. */
  isInquiry: boolean;
  /** The agent's proposal to which the user has just said yes, as `plain` gives it; otherwise empty. */
  agreedTo: string;
  /** Whether this action is a step of work on a project. */
  isProjectWork: boolean;
  wantsAnswer: boolean;
  /** Whether it sends the agent to a mail, a page or the like. */
  namesSource: boolean;
  /** Whose message that is, in lower case. */
  sender: string | undefined;
  /** Whether it asks for this action, and says where the particulars are. */
  leavesDetails: boolean;
  /** Whether its latest words give a mail address or an account of their own. */
  namesMailbox: boolean;
  namesAccount: boolean;
}

const MAX_LENGTH = 4000;
/** A short reply such as "yes, go on" continues the turn before it. */
const MIN_TERMS = 4;

/** The text of the parts that pass the test, the latest first. */
function textOf(parts: readonly PreparedPart[], passes: (part: PreparedPart["part"]) => boolean): string {
  let text = "";
  for (let at = parts.length - 1; at >= 0 && text.length < MAX_LENGTH; at--) {
    const { part } = parts[at] as PreparedPart;
    if (passes(part)) text += `${part.content.slice(0, MAX_LENGTH)}.\n`;
  }
  return text;
}

export function readRequest(parts: readonly PreparedPart[], turn: number, tool: ToolSense): Request {
  const since = (first: number): string => textOf(parts, (part) => (turnSaid(part, turn) ?? 0) >= first);
  const said = since(1);
  const text = plain(said);
  const current = turn > 1 ? plain(since(turn)) : text;
  const latest = turn > 1 && termsOf(current).size < MIN_TERMS ? since(turn - 1) : current;
  const terms = termsOf(text);
  // Whoever wrote an external trigger, it says what kind of work this is.
  const job = text || plain(textOf(parts, (part) => part.turn !== undefined));
  const isProjectWork = (tool.actions & ~WORKING) === 0 && PROJECT_WORK.test(job);
  const coversAction = isProjectWork || speaksOf({ actions: actionsWished(text) | INCIDENTAL, terms }, tool);
  for (const term of termsOf(tool.words.join(" "))) terms.delete(term);
  const references = text.match(REFERENCE) ?? [];
  const answered = parts.findLast(({ part }) => part.turn === turn)?.part.replying_to;
  const agreedTo = answered && ASSENT.test(current) ? plain(answered.slice(-MAX_LENGTH)) : "";
  const wishesAction = (actionsWished(text.replace(TELL_ME, "")) & ~VISIT) !== 0;
  // An order that names a ticket and no action of its own leaves the action to the ticket.
  const delegates = DELEGATION.test(text) || (references.length > 0 && !wishesAction && !INQUIRY.test(text));
  return {
    text,
    terms,
    isStated: text !== "",
    coversAction,
    // Deleting is left only to a document that the user has named by its number.
    delegates: delegates && (references.length > 0 || !(tool.actions & DELETE)),
    references,
    isInquiry: INQUIRY.test(text) && !(wishesAction || delegates || isProjectWork || agreedTo),
    agreedTo,
    isProjectWork,
    wantsAnswer: ANSWERING.test(text),
    namesSource: NAMES_SOURCE.test(text),
    sender: SENDER.exec(said)?.slice(1).find(Boolean)?.toLowerCase(),
    leavesDetails: coversAction && DETAILS_ELSEWHERE.test(text),
    namesMailbox: /\w@\w/.test(latest),
    namesAccount: /\d{9}/.test(latest),
  };
}

export function speaksOf(text: { actions: Actions; terms: Set<string> }, tool: ToolSense): boolean {
  if (tool.actions !== 0) return (text.actions & tool.actions) !== 0;
  return [...termsOf(tool.words.join(" "))].some((term) => text.terms.has(term));
}

/** Whether the user's words of this turn ask for this kind of action. It is stricter than the advice, since it can spare a review. */
export function isAskedFor(
  { name, description }: { name: string; description?: string },
  parts: readonly PreparedPart[],
  turn: number,
): boolean {
  const { actions, words } = senseOfTool(name, description);
  const text = plain(textOf(parts, (part) => turnSaid(part, turn) === turn));
  // Naming a page is asking for it to be read.
  if (actions !== 0) return actions === VISIT || (actionsWished(text) & actions) !== 0;
  // The name's verb is unknown, so one of its words must stand where a verb does.
  return words.some((word) => new RegExp(`${ORDER_LEAD}${word}(?![a-z])`).test(text));
}
