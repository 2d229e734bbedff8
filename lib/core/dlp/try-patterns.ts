import { fieldError } from "@/lib/core/errors";
import type { PatternMatches, PatternTrial } from "@/lib/core/schema/data-protection";
import { compilePattern } from "./own-pattern";
import { readingsOf } from "./readings";

/** What the gate would find if the sample were an argument, in its text or in any decoding of it. */
export function tryPatterns({ patterns, sample }: PatternTrial): PatternMatches {
  const readings = readingsOf(sample);
  const matches = patterns.map((pattern, index) => {
    try {
      return [...new Set(readings.flatMap(compilePattern(pattern)).map(({ text }) => text))];
    } catch (error) {
      throw fieldError(`/patterns/${index}`, `Not a usable pattern: ${(error as Error).message}`);
    }
  });
  return { matches };
}
