import { z } from "zod";
import { Would } from "./call";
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

const Word = z
  .string()
  .trim()
  .max(256)
  .regex(/^\P{Cc}*$/u, "Must not hold control characters");

const Moment = z
  .string()
  .trim()
  .pipe(
    z.union([Timestamp, z.iso.date()], "Must be a date or a time, as in 2030-01-31 or 2030-01-31T09:00:00Z"),
  );

export const AuditFilters = z.object({
  action: Word.optional().describe("An action, or the part before its dot"),
  actor: Word.optional().describe("An actor's id or type"),
  result: Word.optional().describe("A result, or several with commas"),
  would: Would.optional().describe("The events of observed calls, by what the gate would have done"),
  agent: Word.optional().describe("The agent that an event's details name"),
  tool: Word.optional().describe("The tool that an event's details name"),
  resource: Word.optional().describe("The id of a call or another resource"),
  session: z.string().trim().pipe(z.uuid("Must be a session's id")).optional(),
  from: Moment.optional().describe("Inclusive; a date is a day in UTC"),
  to: Moment.optional().describe("Inclusive; a date is a day in UTC"),
  order: z.enum(["oldest", "newest"]).default("oldest"),
});
export type AuditFilters = z.infer<typeof AuditFilters>;

export const AuditQuery = AuditFilters.extend({
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, "Must be the `next_cursor` of an earlier page")
    .optional(),
  limit: PageQuery.shape.limit.unwrap().default(200),
});
export type AuditQuery = z.infer<typeof AuditQuery>;

export const AuditExportQuery = AuditFilters.extend({ format: z.enum(["jsonl", "csv"]).default("jsonl") });
export type AuditExportQuery = z.infer<typeof AuditExportQuery>;

export const AuditChainQuery = z.object({
  names: z.stringbool().optional().describe("Start with a signed line that names the people and keys"),
});
export type AuditChainQuery = z.infer<typeof AuditChainQuery>;

/** What a seal signs. */
export const SealClaims = z.object({
  number: z.number().int(),
  /** The digest of the previous seal; null for the first. */
  previous: z.string().nullable(),
  first_id: z.string(),
  last_id: z.string(),
  /** Of the events' ids and hashes. */
  digest: z.string(),
  sealed_at: Timestamp,
});
export type SealClaims = z.infer<typeof SealClaims>;

/** The newest seal. Only `seal` is signed; the rest repeats its claims for a reader. */
export const Checkpoint = SealClaims.pick({ number: true, last_id: true, sealed_at: true }).extend({
  seal: z.string(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/**
 * The members that bound an audit key whose secret was replaced. Whoever has that secret can still sign, so the
 * key counts only for what it had sealed by then.
 */
export const RetiredKey = z.object({
  kid: z.string(),
  /** The number of the last seal of its time, and that seal's digest. */
  last_seal: z.string().regex(/^\d+$/),
  last_seal_digest: z.string(),
  /** The latest time of any event under those seals. */
  last_event_at: Timestamp,
});
export type RetiredKey = z.infer<typeof RetiredKey>;

export const AuditStatus = z.object({ last_event_id: z.string(), checkpoint: Checkpoint.nullable() });
export type AuditStatus = z.infer<typeof AuditStatus>;

export const AuditName = z.object({ id: z.string(), type: z.enum(["person", "key"]), name: z.string() });
export type AuditName = z.infer<typeof AuditName>;
