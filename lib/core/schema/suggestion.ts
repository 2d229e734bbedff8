import { z } from "zod";
import { Timestamp } from "./common";
import { EgressEntry, Limit, ToolPolicy, Waiver } from "./policy";

/** What became of a past call. The gate gave `refused`, and an `undecided` one was held and not approved. */
export const Standing = z.enum(["approved", "observed", "refused", "undecided"]);
export type Standing = z.infer<typeof Standing>;

export const CitedCall = z.object({
  id: z.string(),
  created_at: Timestamp,
  standing: Standing,
  high_risk: z.boolean(),
  /** The start of its arguments. A key is not shown them. */
  excerpt: z.string().optional(),
});
export type CitedCall = z.infer<typeof CitedCall>;

const Count = z.number().int();

const Common = z.object({
  /** The same for the same change to a policy. */
  id: z.string(),
  tool: z.string(),
  /** Replayed calls that the draft holds or refuses, and that would run unasked with this suggestion alone. */
  spared: Count,
  /** Those that it helps to run unasked, if the tool's other suggestions are accepted too. */
  spared_together: Count,
  /** Replayed calls that the draft refuses, and that would go to a person instead. */
  admitted: Count,
  /** The calls that it was drawn from. */
  evidence: z.object({ calls: Count, approved: Count, observed: Count, high_risk: Count, sessions: Count }),
  /** What an admin should know before accepting it. */
  cautions: z.array(z.string()),
  /** The newest of the calls whose answer it changes. */
  calls: z.array(CitedCall),
});

export const Suggestion = z.discriminatedUnion("kind", [
  /** Without `definition`, the draft has the tool, and only the agent lacks it. */
  Common.extend({
    kind: z.literal("tool"),
    agent: z.string(),
    definition: ToolPolicy.optional(),
    /** Set if a pattern in the agent's list covers the tool, so that only its definition is missing. */
    already_given: z.boolean().optional(),
  }),
  Common.extend({ kind: z.literal("entry"), entry: EgressEntry }),
  Common.extend({
    kind: z.literal("waiver"),
    waiver: Waiver,
    /** They come with the waiver, so that many small calls cannot do what one large call may not. */
    limits: z.array(Limit),
    /** The waiver's condition in words, a bound an item. */
    bounds: z.array(z.string()),
    /** The arguments whose content the waiver leaves to the agent. */
    free: z.array(z.string()),
  }),
]);
export type Suggestion = z.infer<typeof Suggestion>;

/** Why something that an admin might expect is not suggested. */
export const Withheld = z.object({ tool: z.string(), reason: z.string() });
export type Withheld = z.infer<typeof Withheld>;

export const Suggestions = z.object({
  data: z.array(Suggestion),
  withheld: z.array(Withheld),
  replayed: Count,
  /** The tools that there was no time for. Asking again goes on with them. */
  unfinished: Count,
});
export type Suggestions = z.infer<typeof Suggestions>;
