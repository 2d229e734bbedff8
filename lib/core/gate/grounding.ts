import { digestArgs } from "@/lib/core/json/digest";
import { scalarText } from "@/lib/core/json/exact-json";
import { leavesOf } from "@/lib/core/json/leaves";
import { isUnder, type Located } from "@/lib/core/json/pointer";
import { isAskedFor } from "@/lib/core/provenance/advice/request";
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
  return value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

/** An empty value elsewhere may erase something, so only an empty destination counts as absent. */
function guardedLeaves(tool: CompiledTool, args: JsonObject): Located[] {
  return leavesOf(args).filter(
    ({ path, value }) =>
      (tool.guard?.some((pattern) => isUnder(path, pattern)) ?? true) &&
      !(isEmpty(value) && tool.destinations.some((rule) => isUnder(path, rule.path))),
  );
}

function whyUntraced(tool: CompiledTool, args: JsonObject, trace: TraceRow[]): string | undefined {
  const guarded = guardedLeaves(tool, args);
  const trusted = new Set(trace.flatMap((row) => (row.origin === "trusted" ? [row.path] : [])));
  const loose = guarded.find(({ path }) => !trusted.has(path));
  if (loose) {
    return trace.some(({ path, origin }) => path === loose.path && origin === "host")
      ? `The argument ${loose.path} is real, but the user did not name it, and outside text has reached this session.`
      : `The argument ${loose.path} does not stand in the user's request or other trusted text.`;
  }
  if (
    !guarded.some(
      ({ value }) =>
        [
          ...scalarText(value)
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

/** Once outside text may have steered the agent, the user's values may be serving another's wish. */
function whyDoubted({ tool, clean, parts, turn, analysis }: Case): string | undefined {
  if (clean) return undefined;
  if (!isAskedFor(tool, parts(), turn)) return "The user's request does not ask for this kind of action.";
  return analysis().risk === "high" ? "This call is rated high risk." : undefined;
}

/** Why the user's words do not account for this call; undefined if they do. */
export function whyUngrounded(call: Case): Reason | undefined {
  const { tool, args, analysis, isRepeat, destinations } = call;
  const message = whyUntraced(tool, args, analysis().trace) ?? whyDoubted(call);
  if (message) return { code: "ungrounded", message };
  if (!isRepeat) return undefined;
  const same = destinations.length > 0 ? "to the same destinations" : "with the same guarded values";
  return { code: "repeat", message: `This turn already has a ${tool.name} call ${same}.` };
}

/** The same for two calls of a tool to the same destinations, or else with the same guarded values, however spelt or ordered. */
export function repeatKey({ tool, args, destinations }: Case): string {
  // A link that the policy did not declare must not make a second mail to the same people a new one.
  const declared = destinations.filter(({ path }) =>
    tool.destinations.some((rule) => isUnder(path, rule.path)),
  );
  const telling = [declared, destinations].find((some) => some.length > 0) ?? guardedLeaves(tool, args);
  const values = telling.map(({ value }) => folded(scalarText(value)));
  return digestArgs({ tool: tool.name, values: [...new Set(values)].sort() });
}
