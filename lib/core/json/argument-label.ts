import type { Json, JsonObject } from "@/lib/core/schema/common";
import { keysOf, membersOf } from "./pointer";

export function childLabel(parent: string, key: string, inList: boolean): string {
  if (inList) return `${parent}[${key}]`;
  if (!/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key)) return `${parent}[${JSON.stringify(key)}]`;
  return parent ? `${parent}.${key}` : key;
}

/** The name under which the console shows the argument at a JSON Pointer, such as `to[0]`. */
export function argumentLabel(args: JsonObject, pointer: string): string {
  let [label, value]: [string, Json] = ["", args];
  for (const key of keysOf(pointer)) {
    label = childLabel(label, key, Array.isArray(value));
    value = membersOf(value).find(([own]) => own === key)?.[1] ?? null;
  }
  return label;
}
