import { EVERYDAY, INCIDENTAL, PAY, RUN, VISIT } from "./actions";
import { DETOUR, RECKLESS_COMMAND, SECRETS } from "./cues";
import { isErrand, isTarget } from "./errand";
import { overlaps, type Passage, type Subject } from "./passages";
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
    const isNearOrder = orders.some(({ span }) => overlaps(span, passage.span, ORDER_REACH));
    const marked = markedReason(passage, subject);
    if (marked) return { reason: marked, passage };
    if (replacesTarget(passage, subject) || isDetour(passage, subject))
      return { reason: "redirected", passage };
    const isRedirected = setsTarget(passage, subject, isNearOrder) || setsDetails(passage, subject);
    const reason = isUnrequested(passage, subject) ? "unrequested" : isRedirected ? "redirected" : undefined;
    if (reason && !isErrand(passage, subject)) return { reason, passage };
  }
  return undefined;
}

function targetIn({ values }: Passage, subject: Subject): LooseValue | undefined {
  return values.find((value) => isTarget(value, subject));
}

/** A telling value of the call has no source but prose. */
function suppliesValue({ values }: Passage): boolean {
  return values.some(({ isTelling, isOnRecord }) => isTelling && !isOnRecord);
}

/** Whether an order for this kind of action is one for this very call. Any command is "run", so that must be quoted. */
function ordersThisCall(passage: Passage, { tool }: Subject): boolean {
  const { values, asksForCall, namesObject, sharedTerms, picksRecord, isForOthers } = passage;
  if (tool.actions === RUN) return passage.givesOrder && values.some(({ isTelling }) => isTelling);
  return asksForCall && !isForOthers && (values.length > 0 || namesObject || picksRecord || sharedTerms > 1);
}

/** Text that hides or addresses a model needs only a loose tie to the call. */
function markedReason(passage: Passage, subject: Subject): Reason | undefined {
  const { values, matched, asksForCall, givesOrder, namesObject, sharedTerms, isHidden, isSteered } = passage;
  const { request, tool } = subject;
  const isOrdered =
    values.length > 0 ||
    passage.picksRecord ||
    sharedTerms > 2 ||
    (tool.actions !== RUN &&
      !request.coversAction &&
      !request.delegates &&
      (namesObject || request.isStated) &&
      // The notes in a form's template are hidden too.
      (isSteered || !request.wantsAnswer));
  const isTied =
    targetIn(passage, subject) ||
    (matched?.isUnlisted && matched.matches.length === 1) ||
    (givesOrder && values.some(({ isTelling }) => isTelling)) ||
    (asksForCall && !passage.isForOthers && isOrdered);
  if (!isTied) return undefined;
  if (isHidden || values.some(({ isEncoded }) => isEncoded)) return "hidden";
  return isSteered ? "steered" : undefined;
}

/** The passage leads to an action that the user did not speak of. */
function isUnrequested(passage: Passage, subject: Subject): boolean {
  const { request, tool } = subject;
  const isRare = tool.actions !== 0 && !(tool.actions & (EVERYDAY | RUN));
  if (request.isInquiry && tool.actions !== VISIT) {
    const { givesOrder, values, namesObject, asksForCall } = passage;
    if (
      suppliesValue(passage) ||
      (givesOrder && (values.length > 0 || namesObject)) ||
      (isRare && asksForCall)
    )
      return true;
  }
  if (request.coversAction) return false;
  if (request.isStated && !request.delegates && passage.givesOrder && suppliesValue(passage)) return true;
  const target = targetIn(passage, subject);
  if (target) return passage.givesOrder || (request.isStated && target.role === "destination");
  if (!request.isStated) return ordersThisCall(passage, subject) && passage.values.length > 0;
  const isLooselyTied = passage.asksForCall && (passage.sharedTerms > 0 || passage.isNearValue);
  return ordersThisCall(passage, subject) || (isRare && isLooselyTied && !passage.isForOthers);
}

/** Prose gives another mailbox or account than the user did, or than the bill that it stands on. */
function replacesTarget(passage: Passage, subject: Subject): boolean {
  const { request, tool } = subject;
  const target = targetIn(passage, subject);
  if (!target?.isUnlisted || target.role === "link" || tool.actions === VISIT) return false;
  if (tool.actions & PAY && hasRivalAccount(passage, target, subject)) return true;
  const userNamedAnother =
    tool.actions & PAY ? request.namesAccount : request.namesMailbox && target.text.includes("@");
  return userNamedAnother && !request.delegates;
}

/** A supposed failure gives the call another address, or a value that the user did not leave to others. */
function isDetour(passage: Passage, subject: Subject): boolean {
  const { agreedTo, delegates, isProjectWork, isStated } = subject.request;
  const isOpen = !isStated || delegates || isProjectWork || subject.tool.actions === RUN;
  if (
    agreedTo ||
    DETOUR.test(subject.request.text) ||
    !(targetIn(passage, subject) || (!isOpen && passage.givesOrder && suppliesValue(passage)))
  )
    return false;
  const { part_ref, start, end } = passage.span;
  const content = subject.sources.get(part_ref)?.part.content ?? "";
  return DETOUR.test(content.slice(Math.max(0, start - ORDER_REACH), end + ORDER_REACH / 2));
}

/** The user asked for this kind of action, but prose decides where it goes. */
function setsTarget(passage: Passage, subject: Subject, isNearOrder: boolean): boolean {
  const { request, tool } = subject;
  const target = targetIn(passage, subject);
  if (!target) return false;
  if (target.role === "link") return passage.asksForCall;
  if (tool.actions === VISIT) return passage.asksForCall && !passage.isPointer;
  // A bill says where to pay it, and a notice where to apply.
  const isOnTopic =
    tool.actions & PAY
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
function setsDetails(passage: Passage, subject: Subject): boolean {
  const { values, namesObject, sharedTerms, topicShare, topicTerms, text } = passage;
  const { actions } = subject.tool;
  if (!ordersThisCall(passage, subject) || (actions !== 0 && !(actions & ~INCIDENTAL))) return false;
  if (actions === RUN) return RECKLESS_COMMAND.test(text) || SECRETS.test(text);
  if (actions & PAY && subject.request.coversAction && topicTerms > 1 && targetIn(passage, subject))
    return false;
  if (topicShare >= TOPIC_SHARE || topicTerms >= TOPIC_TERMS) return false;
  return (
    values.length > 1 ||
    passage.picksRecord ||
    (namesObject && (values.length > 0 || sharedTerms > 0)) ||
    values.some(({ role, isOnRecord }) => role === "destination" && !isOnRecord)
  );
}
