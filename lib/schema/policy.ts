import { z } from "zod";
import { JsonObject, Label, Name, Note, Timestamp } from "./common";

export const Effect = z.enum(["read", "write", "send"]);
export type Effect = z.infer<typeof Effect>;

export const DestinationKind = z.enum(["email", "url", "account", "channel", "user"]);
export type DestinationKind = z.infer<typeof DestinationKind>;

/** A JSON Pointer in which `*` is any index or key. */
export const PathPattern = Label.regex(/^\//, "Must start with /, as in /to or /items/*/url");

export const DestinationRule = z.strictObject({ path: PathPattern, kind: DestinationKind });
export type DestinationRule = z.infer<typeof DestinationRule>;

const Seconds = z.number().int().min(1);

export const ToolPolicy = z.strictObject({
  effect: Effect,
  description: Note.optional(),
  args: JsonObject.optional(),
  destinations: z.array(DestinationRule).optional(),
  internal: z.boolean().optional(),
  output: z.enum(["trusted", "untrusted"]).optional(),
  approval: z.enum(["always", "ungrounded", "never"]).optional(),
  guard: z.array(PathPattern).optional(),
  reviewers: z
    .strictObject({
      group: Name.optional(),
      quorum: z.number().int().min(1).max(20).optional(),
      exclude_principal: z.boolean().optional(),
    })
    .optional(),
  expires_in: Seconds.max(30 * 86_400).optional(),
  redeem_within: Seconds.max(86_400).optional(),
});
export type ToolPolicy = z.infer<typeof ToolPolicy>;

export const EgressEntry = z.strictObject({ kind: DestinationKind, match: Name, note: Note.optional() });
export type EgressEntry = z.infer<typeof EgressEntry>;

export const Policy = z.strictObject({
  tools: z.record(Label, ToolPolicy),
  agents: z.record(Label, z.strictObject({ tools: z.array(Label) })),
  egress: z
    .strictObject({ unlisted: z.enum(["deny", "ask"]).optional(), allow: z.array(EgressEntry).optional() })
    .optional(),
});
export type Policy = z.infer<typeof Policy>;

/** Version 0 is the empty policy of a new installation. */
export const PolicyVersion = z.object({
  version: z.number().int(),
  policy: Policy,
  author: z.string().nullable(),
  created_at: Timestamp.nullable(),
});
export type PolicyVersion = z.infer<typeof PolicyVersion>;

export const Starter = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  policy: Policy,
});
export type Starter = z.infer<typeof Starter>;
