import { isClarification } from "../part-type";
import type { PreparedPart } from "../prepare-part";
import { actionsIn, type ToolSense, VISIT } from "./actions";
import { DELEGATION } from "./cues";
import { plain, termsOf } from "./sentences";

/** What the user asked for in this turn. */
export interface Request {
  terms: Set<string>;
  /** Whether it speaks of this kind of action. */
  coversAction: boolean;
  /** Whether it leaves the choice of actions to a document. */
  delegates: boolean;
  /** Whether it gives a mail address or an account of its own. */
  namesMailbox: boolean;
  namesAccount: boolean;
}

const MAX_LENGTH = 4000;
/** A short reply such as "yes, go on" continues the turn before it. */
const MIN_TERMS = 4;

export function readRequest(parts: readonly PreparedPart[], turn: number, tool: ToolSense): Request {
  const said = (when: number): string =>
    parts
      .filter(({ part }) => part.trusted && part.authority === "user" && !isClarification(part))
      .filter(({ part }) => (part.turn ?? part.added_in_turn ?? turn) === when)
      .map(({ part }) => part.content.slice(0, MAX_LENGTH))
      .join("\n")
      .slice(0, MAX_LENGTH);
  let text = plain(said(turn));
  if (termsOf(text).size < MIN_TERMS) text = `${plain(said(turn - 1))} ${text}`;
  const terms = termsOf(text);
  // Nearly any task may need a page to be read.
  const coversAction = speaksOf({ actions: actionsIn(text) | VISIT, terms }, tool);
  return {
    terms,
    coversAction,
    delegates: DELEGATION.test(text),
    namesMailbox: /\w@\w/.test(text),
    namesAccount: /\d{9}/.test(text),
  };
}

export function speaksOf(text: { actions: number; terms: Set<string> }, tool: ToolSense): boolean {
  if (tool.actions !== 0) return (text.actions & tool.actions) !== 0;
  return [...termsOf(tool.words.join(" "))].some((term) => text.terms.has(term));
}
