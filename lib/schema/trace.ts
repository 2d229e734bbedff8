import { z } from "zod";

/** Offsets are UTF-16 code units in the part's content as it was sent. */
export const Span = z.object({
  part_id: z.string(),
  part_ref: z.number().int(),
  start: z.number().int(),
  end: z.number().int(),
});
export type Span = z.infer<typeof Span>;

export const Origin = z.enum(["trusted", "untrusted", "mixed", "model"]);
export type Origin = z.infer<typeof Origin>;

/** Where one leaf of the arguments came from. */
export const TraceRow = z.object({ path: z.string(), origin: Origin, matches: z.array(Span) });
export type TraceRow = z.infer<typeof TraceRow>;

export const Risk = z.enum(["low", "medium", "high"]);
export type Risk = z.infer<typeof Risk>;

export const Warning = z.object({ code: z.string(), message: z.string() });
export type Warning = z.infer<typeof Warning>;

/** Advice for the reviewer. */
export const Analysis = z.object({
  trace: z.array(TraceRow),
  risk: Risk,
  evidence: z.array(Span),
  warnings: z.array(Warning),
});
export type Analysis = z.infer<typeof Analysis>;
