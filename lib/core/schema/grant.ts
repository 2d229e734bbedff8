import { z } from "zod";
import { JsonObject, PageQuery, Timestamp } from "./common";

export const Remember = z.strictObject({
  /** Further calls that may run without a person. */
  max_uses: z.number().int().min(1).max(1000).default(10),
  ttl_seconds: z.number().int().min(1).max(86_400).default(3600),
  /** JSON Pointers to the arguments that may differ. All others are pinned, and destinations always are. */
  free: z.array(z.string().regex(/^\//, "Must start with /, as in /body")).max(256).default([]),
});
export type Remember = z.infer<typeof Remember>;

/** A remembered approval. */
export const Grant = z.object({
  id: z.string(),
  session_id: z.string(),
  /** The call that was approved; `args` are its arguments. */
  call_id: z.string(),
  agent: z.string(),
  principal_id: z.string(),
  tool: z.string(),
  args: JsonObject,
  free: z.array(z.string()),
  uses: z.number().int(),
  max_uses: z.number().int(),
  status: z.enum(["active", "used_up", "expired", "revoked"]),
  granted_by: z.string(),
  created_at: Timestamp,
  expires_at: Timestamp,
});
export type Grant = z.infer<typeof Grant>;

export const GrantsQuery = PageQuery.extend({
  session_id: z.uuid().optional(),
  active: z.stringbool().optional(),
});
export type GrantsQuery = z.infer<typeof GrantsQuery>;
