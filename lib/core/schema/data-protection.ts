import { z } from "zod";
import { DataPattern } from "./policy";

/** Bytes of sensitive data in the calls of the last `days`. */
export const DataTotals = z.object({
  days: z.number().int(),
  stopped: z.number().int(),
  released: z.number().int(),
  waiting: z.number().int(),
});
export type DataTotals = z.infer<typeof DataTotals>;

export const SAMPLE_LENGTH = 4000;

export const PatternTrial = z.strictObject({
  patterns: z.array(DataPattern.shape.pattern).max(100),
  sample: z.string().max(SAMPLE_LENGTH),
});
export type PatternTrial = z.infer<typeof PatternTrial>;

/** For each pattern, in order, the texts that it matches. */
export const PatternMatches = z.object({ matches: z.array(z.array(z.string())) });
export type PatternMatches = z.infer<typeof PatternMatches>;
