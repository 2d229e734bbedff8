import { z } from "zod";
import { Email, Name, Note, Timestamp } from "./common";
import { Effect } from "./policy";

export const KillScope = z
  .strictObject({
    agent: Name,
    tool: Name,
    effect: Effect,
    tenant: Name,
    principal: Name,
    email: Email.describe("Narrows the scope to the sessions whose principal has this address"),
  })
  .partial()
  .refine(
    ({ email: _, ...named }) => Object.keys(named).length <= 1,
    "Name one of agent, tool, effect, tenant and principal",
  );
export type KillScope = z.infer<typeof KillScope>;

const NAMED_BY = ["agent", "tool", "tenant", "principal"] as const;
export type NamedBy = (typeof NAMED_BY)[number];

/** The part of a scope that someone can misspell. */
export function scopedName(scope: KillScope): { by: NamedBy; value: string } | undefined {
  const by = NAMED_BY.find((one) => scope[one] !== undefined);
  return by && { by, value: scope[by] ?? "" };
}

/** Says that a scope stops nothing, and what may have been meant. Only someone who `seesAll` can be told for certain. */
export function describeMiss(
  { by, value }: { by: string; value: string },
  { suggestions }: Pick<KillReach, "suggestions">,
  seesAll: boolean,
): string {
  const miss = seesAll
    ? `No ${by} “${value}” is known, so this stops nothing now.`
    : `None of the calls that you can see has the ${by} “${value}”, so this may stop nothing.`;
  const alike = suggestions.slice(0, 3).join("” or “");
  return `${miss} ${alike ? `Did you mean “${alike}”?` : "Check the spelling."}`;
}

export const SetKillSwitch = z.strictObject({
  engaged: z.boolean(),
  scope: KillScope.nullish(),
  reason: Note.default(""),
});
export type SetKillSwitch = z.infer<typeof SetKillSwitch>;

/** An empty `scope` means everything. */
export const KillSwitch = z.object({
  scope: KillScope,
  reason: z.string(),
  engaged_by: z.string(),
  engaged_at: Timestamp,
});
export type KillSwitch = z.infer<typeof KillSwitch>;

export const KillSwitches = z.object({
  engaged: z.boolean(),
  switches: z.array(KillSwitch),
  /** Only in the answer to engaging a switch whose name matches nothing. */
  warning: z.string().optional(),
});
export type KillSwitches = z.infer<typeof KillSwitches>;

/** `suggestions` are names in the policy or in live sessions that contain the scope's value. */
export const KillReach = z.object({
  live_sessions: z.number().int(),
  open_calls: z.number().int(),
  suggestions: z.array(z.string()),
  /** The name that a switch would get, in its real spelling. Left out if the value matches nothing. */
  name: z.string().optional(),
});
export type KillReach = z.infer<typeof KillReach>;

export const KillReachQuery = z
  .object({
    /** Everything, when left out. */
    by: z.enum(["agent", "tool", "effect", "tenant", "principal"]).optional(),
    value: Name.optional(),
  })
  .refine(({ by, value }) => by || !value, { path: ["by"], message: "Required with `value`" });
export type KillReachQuery = z.infer<typeof KillReachQuery>;

/** Null unless the store was restored, and the kill switch for everything has not been released since. */
export const Restore = z.object({ backup_made_at: Timestamp.nullable() });
export type Restore = z.infer<typeof Restore>;
