import type { JsonObject } from "@/lib/core/schema/common";

const FILTER = { $ref: "#/$defs/filter" };

/** `children` comes before `op`, so each alternative reads all that is below it before it finds that it is wrong. */
export function filterSchema(combinator: "oneOf" | "anyOf" = "oneOf"): JsonObject {
  const branches = ["and", "or", "not"].map((op) => ({
    type: "object",
    required: ["children", "op"],
    properties: { children: { type: "array", items: FILTER }, op: { const: op } },
  }));
  const leaf = { type: "object", required: ["field"], properties: { field: { type: "string" } } };
  return {
    type: "object",
    properties: { filter: FILTER },
    $defs: { filter: { [combinator]: [...branches, leaf] } },
  };
}

export function nestedFilter(depth: number, leaf: JsonObject = { field: "name" }): JsonObject {
  return depth === 0 ? leaf : { children: [nestedFilter(depth - 1, leaf)], op: "not" };
}

export function rows(count: number): { name: string }[] {
  return Array.from({ length: count }, (_, index) => ({ name: `row ${index}` }));
}
