import { z } from "zod";
import { Name, Timestamp } from "./common";

export const CreateKey = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("app"), name: Name, agent: Name }),
  z.strictObject({ kind: z.literal("executor"), name: Name, tools: z.array(Name).min(1) }),
  z.strictObject({ kind: z.literal("admin"), name: Name }),
]);
export type CreateKey = z.infer<typeof CreateKey>;

export const Key = z.object({
  id: z.string(),
  kind: z.enum(["app", "executor", "admin"]),
  name: z.string(),
  /** The key's first characters, enough to recognise it. */
  hint: z.string(),
  agent: z.string().nullable(),
  tools: z.array(z.string()),
  created_at: Timestamp,
  revoked_at: Timestamp.nullable(),
});
export type Key = z.infer<typeof Key>;

export const CreatedKey = Key.extend({ key: z.string() });
export type CreatedKey = z.infer<typeof CreatedKey>;
