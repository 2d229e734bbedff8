import { z } from "zod";
import { JsonObject, Timestamp } from "./common";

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
