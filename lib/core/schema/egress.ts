import { z } from "zod";
import { Label, PageQuery, Timestamp } from "./common";
import { DestinationKind, EgressEntry, PathPattern, Unlisted } from "./policy";
import { Risk } from "./trace";

export const AllowlistQuery = PageQuery.extend({
  q: z.string().trim().max(256).optional(),
  cursor: z.coerce.number().int().min(0).default(0),
});
export type AllowlistQuery = z.infer<typeof AllowlistQuery>;

/** `id` changes with any field, so nobody edits or removes an entry other than the one they saw. */
export const ListedEntry = z.object({
  id: z.string(),
  entry: EgressEntry,
  expired: z.boolean(),
  warning: z.string().optional(),
  last_used_at: Timestamp.nullable(),
});
export type ListedEntry = z.infer<typeof ListedEntry>;

export const AllowlistPage = z.object({
  data: z.array(ListedEntry),
  next_cursor: z.string().nullable(),
  /** How many entries the search found. */
  total: z.number().int(),
  unlisted: Unlisted,
  /** What an entry can be limited to. */
  agents: z.array(z.string()),
  tools: z.array(z.string()),
});
export type AllowlistPage = z.infer<typeof AllowlistPage>;

export const CheckDestination = z.strictObject({
  kind: DestinationKind,
  value: z.string().max(8192),
  agent: Label.optional(),
  tool: Label.optional(),
});
export type CheckDestination = z.infer<typeof CheckDestination>;

export const DestinationCheck = z.object({
  result: z.enum(["listed", "unlisted", "unreadable"]),
  entries: z.array(EgressEntry),
  cause: z.string().nullable(),
  unlisted: Unlisted,
});
export type DestinationCheck = z.infer<typeof DestinationCheck>;

export const UnlistedDestination = z.object({
  /** Lists this address or host for this agent, and no more. */
  entry: EgressEntry,
  calls: z.number().int(),
  last_at: Timestamp,
  /** The riskiest of those calls. */
  call: z.object({ id: z.string(), tool: z.string(), risk: Risk.optional(), refused: z.boolean() }),
});
export type UnlistedDestination = z.infer<typeof UnlistedDestination>;

export const ColumnName = z.enum(["kind", "match", "agent", "tool", "expires_at", "note"]);
export type ColumnName = z.infer<typeof ColumnName>;

export const NotDestination = z.strictObject({ tool: Label, path: PathPattern });
export type NotDestination = z.infer<typeof NotDestination>;

export const ImportList = z.strictObject({
  text: z.string(),
  /** For rows whose kind is neither stated nor clear. */
  kind: DestinationKind.optional(),
  /** What to read each column of a table as, where its title and cells do not tell. */
  columns: z.array(ColumnName.nullable()).optional(),
  /** The `based_on` of a preview. If the policy has changed since, nothing is saved. */
  based_on: z.number().int().optional(),
  /** Without it, the answer is a preview. */
  save: z.boolean().optional(),
});
export type ImportList = z.infer<typeof ImportList>;

export const ImportStatus = z.enum(["refused", "tightened", "new", "duplicate"]);
export type ImportStatus = z.infer<typeof ImportStatus>;

export const ImportRow = z.object({
  line: z.number().int(),
  status: ImportStatus,
  text: z.string(),
  entry: EgressEntry.optional(),
  /** On a tightened row: the entries that give way to it. */
  replaces: z.array(EgressEntry).optional(),
  cause: z.string().optional(),
  /** On a new row that is probably not meant. */
  warning: z.string().optional(),
});
export type ImportRow = z.infer<typeof ImportRow>;

export const ImportColumn = z.object({
  title: z.string(),
  example: z.string(),
  read_as: ColumnName.nullable(),
});
export type ImportColumn = z.infer<typeof ImportColumn>;

export const ImportReport = z.object({
  counts: z.record(ImportStatus, z.number().int()),
  /** How many of the new rows have a warning. */
  warned: z.number().int(),
  /** The first rows of each status, starting with those that have a warning. */
  rows: z.array(ImportRow),
  /** Titles and columns that were not read. */
  ignored: z.array(z.string()),
  /** Empty for a list without a header. */
  columns: z.array(ImportColumn),
  /** What must be settled with `columns` before any row is read. */
  question: z.string().optional(),
  /** The policy's version that the rows were compared with. */
  based_on: z.number().int(),
  /** Null unless something was saved. */
  version: z.number().int().nullable(),
});
export type ImportReport = z.infer<typeof ImportReport>;
