import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import { fieldError } from "@/lib/core/errors";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import { digitsOf, isString } from "./exact-json";
import { leavesOf } from "./leaves";

/** RFC 8785 knows only doubles. Any other number stands as it was written. */
function canonicalWithDigits(value: Json): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonicalWithDigits(item ?? null))}]`;
  if (!isJsonObject(value)) return digitsOf(value) ?? (canonicalize(value) as string);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${canonicalize(key)}:${canonicalWithDigits(value[key] as Json)}`)}}`;
}

/** The SHA-256 of the RFC 8785 form, in hex. `field` is where the object stands in its request. */
export function digestArgs(args: JsonObject, field = "/args"): string {
  try {
    return hash("sha256", canonicalize(args) as string, "hex");
  } catch {
    const broken = leavesOf(args).find(
      ({ path, value }) => !path.isWellFormed() || (isString(value) && !value.isWellFormed()),
    );
    if (!broken) return hash("sha256", canonicalWithDigits(args), "hex");
    throw fieldError(
      `${field}${broken.path.toWellFormed()}`,
      `${broken.path.isWellFormed() ? "The value" : "A key"} holds half a surrogate pair, which parsers read differently`,
    );
  }
}
