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
  created_at: Timestamp,
  /** The one principal for whom an app key may act. */
  principal: z.string().nullable(),
  expires_at: Timestamp.nullable(),
  last_used_at: Timestamp.nullable(),
  rotated_at: Timestamp.nullable(),
  revoked_at: Timestamp.nullable(),
});
export type Key = z.infer<typeof Key>;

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
