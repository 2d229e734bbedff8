import { ToolSet } from "@/lib/core/policy/tool-patterns";
import type { DataPolicy } from "@/lib/core/schema/policy";
import type { Detector } from "./detectors";
import { compilePattern, type Match } from "./own-pattern";

export interface OwnDetector extends Detector {
  matches(text: string): Match[];
}

export interface CompiledData {
  patterns: OwnDetector[];
  /** By detector, the tools that it does not stop. */
  exemptions: ReadonlyMap<string, ToolSet>;
}

export function compileData({ patterns = [], allow = [] }: DataPolicy = {}): CompiledData {
  const exemptions = new Map<string, ToolSet>();
  for (const [detector, entries] of Map.groupBy(allow, ({ detector }) => detector))
    exemptions.set(detector, new ToolSet(entries.flatMap(({ tools }) => tools)));
  return {
    patterns: patterns.map(({ id, pattern, then }) => ({
      id,
      finds: `a match of the pattern “${id}”`,
      action: then,
      matches: compilePattern(pattern),
    })),
    exemptions,
  };
}
