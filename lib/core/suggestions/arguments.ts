// What each argument of one call would need for a waiver: a bound, and of which kind, or none.
import { scanArgs } from "@/lib/core/dlp/scan-args";
import type { CompiledTool } from "@/lib/core/gate/compiled-policy";
import { childPath, isUnder } from "@/lib/core/json/pointer";
import type { Comparison, Literal, Reference } from "@/lib/core/policy/conditions";
import { nameWords } from "@/lib/core/policy/name-words";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import type { Evidence } from "./evidence";
import {
  isCode,
  isCreating,
  isMessage,
  isMoney,
  isQuantity,
  isRemark,
  isSecret,
  isTarget,
  isTime,
  isUnit,
} from "./names";

const DEEPEST = 3;
const MOST_FIELDS = 40;
const MOST_ITEMS = 20;
const LONGEST_VALUE = 200;
/** Any other key is likely to be data. */
const FIELD_NAME = /^[\p{L}_][\p{L}\d_-]{0,39}$/u;

/** A value in the arguments or the facts that is not an object of further fields. */
export interface Field {
  keys: string[];
  /** The keys with dots between them. */
  name: string;
  path: string;
  value: Json;
}

export interface Argument extends Field {
  role:
    | "destination" // must be on the allowlist
    | "range" // must lie between two numbers
    | "choice" // must be among values that were seen
    | "tied" // must be the principal's own
    | "free"
    | "unfit"; // can be neither bounded nor left free
  /** For a tied one. */
  ties?: Comparison[];
}

export function fieldsOf(object: JsonObject, parents: string[] = []): Field[] {
  return Object.entries(object).flatMap(([key, value]) => {
    const keys = [...parents, key];
    const inner = isJsonObject(value) && keys.length < DEEPEST ? fieldsOf(value, keys) : [];
    return inner.length > 0 ? inner : { keys, name: keys.join("."), path: keys.reduce(childPath, ""), value };
  });
}

export function argument({ keys }: Pick<Field, "keys">): Reference {
  return { source: "args", keys };
}

export function fact({ keys }: Field): Reference {
  return { source: "facts", keys };
}

export function factsOf({ facts = {} }: Evidence): Field[] {
  return fieldsOf(facts)
    .slice(0, MOST_FIELDS)
    .filter(({ keys }) => keys.every((key) => FIELD_NAME.test(key)));
}

/** Whether a policy may repeat the value. An internal tool's arguments have met no detector yet. */
export function isQuotable(value: Json): value is Literal {
  if (typeof value === "object") return value === null;
  const text = String(value);
  // A value that names a secret, as a form's field does, may have that secret beside it.
  if (text.length > LONGEST_VALUE || /[\p{Cc}\p{Cs}]/u.test(text) || isSecret(text)) return false;
  return scanArgs({ value }, [], []).findings.length === 0;
}

function principalIn({ principal }: Evidence, value: Json): Reference | undefined {
  const key = (["id", "email"] as const).find((one) => principal[one] === value);
  return key && { source: "principal", keys: [key] };
}

/**
 * The clauses by which an argument is the principal, or names a record that the host says is theirs. The record of
 * `order_id` is the fact `order`. A fact that merely equals the argument may be its echo, and bounds nothing.
 */
function tiesOf(field: Field, call: Evidence, facts: Field[]): Comparison[] | undefined {
  const own = principalIn(call, field.value);
  if (own) return [{ subject: argument(field), operator: "is", value: own }];
  if (typeof field.value !== "string" && typeof field.value !== "number") return undefined;
  const record = nameWords(field.name).replace(/ (id|uuid|number)$/, "");
  for (const one of facts) {
    const owner = principalIn(call, one.value);
    const [isOfRecord, isFlat] = [
      nameWords(one.keys.slice(0, -1).join(" ")) === record,
      one.keys.length === 1,
    ];
    if (owner && (isOfRecord || (isFlat && nameWords(one.name).startsWith(`${record} `))))
      return [{ subject: fact(one), operator: "is", value: owner }];
  }
  return undefined;
}

/**
 * Whether the field is words or a time beside what the call does. Words must have nowhere to go but to listed people,
 * into the organisation's own records, or onto a payment.
 */
function isIncidental({ keys, value }: Field, tool: CompiledTool, call: Evidence, pays: boolean): boolean {
  const key = keys.at(-1) as string;
  if (typeof value !== "string" && value !== null) return false;
  const reachesPeople = call.destinations.some(
    ({ kind, path }) =>
      kind !== "url" && kind !== "account" && tool.destinations.some((rule) => isUnder(path, rule.path)),
  );
  if (reachesPeople && (isRemark(key) || isMessage(key))) return true;
  if (isTime(key)) return tool.internal === true && isCreating(tool.name);
  const isPoint = nameWords(tool.name).includes(nameWords(key));
  return isRemark(key) && !isPoint && (tool.internal === true || pays);
}

/** In a clean session nobody has steered the agent, so only what says how much or runs as code needs a bound. */
function isFreeWhileClean({ name, value }: Field): boolean {
  if (typeof value === "boolean" || isCode(name) || isQuantity(name) || isUnit(name)) return false;
  return typeof value !== "number" || isTarget(name);
}

/** Undefined for a call with more fields than a condition should name. */
export function readArguments(
  tool: CompiledTool,
  call: Evidence,
  whileClean: boolean,
): Argument[] | undefined {
  const fields = fieldsOf(call.args).sort((a, b) => (a.name < b.name ? -1 : 1));
  if (fields.length > MOST_FIELDS || !fields.every(({ keys }) => keys.every((key) => FIELD_NAME.test(key))))
    return undefined;
  const facts = factsOf(call);
  const pays = fields.some(({ name, value }) => typeof value === "number" && isMoney(name));
  return fields.map((field): Argument => {
    const { name, path, value } = field;
    const as = (role: Argument["role"]): Argument => ({ ...field, role });
    if (tool.destinations.some((rule) => [path, `${path}/*`].includes(rule.path))) return as("destination");
    if (isSecret(name)) return as("unfit");
    if (typeof value === "number" && isQuantity(name)) return as("range");
    const ties = tiesOf(field, call, facts);
    if (ties) return { ...as("tied"), ties };
    if (whileClean ? isFreeWhileClean(field) : isIncidental(field, tool, call, pays)) return as("free");
    const items = Array.isArray(value) ? value : [value];
    return as(items.length <= MOST_ITEMS && items.every(isQuotable) ? "choice" : "unfit");
  });
}
