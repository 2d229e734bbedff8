import { fieldError } from "@/lib/core/errors";
import { LIMITS, mebibytes } from "@/lib/core/limits";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import { childPath, type Located, membersOf } from "./pointer";

/** Each leaf's path repeats its parents' keys, so one long key over many leaves would make a trace of gigabytes. */
const MAX_TOTAL_PATH_LENGTH = 16 * LIMITS.argsBytes;

/** Every value without members, in order. That includes null and empty arrays and objects, but not `args` itself. */
export function leavesOf(args: JsonObject): Located[] {
  const leaves: Located[] = [];
  let totalPathLength = 0;
  const visit = (path: string, value: Json): void => {
    totalPathLength += path.length;
    if (totalPathLength > MAX_TOTAL_PATH_LENGTH) {
      const limit = mebibytes(MAX_TOTAL_PATH_LENGTH);
      throw fieldError("/args", `The paths of all values together exceed the limit of ${limit}`, "too_large");
    }
    const members = membersOf(value);
    if (members.length === 0 && path !== "") leaves.push({ path, value });
    for (const [key, member] of members) visit(childPath(path, key), member);
  };
  visit("", args);
  return leaves;
}
