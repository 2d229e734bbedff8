import { isoTime } from "./iso-time";

const prefixes = new Map<string, string>();

function prefixOf(field: string): string {
  let prefix = prefixes.get(field);
  if (!prefix) {
    prefix = `,"${field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}":`;
    prefixes.set(field, prefix);
  }
  return prefix;
}

/** A Prisma row as a JSON object keyed by column, with `callId` beside its own fields, less the one named by `without`. */
export function rowJson(
  row: object,
  { callId, without }: { callId?: string; without?: string } = {},
): string {
  let json = callId ? `,"call_id":"${callId}"` : "";
  for (const field in row) {
    const value = row[field as keyof typeof row] as unknown;
    if (value === null || value === undefined || field === without) continue;
    json += prefixOf(field) + (value instanceof Date ? `"${isoTime(value)}"` : JSON.stringify(value));
  }
  return `{${json.slice(1)}}`;
}

/** For the SQL functions that store many rows in one round trip. */
export function rowsJson(rows: readonly object[]): string {
  return `[${rows.map((row) => rowJson(row)).join()}]`;
}
