// The places that a condition can read, as a tool's schema declares them or as calls have had them.
import { membersOf } from "@/lib/core/json/pointer";
import { isJsonObject, type Json } from "@/lib/core/schema/common";
import type { KnownField } from "@/lib/core/schema/simulation";

const MOST_DEPTH = 5;

const TYPES = new Map<Json | undefined, KnownField["type"]>([
  ["string", "text"],
  ["number", "number"],
  ["integer", "number"],
  ["boolean", "boolean"],
]);

/** `schema` is the field's own. */
export type DeclaredField = KnownField & { schema: Json };

export function fieldsOfSchema(schema: Json | undefined, parent: string[] = []): DeclaredField[] {
  if (!isJsonObject(schema) || parent.length === MOST_DEPTH) return [];
  return membersOf(schema.properties ?? null).flatMap(([key, member]) => {
    const keys = [...parent, key];
    const inner = fieldsOfSchema(member, keys);
    const item = isJsonObject(member) ? (member.items ?? member) : null;
    const type = isJsonObject(item) ? TYPES.get(item.type) : undefined;
    return inner.length > 0 ? inner : { source: "args", keys, type, schema: member };
  });
}

export function fieldsOfValue(source: KnownField["source"], value: Json, keys: string[] = []): KnownField[] {
  if (isJsonObject(value) && keys.length < MOST_DEPTH)
    return Object.entries(value).flatMap(([key, member]) => fieldsOfValue(source, member, [...keys, key]));
  return [{ source, keys, type: TYPES.get(typeof (Array.isArray(value) ? value[0] : value)) }];
}
