import type pg from "pg";

export interface Column {
  name: string;
  type: string;
  /** Whether its values vary in length. */
  varies: boolean;
}

/** Values travel as PostgreSQL's own text, which these settings make the same on every server. */
export const TRANSFER_SETTINGS = `
  SET LOCAL search_path = public;
  SET LOCAL timezone = 'UTC';
  SET LOCAL datestyle = 'ISO';
  SET LOCAL intervalstyle = 'postgres';
  SET LOCAL bytea_output = 'hex';
  SET LOCAL extra_float_digits = 3;
  SET LOCAL row_security = off;
  SET LOCAL statement_timeout = 0;
  SET LOCAL lock_timeout = 0;
  SET LOCAL idle_in_transaction_session_timeout = 0`;

export const MIGRATIONS_TABLE = "applied_migrations";

/** Every table and its stored columns, but for those of an extension that the host installed. */
export async function readTables(client: pg.ClientBase): Promise<Map<string, Column[]>> {
  const { rows } = await client.query<Column & { owner: string }>(`
    SELECT c.relname::text AS owner, a.attname::text AS name, format_type(a.atttypid, a.atttypmod) AS type,
      a.attlen = -1 AS varies
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relnamespace = 'public'::regnamespace AND c.relkind = 'r'
      AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
      AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY c.relname, a.attnum`);
  const tables = new Map<string, Column[]>();
  for (const { owner, ...column } of rows) tables.set(owner, [...(tables.get(owner) ?? []), column]);
  return tables;
}
