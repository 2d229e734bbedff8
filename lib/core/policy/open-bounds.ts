import { isJsonObject, type Json } from "@/lib/core/schema/common";
import type { ToolPolicy } from "@/lib/core/schema/policy";
import { type Clause, type Operator, type Reference, writeReference } from "./conditions";
import { fieldsOfSchema } from "./fields";

const UPPER_BOUNDS = new Set<Operator>(["at_most", "below"]);
const LOWER_BOUNDS = new Set<Operator>(["at_least", "above", "is", "one_of"]);

function forbidsNegatives(schema: Json | undefined): boolean {
  if (!isJsonObject(schema)) return false;
  const least = schema.minimum ?? schema.exclusiveMinimum;
  return schema.type === "string" || "enum" in schema || (typeof least === "number" && least >= 0);
}

/** The arguments that a condition bounds only from above, so that any negative number passes. */
export function openBelow(clauses: Clause[] | undefined, tools: ToolPolicy[]): Reference[] {
  const comparisons = (clauses ?? []).filter((clause) => "subject" in clause);
  return [...Map.groupBy(comparisons, ({ subject }) => writeReference(subject))].flatMap(([place, tests]) => {
    const subject = tests.find(({ operator }) => UPPER_BOUNDS.has(operator))?.subject;
    if (subject?.source !== "args" || tests.some(({ operator }) => LOWER_BOUNDS.has(operator))) return [];
    const isBoundedBy = ({ args }: ToolPolicy): boolean =>
      forbidsNegatives(fieldsOfSchema(args).find((field) => writeReference(field) === place)?.schema);
    return tools.length > 0 && tools.every(isBoundedBy) ? [] : subject;
  });
}
