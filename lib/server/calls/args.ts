import { fieldError } from "@/lib/core/errors";
import { digestArgs } from "@/lib/core/json/digest";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { Runtime } from "@/lib/server/store/runtime";
import { runTask } from "@/lib/server/tasks/run-task";

export interface SealedArgs {
  argsJson: string;
  argsDigest: string;
}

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
export async function sealArgs(runtime: Runtime, args: JsonObject, sender: string): Promise<SealedArgs> {
  if (countLeaves(args, LIMITS.argsValues) > LIMITS.argsValues) {
    const message = `Arguments may hold at most ${LIMITS.argsValues} values. Split the call, or send a table as one text`;
    throw fieldError("/args", message, "too_large");
  }
  const argsJson = JSON.stringify(args);
  if (Buffer.byteLength(argsJson) > LIMITS.argsBytes) {
    throw fieldError("/args", `Arguments may take at most ${mebibytes(LIMITS.argsBytes)}`, "too_large");
  }
  const subject = { policy: runtime.control.cached.policy, argsJson, args, family: sender };
  return { argsJson, argsDigest: await runTask(runtime, "digest", subject, null) };
}

export interface SealedFacts {
  factsJson: string | null;
  factsDigest: string | null;
}

/** Facts in the form in which they are stored, with the digest that a redemption must bring again. */
export function sealFacts(facts: JsonObject | undefined): SealedFacts {
  if (!facts) return { factsJson: null, factsDigest: null };
  const factsJson = JSON.stringify(facts);
  if (Buffer.byteLength(factsJson) > LIMITS.factsBytes)
    throw fieldError("/facts", `Facts may take at most ${LIMITS.factsBytes / 1024} KiB`, "too_large");
  return { factsJson, factsDigest: digestArgs(facts, "/facts") };
}
