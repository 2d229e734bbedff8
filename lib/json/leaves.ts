import type { Json, JsonObject } from "@/lib/schema/common";
import { childPath, type Located, membersOf } from "./pointer";

/** Every value without members, in order. That includes null and empty arrays and objects, but not `args` itself. */
export function leavesOf(args: JsonObject): Located[] {
  const leaves: Located[] = [];
  const visit = (path: string, value: Json): void => {
    const members = membersOf(value);
    if (members.length === 0 && path !== "") leaves.push({ path, value });
    for (const [key, member] of members) visit(childPath(path, key), member);
  };
  visit("", args);
  return leaves;
}
