import { readDestinations } from "@/lib/core/egress/read-destinations";
import { digestArgs } from "@/lib/core/json/digest";
import { leavesOf } from "@/lib/core/json/leaves";
import { isUnder, type Located } from "@/lib/core/json/pointer";
import type { Reason } from "@/lib/core/schema/call";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { TraceRow } from "@/lib/core/schema/trace";
import type { CompiledTool } from "./compiled-policy";
import { folded } from "./folded";
import type { Case } from "./types";

/** A shorter value stands in trusted text by chance too often to show that the user asked for this call. */
const TELLING_LENGTH = 4;

const INNER_KINDS = { url: "a link", email: "an address", number: "a long number" };

function isEmpty(value: Json): boolean {
  return value === "" || (Array.isArray(value) && value.length === 0);
}

/** An empty value elsewhere may erase something, so only an empty list of destinations counts as absent. */
function guardedLeaves(tool: CompiledTool, args: JsonObject): Located[] {
  return leavesOf(args).filter(
    ({ path, value }) =>
      value !== null &&
      (tool.guard?.some((pattern) => isUnder(path, pattern)) ?? true) &&
      !(isEmpty(value) && tool.destinations.some((rule) => isUnder(path, rule.path))),
  );
}

function whyUntraced(tool: CompiledTool, args: JsonObject, trace: TraceRow[]): string | undefined {
  const guarded = guardedLeaves(tool, args);
  const trusted = new Set(trace.flatMap((row) => (row.origin === "trusted" ? [row.path] : [])));
  const loose = guarded.find(({ path }) => !trusted.has(path));
  if (loose) return `The argument ${loose.path} does not stand in the user's request or other trusted text.`;
  if (
    !guarded.some(
      ({ value }) =>
        [
          ...String(value)
            .trim()
            .slice(0, 2 * TELLING_LENGTH),
        ].length >= TELLING_LENGTH,
    )
  ) {
    return "No guarded argument is long enough to show that the user asked for this call.";
  }
  for (const row of trace) {
    const stray = row.values?.find((value) => value.origin !== "trusted");
    if (stray) return `The argument ${row.path} carries ${INNER_KINDS[stray.kind]} that trusted text lacks.`;
  }
  return undefined;
}

/** Why the user's words do not account for this call; undefined if they do. */
export function whyUngrounded({ tool, args, analysis, isRepeat }: Case): Reason | undefined {
  const untraced = whyUntraced(tool, args, analysis().trace);
  if (untraced) return { code: "ungrounded", message: untraced };
  if (!isRepeat) return undefined;
  return {
    code: "repeat",
    message: `This turn already has a ${tool.name} call with the same guarded values.`,
  };
}

/** The same for two calls of a tool with the same guarded values, however they are spelt or ordered. */
export function repeatKey(tool: CompiledTool, args: JsonObject): string {
  const addresses = new Map<string, string[]>();
  for (const { path, value } of readDestinations(args, tool.destinations, { undeclared: true })
    .destinations) {
    addresses.set(path, [...(addresses.get(path) ?? []), value]);
  }
  const values = guardedLeaves(tool, args).flatMap(({ path, value }) => addresses.get(path) ?? String(value));
  return digestArgs({ tool: tool.name, values: [...new Set(values.map(folded))].sort() });
}
