import { childPath } from "@/lib/core/json/pointer";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import type { DestinationKind, DestinationRule, ToolPolicy } from "@/lib/core/schema/policy";
import { nameWords } from "./name-words";

const DEEPEST = 3;
const MOST_KEYS = 40;
const MOST_ITEMS = 100;
/** Any other key is likely to be data, such as an address. */
const FIELD_NAME = /^\p{L}[\p{L}\d_-]{0,39}$/u;

const KINDS: { kind: DestinationKind; key: RegExp; value?: RegExp }[] = [
  { kind: "url", key: /\b(urls?|webhook)$/, value: /^https?:\/\/\S+$/i },
  { kind: "email", key: /^b?cc$/, value: /^([^<>@]*<)?[^\s<>@/]+@[^\s<>@/]+>?$/ },
  {
    kind: "account",
    key: /\b(iban|(to|payee|recipient|destination) account|account number)$|^account$/,
    value: /^[A-Z]{2}\d{2}( ?[A-Z\d]){11,30}$/,
  },
  { kind: "channel", key: /\bchannels?( id)?$/ },
];
const SENDING = /\b(send|post|publish|reply|forward|share|notify|invite|upload|transfer|pay)\b/;

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function guessKind(key: string, values: Json[]): DestinationKind | undefined {
  const given = values.flat().filter((value) => value !== null && value !== "");
  if (!given.every((value) => typeof value === "string")) return undefined;
  const byValue = KINDS.find(
    ({ value }) => given.length > 0 && given.every((text) => text.length < 2048 && value?.test(text)),
  );
  return (byValue ?? KINDS.find((kind) => kind.key.test(nameWords(key))))?.kind;
}

/** A schema that all of `values` fit, and that repeats none of them. Adds the destinations that it meets to `found`. */
function draftSchema(values: Json[], path: string, depth: number, found: DestinationRule[]): JsonObject {
  const types = [...new Set(values.map(typeOf))].sort();
  const schema: JsonObject = { type: types.length > 1 ? types : (types[0] ?? "null") };
  if (depth > DEEPEST) return schema;

  const items = values.filter(Array.isArray).flat();
  if (items.length > 0 && items.length <= MOST_ITEMS)
    schema.items = draftSchema(items, `${path}/*`, depth + 1, found);

  const objects = values.filter(isJsonObject);
  if (objects.length === 0) return schema;
  const allKeys = [...new Set(objects.flatMap(Object.keys))];
  const keys = allKeys.filter((key) => FIELD_NAME.test(key)).slice(0, MOST_KEYS);
  const properties = keys.map((key) => {
    const members = objects.flatMap((object) => (Object.hasOwn(object, key) ? [object[key] ?? null] : []));
    const kind = guessKind(key, members);
    if (kind) found.push({ path: childPath(path, key), kind });
    return [key, draftSchema(members, childPath(path, key), depth + 1, found)];
  });
  return {
    ...schema,
    required: keys.filter((key) => objects.every((object) => Object.hasOwn(object, key))),
    ...(keys.length === allKeys.length && { additionalProperties: false }),
    properties: Object.fromEntries(properties),
  };
}

/** The agent wrote the name and the attempts, so nothing in them can make the draft a read or spare it a person. */
export function draftTool(name: string, attempts: JsonObject[]): ToolPolicy {
  const destinations: DestinationRule[] = [];
  const args = attempts.length > 0 ? draftSchema(attempts, "", 0, destinations) : undefined;
  return {
    effect: destinations.length > 0 || SENDING.test(nameWords(name)) ? "send" : "write",
    args,
    ...(destinations.length > 0 && { destinations }),
    approval: "always",
  };
}
