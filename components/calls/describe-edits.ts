import { argumentLabel } from "@/lib/core/json/argument-label";
import type { Call, CallEdit } from "@/lib/core/schema/call";

const MOST_NAMED = 3;
const ALL_OF = new Intl.ListFormat("en");

/** "Ann edited to[0] and body." An edit that an earlier version stored has no name. */
export function describeEdits({ args }: Pick<Call, "args">, edits: CallEdit[]): string {
  if (edits.length === 0) return "A reviewer edited the arguments.";
  return edits
    .map(({ person, paths }) => {
      const names = paths.slice(0, MOST_NAMED).map((path) => `“${argumentLabel(args, path)}”`);
      if (paths.length > MOST_NAMED) names.push(`${paths.length - MOST_NAMED} more`);
      return `${person.name} edited ${ALL_OF.format(names) || "the arguments"}.`;
    })
    .join(" ");
}
