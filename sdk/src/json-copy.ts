import { types } from "node:util";
import { CountersignError } from "./errors.js";
import { holdsExact, readJson, writeExact } from "./exact-json.js";
import { messageOf } from "./result-text.js";
import type { JsonObject } from "./wire.js";

function refuseLoss(key: string, value: unknown): unknown {
  const isLost =
    typeof value === "number"
      ? !Number.isFinite(value)
      : typeof value === "function" || types.isMap(value) || types.isSet(value);
  if (isLost) throw new Error(`"${key}" has no JSON form`);
  return writeExact(key, value);
}

/** A copy, refused if JSON would silently turn a value into something else. */
export function jsonCopy(value: unknown, of: "args" | "facts"): JsonObject {
  try {
    const text = JSON.stringify(value, refuseLoss);
    return holdsExact(value) ? (readJson(text) as JsonObject) : JSON.parse(text);
  } catch (cause) {
    const name = of === "args" ? "arguments" : of;
    throw new CountersignError(`bad_${of}`, `The ${name} must be JSON: ${messageOf(cause)}`, { cause });
  }
}
