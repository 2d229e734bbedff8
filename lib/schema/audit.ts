import { z } from "zod";
import { JsonObject, PageQuery, Timestamp } from "./common";

export const AuditEvent = z.object({
  id: z.string(),
  at: Timestamp,
  actor: z.object({ type: z.string(), id: z.string().nullable() }),
  action: z.string(),
  resource: z.object({ type: z.string(), id: z.string().nullable() }),
  result: z.string(),
  session_id: z.string().nullable(),
  policy_version: z.number().int().nullable(),
  details: JsonObject,
});
export type AuditEvent = z.infer<typeof AuditEvent>;

export const AuditQuery = PageQuery.extend({
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, "Must be the `next_cursor` of an earlier page")
    .optional(),
  limit: PageQuery.shape.limit.unwrap().default(200),
});
export type AuditQuery = z.infer<typeof AuditQuery>;
