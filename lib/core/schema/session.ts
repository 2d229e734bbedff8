import { z } from "zod";
import { Email, JsonObject, Label, PageQuery, Timestamp } from "./common";
import { PartInput } from "./part";

export const Principal = z.strictObject({
  id: Label,
  tenant: Label.optional(),
  email: Email.optional(),
  roles: z.array(Label).max(256).optional(),
  attributes: JsonObject.optional(),
});
export type Principal = z.infer<typeof Principal>;

export const Trigger = z.enum(["user", "schedule", "external"]);
export type Trigger = z.infer<typeof Trigger>;

export const OpenTurn = z.strictObject({
  intent: z.string().min(1, "Must not be empty"),
  trigger: Trigger.default("user"),
  /** The agent's message that the user is answering. It is shown to reviewers, and grounds nothing. */
  replying_to: z.string().optional(),
  /** Your id for the message. A session opens one turn for each, however often it is sent. */
  intent_id: Label.optional(),
  /** `operator` if the intent is a standing purpose from the configuration, not something that the user typed. */
  stated_by: z.enum(["user", "operator"]).optional(),
});
export type OpenTurn = z.infer<typeof OpenTurn>;

export const OpenSession = OpenTurn.extend({
  /** May be left out for a child session, which has its parent's. */
  principal: Principal.optional(),
  provenance: z.array(PartInput).optional(),
  tools: z
    .array(Label)
    .max(5000)
    .refine(
      (names) => names.filter((name) => name.includes("*")).length <= 100,
      "At most 100 may be patterns",
    )
    .optional(),
  parent_id: z.uuid().optional(),
  /** A root session that is full or has expired, and that this one takes over from. */
  continues: z.uuid().optional(),
  external_id: Label.optional(),
  /** When resuming: take the tools that the policy now gives the agent, instead of only ever narrowing. */
  refresh_tools: z.boolean().optional(),
  ttl_seconds: z
    .number()
    .int()
    .min(1)
    .max(30 * 86_400)
    .default(86_400),
});
export type OpenSession = z.infer<typeof OpenSession>;

export const OpenedSession = z.object({
  id: z.string(),
  token: z.string(),
  tools: z.array(z.string()),
  expires_at: Timestamp,
});
export type OpenedSession = z.infer<typeof OpenedSession>;

export const OpenedTurn = z.object({ turn: z.number().int(), part_id: z.string(), expires_at: Timestamp });
export type OpenedTurn = z.infer<typeof OpenedTurn>;

export const SessionsQuery = PageQuery.extend({
  agent: Label.optional(),
  principal: Label.optional(),
  status: z.enum(["live", "all"]).default("live"),
});
export type SessionsQuery = z.infer<typeof SessionsQuery>;

export const ListedSession = z.object({
  id: z.string(),
  status: z.enum(["live", "ended", "expired"]),
  agent: z.string(),
  principal_id: z.string(),
  tenant: z.string().nullable(),
  /** The start of the current turn's intent. */
  intent: z.string(),
  parent_id: z.string().nullable(),
  /** Pending, or approved and not yet redeemed. */
  open_calls: z.number().int(),
  created_at: Timestamp,
  expires_at: Timestamp,
  ended_at: Timestamp.nullable(),
});
export type ListedSession = z.infer<typeof ListedSession>;
