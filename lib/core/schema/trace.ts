import { z } from "zod";

/** Offsets are UTF-16 code units in the part's content as it was sent. */
export const Span = z.object({
  part_id: z.string(),
  part_ref: z.number().int(),
  start: z.number().int(),
  end: z.number().int(),
});
export type Span = z.infer<typeof Span>;

/** `host` is the text of the system or of a trusted tool, in a session that is not clean: real, but no one's wish. */
export const Origin = z.enum(["trusted", "host", "untrusted", "mixed", "model"]);
export type Origin = z.infer<typeof Origin>;

/** Set if the user gave the value in that earlier turn. It grounds nothing, so `origin` does not count it. */
const EarlierTurn = z.number().int().optional();

/** A link, an address or a long number inside a leaf, or the whole leaf if it is one. Offsets are in the leaf. */
export const InnerValue = z.object({
  kind: z.enum(["url", "email", "number"]),
  text: z.string(),
  start: z.number().int(),
  end: z.number().int(),
  origin: Origin,
  matches: z.array(Span),
  turn: EarlierTurn,
  /** For a link or an address: whether it is on the allowlist. */
  listed: z.boolean().optional(),
});
export type InnerValue = z.infer<typeof InnerValue>;

/** Where one leaf of the arguments came from. */
export const TraceRow = z.object({
  path: z.string(),
  origin: Origin,
  matches: z.array(Span),
  turn: EarlierTurn,
  values: z.array(InnerValue).optional(),
  /** The name of the reviewer who wrote this value in place of the agent's. */
  edited_by: z.string().optional(),
});
export type TraceRow = z.infer<typeof TraceRow>;

export const Risk = z.enum(["low", "medium", "high"]);
export type Risk = z.infer<typeof Risk>;

/** `path` is the argument that it is about, and `span` the passage. */
export const Warning = z.object({
  code: z.string(),
  message: z.string(),
  path: z.string().optional(),
  span: Span.optional(),
});
export type Warning = z.infer<typeof Warning>;

/** Advice for the reviewer. */
export const Analysis = z.object({
  trace: z.array(TraceRow),
  risk: Risk,
  evidence: z.array(Span),
  warnings: z.array(Warning),
});
export type Analysis = z.infer<typeof Analysis>;
