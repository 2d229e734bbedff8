import { digestArgs } from "@/lib/core/json/digest";
import { leavesOf } from "@/lib/core/json/leaves";
import { keysOf } from "@/lib/core/json/pointer";
import type { CheckedDestination, Requirement } from "@/lib/core/schema/call";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { CompiledTool } from "./compiled-policy";

/** A remembered approval that is still good, for the session and tool of the call being judged. */
export interface UsableGrant {
  id: string;
  free: string[];
  pin: string;
}

interface Pinned {
  args: JsonObject;
  /** The approval was for this state of things. */
  facts?: JsonObject;
  destinations: CheckedDestination[];
  /** Who had to approve: a grant does not outlive a change of reviewers. */
  requirement: Requirement;
}

function isWithin(path: string, pointer: string): boolean {
  return path === pointer || path.startsWith(`${pointer}/`);
}

/** Equal for two calls that differ only inside the freed arguments, and go to the same places. */
export function pinOf({ args, facts, destinations, requirement }: Pinned, free: string[]): string {
  const without = (value: Json, paths: string[][]): Json => {
    if (paths.some((keys) => keys.length === 0)) return null;
    if (paths.length === 0 || value === null || typeof value !== "object") return value;
    const inside = (key: string): string[][] =>
      paths.flatMap(([first, ...rest]) => (first === key ? [rest] : []));
    if (Array.isArray(value)) return value.map((item, index) => without(item, inside(String(index))));
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, without(member, inside(key))]),
    );
  };
  const places = destinations.map(({ path, value }) => [path, value]);
  return digestArgs({ args: without(args, free.map(keysOf)), places, requirement, ...(facts && { facts }) });
}

/** Why a reviewer may not free this argument; undefined if they may. */
export function whyNotFree(
  pointer: string,
  tool: CompiledTool,
  call: Omit<Pinned, "requirement">,
): string | undefined {
  if (!leavesOf(call.args).some(({ path }) => isWithin(path, pointer)))
    return "The call has no such argument";
  const keys = keysOf(pointer);
  const overlaps = (pattern: string): boolean =>
    keysOf(pattern).every((key, index) => index >= keys.length || key === "*" || key === keys[index]);
  const isDestination =
    tool.destinations.some((rule) => overlaps(rule.path)) ||
    call.destinations.some(({ path }) => isWithin(path, pointer));
  return isDestination ? "A destination cannot be freed" : undefined;
}
