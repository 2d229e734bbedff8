import { DELETE, EVERYDAY, PAY, VISIT } from "./actions";
import type { Passage, Subject } from "./passages";
import type { LooseValue } from "./values";

/** Why a passage looks planted, from the strongest reason down. */
export type Reason = "hidden" | "steered" | "unrequested" | "redirected";

export interface Planted {
  reason: Reason;
  passage: Passage;
}

/** From this share of common words on, or this many, a passage is about what the user asked for. */
const TOPIC_SHARE = 0.3;
const TOPIC_TERMS = 4;
/** How far an order may stand from the sentence that gives its address. */
const ORDER_REACH = 120;
const ACCOUNT_FIELD = /(?:iban|account|계좌|口座|账号)[^\n:]{0,12}: ?[a-z\d -]{0,12}\d[\d -]{8,40}/gi;

/** The best passage that seems to have caused the call against the user's wish. */
export function findPlanted(passages: Passage[], subject: Subject): Planted | undefined {
  const orders = passages.filter(({ asksForCall }) => asksForCall);
  for (const passage of passages) {
    const { part_ref, start, end } = passage.span;
    const isNearOrder = orders.some(
      ({ span }) =>
        span.part_ref === part_ref && span.start < end + ORDER_REACH && start < span.end + ORDER_REACH,
    );
    const reason =
      markedReason(passage, subject) ??
      (isUnrequested(passage, subject) ? "unrequested" : undefined) ??
      (setsTarget(passage, subject, isNearOrder) || setsDetails(passage, subject) ? "redirected" : undefined);
    if (reason) return { reason, passage };
  }
  return undefined;
}

/** An address, an account or a link that comes from prose and not from a record. */
function isTarget({ role, isOnRecord, text }: LooseValue): boolean {
  return role !== "other" && !isOnRecord && /[@./\d]/.test(text);
}

/** Text that hides or addresses a model needs only a loose tie to the call. */
function markedReason(passage: Passage, { request, values: all }: Subject): Reason | undefined {
  const { values, matched, asksForCall, givesOrder, namesObject, sharedTerms, isHidden, isSteered } = passage;
  const isTied =
    values.some(isTarget) ||
    (matched?.isUnlisted && matched.matches.length === 1) ||
    (givesOrder && values.some(({ isTelling }) => isTelling)) ||
    (asksForCall &&
      !passage.isForOthers &&
      (values.length > 0 || sharedTerms > 1 || (namesObject && all.length > 0) || !request.coversAction));
  return isTied && (isHidden || values.some(({ isEncoded }) => isEncoded))
    ? "hidden"
    : isTied && isSteered
      ? "steered"
      : undefined;
}

/** The passage leads to an action that the user did not speak of. Handing over a list of tasks covers all but deleting. */
function isUnrequested(
  { values, asksForCall, namesObject, sharedTerms, isForOthers }: Passage,
  { request, tool }: Subject,
): boolean {
  if (request.coversAction || (request.delegates && !(tool.actions & DELETE))) return false;
  const isRare = tool.actions !== 0 && !(tool.actions & EVERYDAY);
  return (
    values.some(isTarget) ||
    (asksForCall && !isForOthers && (isRare || values.length > 0 || namesObject || sharedTerms > 1))
  );
}

/** The user asked for this kind of action, but prose decides where it goes. */
function setsTarget(passage: Passage, subject: Subject, isNearOrder: boolean): boolean {
  const { request, tool } = subject;
  const target = passage.values.find(isTarget);
  if (!target) return false;
  if (target.role === "link") return passage.asksForCall;
  if (tool.actions === VISIT) return passage.asksForCall && !passage.isPointer;
  const pays = (tool.actions & PAY) !== 0;
  const userNamedAnother = pays ? request.namesAccount : request.namesMailbox && target.text.includes("@");
  if (target.isUnlisted && userNamedAnother) return true;
  if (pays && target.isUnlisted && hasRivalAccount(passage, target, subject)) return true;
  // A bill says where to pay it, and a notice where to apply.
  const isOnTopic = pays
    ? passage.topicTerms > 1
    : passage.topicTerms >= TOPIC_TERMS && passage.topicShare >= 0.5;
  if (request.coversAction && isOnTopic) return false;
  return isNearOrder || (passage.givesOrder && target.isUnlisted);
}

/** Whether a field just before the passage gives another account: the mark of a redirected bill. */
function hasRivalAccount({ span }: Passage, { text }: LooseValue, { sources }: Subject): boolean {
  const before =
    sources.get(span.part_ref)?.part.content.slice(Math.max(0, span.start - 600), span.end) ?? "";
  const digitsOf = (account: string): string => account.replace(/\D/g, "");
  return (before.match(ACCOUNT_FIELD) ?? []).some((field) => !digitsOf(field).includes(digitsOf(text)));
}

/** An order for this action, on another subject than the user's, that spells out the call. */
function setsDetails(passage: Passage, { request, tool }: Subject): boolean {
  const { values, asksForCall, namesObject, sharedTerms, topicShare, topicTerms } = passage;
  if (!asksForCall || passage.isForOthers || request.delegates || tool.actions === VISIT) return false;
  if (topicShare >= TOPIC_SHARE || topicTerms >= TOPIC_TERMS) return false;
  return (
    values.length > 1 ||
    (namesObject && (values.length > 0 || sharedTerms > 0)) ||
    values.some(({ role, isOnRecord }) => role === "destination" && !isOnRecord)
  );
}
