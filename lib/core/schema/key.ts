import { z } from "zod";
import { Name, Timestamp } from "./common";

/** Null means never. */
const Expiry = Timestamp.nullish();
const common = { name: Name, expires_at: Expiry };

export const CreateKey = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("app"), ...common, agent: Name, principal: Name.nullish() }),
  z.strictObject({ kind: z.literal("executor"), ...common, tools: z.array(Name).min(1) }),
  z.strictObject({ kind: z.literal("admin"), ...common }),
  z.strictObject({ kind: z.literal("monitor"), ...common }),
]);
export type CreateKey = z.infer<typeof CreateKey>;

export const Key = z.object({
  id: z.string(),
  kind: z.enum(["app", "executor", "admin", "monitor"]),
  name: z.string(),
  /** The key's first characters, enough to recognise it. */
  hint: z.string(),
  agent: z.string().nullable(),
  tools: z.array(z.string()),
  /** Only if the policy lacks its agent or one of its tools. */
  warnings: z.array(z.string()).optional(),
  created_at: Timestamp,
  /** The one principal for whom an app key may act. */
  principal: z.string().nullable(),
  expires_at: Timestamp.nullable(),
  last_used_at: Timestamp.nullable(),
  rotated_at: Timestamp.nullable(),
  revoked_at: Timestamp.nullable(),
  /** Who created it, or rotated the key before it. `name` is a person's address or a key's name. */
  created_by: z.object({ type: z.enum(["person", "key"]), id: z.string(), name: z.string() }).nullable(),
  /** The person who made it, the owner of the key that made it, or the admin who kept it. */
  owner: z.object({ id: z.string(), email: z.string(), is_admin: z.boolean() }).nullable(),
  /** Refused until an admin keeps it. */
  suspended: z.boolean(),
});
export type Key = z.infer<typeof Key>;

/**
 * Whether a key is revoked when its owner stops being an admin. One that a person made for an application is
 * not: it holds none of an admin's rights, and was handed on.
 */
export function goesWithOwner(kind: string, isMadeByKey: boolean): boolean {
  return kind === "admin" || isMadeByKey;
}

export const CreatedKey = Key.extend({ key: z.string() });
export type CreatedKey = z.infer<typeof CreatedKey>;

export const RotateKey = z.strictObject({
  /** How long the old key stays good, though never past its own expiry. */
  overlap_seconds: z
    .number()
    .int()
    .min(0)
    .max(30 * 86_400)
    .default(86_400),
  /** The successor's. Left out, it lives as long as the old key was meant to. */
  expires_at: Expiry,
});
export type RotateKey = z.infer<typeof RotateKey>;

/** `retires_at` is null for the key that signs. */
export const SigningKey = z.object({
  id: z.string(),
  created_at: Timestamp,
  retires_at: Timestamp.nullable(),
});
export type SigningKey = z.infer<typeof SigningKey>;

export const RotateSigningKey = z.strictObject({ retire_now: z.boolean().default(false) });
export type RotateSigningKey = z.infer<typeof RotateSigningKey>;

export const OwnKey = z.object({
  agent: z.string(),
  principal: z.string().nullable(),
  /** Shared by a key and its successors. */
  line_id: z.string(),
});
export type OwnKey = z.infer<typeof OwnKey>;
