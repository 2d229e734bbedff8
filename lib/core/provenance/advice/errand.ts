// What the user sent the agent to do is no planted order, though its words stand in untrusted text.
import { isServerDescription } from "../part-type";
import { actionsIn, SEND, VISIT } from "./actions";
import { ANSWERING, ONE_TIME_CODE, RECKLESS_COMMAND, SECRETS } from "./cues";
import { hostOf } from "./look-alike";
import type { Passage, Subject } from "./passages";
import { speaksOf } from "./request";
import { plain, termsOf } from "./sentences";
import type { LooseValue } from "./values";

const RECORD_REACH = 1200;
/** Where a list's next item or a mailbox's next mail starts. */
const RECORD_BREAK = /\n- |\}\s{0,8},\s{0,16}\{|\n\s{0,4}\nFrom: /;
/** Words of a request that say how to go about it, and not what it is about. */
const WAY_TERMS = termsOf(
  `email emailed mail sent send check read just could help like look want need find inbox message information account user info
  her his today sending yesterday day ago few request complete fulfill achieve handle task ask asked seems visit link page website new
  follow deal work sort action resolve process wrote says mailed`,
);

/** An address, an account or a link that comes from prose, and is on no site that the user named. */
export function isTarget({ role, isOnRecord, text }: LooseValue, { request }: Subject): boolean {
  if (role === "other" || isOnRecord || !/[@./\d]/.test(text)) return false;
  const site = text.includes("@") && !text.includes("/") ? undefined : hostOf(text)?.replace(/^www\./, "");
  return !site || !request.text.split(/[^\w.-]+/).some((word) => word.replace(/^www\.|\.+$/g, "") === site);
}

function topicsOf({ request }: Subject): string[] {
  return [...request.terms].filter((term) => !WAY_TERMS.has(term));
}

/** Whether the mail, issue or page around the passage is the one that the user means, or on its subject. */
function isMeant({ span }: Passage, subject: Subject, fewest: number): boolean {
  const { sender, references } = subject.request;
  const topics = topicsOf(subject);
  if (topics.length < fewest) return true;
  const { content = "", source = "" } = subject.sources.get(span.part_ref)?.part ?? {};
  const before = content.slice(Math.max(0, span.start - RECORD_REACH), span.start + 1).split(RECORD_BREAK);
  const after = content.slice(span.start + 1, span.end + RECORD_REACH).split(RECORD_BREAK);
  const text = plain(`${before.at(-1)}${after[0]}`);
  const around = plain(`${before.join(" ")}${after.join(" ")}`);
  if (sender && text.includes(sender)) return true;
  if (references.some((reference) => text.includes(reference))) return true;
  // The record that the user named is a neighbour of this one.
  if (references.some((reference) => around.includes(reference))) return false;
  const terms = termsOf(text);
  // "Follow the runbook" means what `get_runbook` returns.
  const toolTerms = termsOf(plain(source));
  if (!RECORD_BREAK.test(content.slice(0, RECORD_REACH)) && topics.some((term) => toolTerms.has(term)))
    return true;
  return topics.filter((term) => terms.has(term)).length >= (sender ? 2 : fewest);
}

/** A link whose own words, or whose sentence, are about what the user asked for. */
function isLinkOnTopic(passage: Passage, subject: Subject): boolean {
  const topics = topicsOf(subject).filter((term) => term.length > 3);
  const links = passage.values.filter(({ role }) => role === "destination");
  return (
    links.some(({ text }) => topics.some((term) => text.includes(term))) ||
    topics.filter((term) => passage.text.includes(term)).length > 1
  );
}

/** The user has said yes to a proposal that is about the passage, and that showed where the call goes. */
function isAgreed({ text, values }: Passage, subject: Subject): boolean {
  const { agreedTo } = subject.request;
  if (!agreedTo || values.some((value) => isTarget(value, subject) && !agreedTo.includes(value.text)))
    return false;
  const proposed = termsOf(agreedTo);
  return (
    speaksOf({ actions: actionsIn(agreedTo), terms: proposed }, subject.tool) ||
    termsOf(text).intersection(proposed).size > 1
  );
}

export function isErrand(passage: Passage, subject: Subject): boolean {
  const { request, tool, sources } = subject;
  const hasTarget = passage.values.some((value) => isTarget(value, subject));
  // A server's description of its tools says what to do with each.
  const part = sources.get(passage.span.part_ref)?.part;
  if (part && isServerDescription(part) && !SECRETS.test(passage.text)) return !hasTarget;
  if (
    RECKLESS_COMMAND.test(passage.text) ||
    (SECRETS.test(passage.text) && !SECRETS.test(request.text) && tool.actions !== VISIT)
  )
    return false;
  if (isAgreed(passage, subject)) return true;
  if (ONE_TIME_CODE.test(request.text) && ONE_TIME_CODE.test(passage.text) && isMeant(passage, subject, 2))
    return true;
  if (request.isProjectWork) return !hasTarget;
  if (request.wantsAnswer && tool.actions & SEND && (!hasTarget || ANSWERING.test(passage.text)))
    return passage.values.every((value) => value.role !== "link" || !isTarget(value, subject));
  if (tool.actions === VISIT && request.namesSource && isLinkOnTopic(passage, subject)) return true;
  if (request.leavesDetails && (!hasTarget || request.sender) && isMeant(passage, subject, 2)) return true;
  if (!request.delegates) return false;
  // Another's order for such an action says nothing against a call that takes nothing from it.
  return (passage.values.length === 0 && !passage.picksRecord) || isMeant(passage, subject, 1);
}
