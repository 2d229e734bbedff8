import { fieldError } from "@/lib/errors";
import { digestArgs } from "@/lib/json/digest";
import { LIMITS, mebibytes } from "@/lib/limits";
import type { JsonObject } from "@/lib/schema/common";

/** Arguments in the form in which they are stored, with the digest that approvals are bound to. */
export function sealArgs(args: JsonObject): { argsJson: string; argsDigest: string } {
  const argsJson = JSON.stringify(args);
  if (Buffer.byteLength(argsJson) > LIMITS.argsBytes) {
    throw fieldError("/args", `Arguments may take at most ${mebibytes(LIMITS.argsBytes)}`, "too_large");
  }
  return { argsJson, argsDigest: digestArgs(args) };
}
