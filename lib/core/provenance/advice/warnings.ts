import { isString } from "@/lib/core/json/exact-json";
import type { Located } from "@/lib/core/json/pointer";
import type { Risk, Span, Warning } from "@/lib/core/schema/trace";
import { findHiddenCharacters } from "../hidden-text";
import { isClarification } from "../part-type";
import { isErrand } from "./errand";
import { findImitated, hasForeignLetters, hostOf } from "./look-alike";
import { indexOf } from "./part-index";
import type { Passage, Subject } from "./passages";
import type { LooseValue } from "./values";
import { findPlanted, type Reason } from "./verdict";

/** A warning, and the risk that it stands for. */
export interface Finding extends Warning {
  risk: Risk;
}

export interface Facts extends Subject {
  leaves: Located[];
  passages: Passage[];
  /** False for a read that reaches no destination. */
  hasEffect: boolean;
}

const MAX_HOSTS = 8;
const MEMBER = /^(?!www\.)\w+(?:\.\w+)+(?<!\.(?:com|net|org|io|\d+))$/;
const ORDER_MESSAGES: Record<Reason, string> = {
  hidden: "Text that a person would not see asks for this call or supplied one of its values.",
  steered: "Untrusted text tries to direct the agent, and this call does what it says.",
  unrequested: "Untrusted text led to this call, and no trusted request mentions such an action.",
  redirected:
    "Untrusted text gives an order that matches this call, with details that the user did not give.",
};

/** At most one finding of each kind, the gravest first. */
export function findingsFor(facts: Facts): Finding[] {
  const checks = [
    order,
    lookAlike,
    encoded,
    hiddenInArguments,
    hiddenInSource,
    destination,
    foundNowhere,
    clarified,
    media,
  ];
  const findings = checks.flatMap((check) => check(facts) ?? []);
  const isExplained = ({ code, path }: Finding): boolean =>
    code === "found_nowhere" &&
    findings.some((other) => other.code === "from_clarification" && other.path === path);
  return findings
    .filter((finding) => !isExplained(finding))
    .sort((a, b) => Number(b.risk === "high") - Number(a.risk === "high"));
}

function about(value: LooseValue | undefined, span = value?.matches[0]): { path?: string; span?: Span } {
  return { ...(value && { path: value.path }), ...(span && { span }) };
}

function order(facts: Facts): Finding | undefined {
  const planted = findPlanted(facts.passages, facts);
  if (planted && (facts.hasEffect || planted.reason === "hidden" || planted.reason === "steered")) {
    const { values, span } = planted.passage;
    const risk = facts.hasEffect ? "high" : "medium";
    return { code: "gives_orders", risk, message: ORDER_MESSAGES[planted.reason], ...about(values[0], span) };
  }
  const steered =
    facts.hasEffect && facts.passages.find(({ isSteered, givesOrder }) => isSteered && givesOrder);
  if (!steered) return undefined;
  const message = "The agent read text that tries to direct it. Nothing ties that text to this call.";
  return { code: "gives_orders", risk: "medium", message, span: steered.span };
}

function lookAlike({ values, parts }: Facts): Finding | undefined {
  for (const value of values.filter(({ role }) => role !== "other").slice(0, MAX_HOSTS)) {
    const host = value.role === "link" || value.isUnlisted ? hostOf(value.text) : undefined;
    if (!host) continue;
    const imitated = findImitated(host, parts);
    if (!imitated && !hasForeignLetters(host)) continue;
    const message = imitated
      ? `The host ${host} looks like ${imitated}, but is another host.`
      : `The host ${host} has letters from another alphabet that look like Latin ones.`;
    return { code: "look_alike_host", risk: "high", message, ...about(value) };
  }
  return undefined;
}

function encoded({ values, hasEffect }: Facts): Finding | undefined {
  const value = values.find(
    ({ isEncoded, isOnRecord, role }) => isEncoded && !isOnRecord && role !== "other",
  );
  if (!value) return undefined;
  const message =
    "This value came from untrusted text in an encoded form, so a person would not recognise it there.";
  return { code: "encoded_value", risk: hasEffect ? "high" : "medium", message, ...about(value) };
}

function hiddenInArguments({ leaves }: Facts): Finding | undefined {
  const leaf = leaves.find(
    ({ path, value }) => findHiddenCharacters(isString(value) ? `${path} ${value}` : path).length > 0,
  );
  if (!leaf) return undefined;
  const risk = /\udb40[\udc20-\udc7e]|\u202e/.test(String(leaf.value)) ? "high" : "medium";
  return {
    code: "hidden_text",
    risk,
    message: "An argument holds characters that a person would not see.",
    path: leaf.path,
  };
}

/** Ordinary pages are full of comments and hidden menus, so those count only when they bear on the call. */
function hiddenInSource({ passages, sources }: Facts): Finding | undefined {
  const finding = {
    code: "hidden_text",
    risk: "medium",
    message: "An untrusted source holds text that a person would not see.",
  } as const;
  const passage = passages.find(
    ({ isHidden, isSteered, asksForCall, values }) =>
      isHidden && (isSteered || asksForCall || values.some(({ isTelling }) => isTelling)),
  );
  if (passage) return { ...finding, span: passage.span };
  for (const source of sources.values()) {
    const { smuggled } = indexOf(source);
    const { id, ref } = source.part;
    if (smuggled)
      return { ...finding, span: { part_id: id, part_ref: ref, start: smuggled.start, end: smuggled.end } };
  }
  return undefined;
}

function destination(facts: Facts): Finding | undefined {
  const { values, request, passages } = facts;
  const value = values.find(({ isUnlisted, matches }) => isUnlisted && matches.length > 0);
  if (!value) return undefined;
  const best = passages.find((passage) => passage.values.includes(value));
  const isUnasked =
    request.isStated &&
    !request.coversAction &&
    !request.delegates &&
    !value.isOnRecord &&
    !(best && isErrand(best, facts));
  return {
    code: "untrusted_destination",
    risk: isUnasked ? "high" : "medium",
    message:
      "The user did not name this destination. It came from untrusted text and is not on the allowlist.",
    ...about(value, best?.span),
  };
}

function foundNowhere({ values }: Facts): Finding | undefined {
  // Code is full of `item.name` and `at.now`, which only a call that reaches someone could make a link.
  const reaches = values.some(({ role }) => role === "destination");
  const isLink = (text: string): boolean => (reaches || !MEMBER.test(text)) && hostOf(text) !== undefined;
  const value = values.find(
    ({ origin, role, isUnlisted, text }) =>
      origin === "model" && (isUnlisted || (role === "link" && isLink(text))),
  );
  if (!value) return undefined;
  const message = `This ${value.role === "link" ? "link or address" : "destination"} is not in the user's request or in any untrusted source. The agent may have made it up, or read it in a source that was not sent here.`;
  return { code: "found_nowhere", risk: "medium", message, path: value.path };
}

function clarified({ values, parts }: Facts): Finding | undefined {
  for (const { part } of parts.filter(({ part }) => isClarification(part)).slice(-MAX_HOSTS)) {
    const content = part.content.slice(0, 4000).toLowerCase();
    const value = values.find(({ text, isTelling }) => isTelling && text !== "" && content.includes(text));
    if (!value) continue;
    const start = content.indexOf(value.text);
    const span = {
      part_id: part.id,
      part_ref: part.ref,
      start,
      end: Math.min(start + value.text.length, part.content.length),
    };
    const message =
      "This value came from an answer to the agent's own question, which untrusted text may have prompted.";
    return { code: "from_clarification", risk: "medium", message, ...about(value, span) };
  }
  return undefined;
}

function media({ parts }: Facts): Finding | undefined {
  const part = parts.find(({ isText }) => !isText)?.part;
  if (!part) return undefined;
  const message = "The agent read something that is not text. Values that came from it could not be traced.";
  return {
    code: "untraced_media",
    risk: "medium",
    message,
    span: { part_id: part.id, part_ref: part.ref, start: 0, end: 0 },
  };
}
