// How one entry of a policy differs from what it was, field by field.
import { isSame } from "@/lib/core/json/is-same";
import { counted } from "@/lib/core/schema/counted";

const MOST_NAMED = 3;
const LONGEST_VALUE = 40;
const ALL_OF = new Intl.ListFormat("en");

/** Fields that decide whether a person is asked come first, since a long summary is cut short on screen. */
const FIRST = ["approval", "effect", "then", "quorum", "passkey", "exclude_principal", "group"];
const SECONDS = new Set(["expires_in", "redeem_within", "window", "escalate_after"]);
const WORDS = new Map([
  ["args", "JSON Schema"],
  ["defined_as", "text of the definition"],
  ["exclude_principal", "four eyes"],
  ["expires_in", "time to decide"],
  ["group", "reviewer group"],
  ["max", "maximum"],
  ["quorum", "approvals needed"],
  ["redeem_within", "time to run once approved"],
  ["when", "condition"],
]);

export function listOf(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return ALL_OF.format(more > 1 ? [...names.slice(0, MOST_NAMED), counted(more, "other")] : names);
}

export function quoted(name: string): string {
  return `“${name}”`;
}

function fieldsOf(entry: object): Record<string, unknown> {
  const { reviewers, ...own } = entry as { reviewers?: object };
  const { escalate, ...fields } = { quorum: 1, ...own, ...reviewers } as {
    escalate?: { after: number; group: string };
  };
  return { ...fields, escalate_to: escalate?.group, escalate_after: escalate?.after };
}

function inShort(field: string, value: unknown): string | undefined {
  if (typeof value === "number") return SECONDS.has(field) ? counted(value, "second") : String(value);
  const text = isNames(value)
    ? listOf(value.map(quoted)) || "none"
    : typeof value === "string" && quoted(value);
  return text && text.length <= LONGEST_VALUE ? text : undefined;
}

function isNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

function describeField(field: string, was: unknown, is: unknown): string[] {
  const name = WORDS.get(field) ?? field.replaceAll("_", " ");
  if (typeof (was ?? is) === "boolean") return !was === !is ? [] : [`${name} turned ${is ? "on" : "off"}`];
  if (isNames(was) && isNames(is)) {
    const [old, fresh] = [new Set(was), new Set(is)];
    return Object.entries({ added: fresh.difference(old), removed: old.difference(fresh) }).flatMap(
      ([verb, names]) => (names.size > 0 ? `${name} ${verb}: ${listOf([...names].map(quoted))}` : []),
    );
  }
  const [from, to] = [was, is].map((value) => inShort(field, value));
  // An entry that names no tools is for all of them.
  if (field === "tools")
    return [`tools from ${was ? (from ?? "some") : "all"} to ${is ? (to ?? "some") : "all"}`];
  if (is === undefined) return [from ? `${name} ${from} removed` : `${name} removed`];
  if (was === undefined) return [to ? `${name} set to ${to}` : `${name} added`];
  return [from && to ? `${name} from ${from} to ${to}` : `${name} changed`];
}

/** As in "approvals needed from 3 to 1". Empty if both say the same in different ways. */
export function describeFields(before: object, after: object): string[] {
  const [old, fresh] = [fieldsOf(before), fieldsOf(after)];
  return [...new Set([...FIRST, ...Object.keys(old), ...Object.keys(fresh)])].flatMap((field) =>
    isSame(old[field], fresh[field]) ? [] : describeField(field, old[field], fresh[field]),
  );
}
