import { fieldError } from "@/lib/core/errors";
import { digestArgs } from "@/lib/core/json/digest";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import type { Json, JsonObject } from "@/lib/core/schema/common";

/** Stops soon after `most`. */
function countLeaves(value: Json, most: number): number {
  if (typeof value !== "object" || value === null) return 1;
  let count = 0;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    count += countLeaves(member, most - count);
    if (count > most) break;
  }
  return count || 1;
}

/** Arguments in the form in which they are stored, with the digest that approvals are bound to. */
export function sealArgs(args: JsonObject): { argsJson: string; argsDigest: string } {
  if (countLeaves(args, LIMITS.argsValues) > LIMITS.argsValues) {
    const message = `Arguments may hold at most ${LIMITS.argsValues} values. Split the call, or send a table as one text`;
    throw fieldError("/args", message, "too_large");
  }
  const argsJson = JSON.stringify(args);
  if (Buffer.byteLength(argsJson) > LIMITS.argsBytes) {
    throw fieldError("/args", `Arguments may take at most ${mebibytes(LIMITS.argsBytes)}`, "too_large");
  }
  return { argsJson, argsDigest: digestArgs(args) };
}
