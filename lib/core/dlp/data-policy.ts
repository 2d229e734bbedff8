import type { DataPolicy } from "@/lib/core/schema/policy";
import type { Detector } from "./detectors";
import { compilePattern, type Match } from "./own-pattern";

export interface OwnDetector extends Detector {
  matches(text: string): Match[];
}

export interface CompiledData {
  patterns: OwnDetector[];
  /** By tool, the detectors that do not stop it. */
  exemptions: ReadonlyMap<string, ReadonlySet<string>>;
}

export function compileData({ patterns = [], allow = [] }: DataPolicy = {}): CompiledData {
  const exemptions = new Map<string, Set<string>>();
  for (const { detector, tools } of allow) {
    for (const tool of tools) exemptions.set(tool, (exemptions.get(tool) ?? new Set()).add(detector));
  }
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
