import { childLabel } from "@/lib/core/json/argument-label";
import { childPath, membersOf } from "@/lib/core/json/pointer";
import type { Json, JsonObject } from "@/lib/core/schema/common";

export interface ArgumentLeaf {
  /** The JSON Pointer by which the trace names it. */
  pointer: string;
  /** As in code: `to[0]`, `headers["Reply To"]`. No two leaves share one. */
  label: string;
  /** An empty list or object is a leaf too. */
  value: Json;
  /** The label of the outermost list that it is in. */
  list?: string;
}

export function argumentLeaves(args: JsonObject): ArgumentLeaf[] {
  const leaves: ArgumentLeaf[] = [];
  function visit(value: Json, pointer: string, label: string, list?: string): void {
    const children = membersOf(value);
    if (children.length === 0 && pointer) leaves.push({ pointer, label, value, list });
    const inList = Array.isArray(value);
    for (const [key, child] of children) {
      visit(
        child,
        childPath(pointer, key),
        childLabel(label, key, inList),
        list ?? (inList ? label : undefined),
      );
    }
  }
  visit(args, "", "");
  return leaves;
}
