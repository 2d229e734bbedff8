import pg from "pg";
import { applyMissing, changeSchema, type Migration, readMigrations, upgrade } from "@/lib/server/db/migrate";
import { StartupError } from "@/lib/shared/startup-error";
import { type Column, MIGRATIONS_TABLE, readTables, TRANSFER_SETTINGS } from "./catalog";
import { checkSecret } from "./check-secret";
import {
  BATCH_BYTES,
  type Chunks,
  damaged,
  type Entry,
  fromNewerVersion,
  type Header,
  readEntries,
} from "./format";

const quoted = pg.escapeIdentifier;

function checkHeader(header: Header, known: Migration[], secret: string): void {
  const unknown = header.migrations.find((name) => !known.some((migration) => migration.name === name));
  if (unknown) throw fromNewerVersion(`it has the migration ${unknown}`);
  checkSecret(secret, header.signing_key);
}

/** Reads a backup to its end without a database, and throws whatever `load` would refuse it for. */
export async function checkBackup(chunks: Chunks, secret: string): Promise<void> {
  const known = await readMigrations();
  for await (const entry of readEntries(chunks)) {
    if ("header" in entry) checkHeader(entry.header, known, secret);
  }
}

async function dataTables(client: pg.ClientBase): Promise<Map<string, Column[]>> {
  const tables = await readTables(client);
  tables.delete(MIGRATIONS_TABLE);
  return tables;
}

/** Lets rows arrive in any order and set off nothing. Returns the SQL that undoes it, and checks every key. */
async function suspendRules(client: pg.ClientBase, tables: string[]): Promise<string> {
  const { rows } = await client.query<{ off: string; back: string }>(
    `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS off,
       format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS back
     FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY($1::text[]::regclass[])
     UNION ALL
     SELECT format('ALTER TABLE %s DISABLE TRIGGER USER', name), format('ALTER TABLE %s ENABLE TRIGGER USER', name)
     FROM unnest($1::text[]) AS name`,
    [tables],
  );
  await client.query(rows.map(({ off }) => off).join(";"));
  return rows.map(({ back }) => back).join(";");
}

/** Only names that the catalog holds reach the statement. */
function insertInto(table: string, names: string[], columns: Column[] | undefined): string {
  if (columns?.length !== names.length) throw damaged("one of its tables does not fit its migrations");
  const values = columns.map(({ name, type }) => {
    if (!names.includes(name)) throw damaged(`it lacks the column ${table}.${name}`);
    return `(given ->> ${names.indexOf(name)})::${type}`;
  });
  return `INSERT INTO ${quoted(table)} (${columns.map(({ name }) => quoted(name)).join()}) OVERRIDING SYSTEM VALUE
    SELECT ${values.join()} FROM jsonb_array_elements($1::text::jsonb) AS given`;
}

async function loadRows(client: pg.ClientBase, entries: AsyncIterable<Entry>): Promise<void> {
  const missing = await dataTables(client);
  const tables = [...missing.keys()].map(quoted);
  const resumeRules = await suspendRules(client, tables);
  // Migrations write first rows, which the backup has too.
  await client.query(`TRUNCATE ${tables.join()}`);
  let [insert, rows, size] = ["", [] as string[], 0];
  const flush = async (): Promise<void> => {
    if (rows.length > 0) await client.query(insert, [`[${rows.join()}]`]);
    [rows, size] = [[], 0];
  };
  for await (const entry of entries) {
    if ("row" in entry) {
      if (!insert) throw damaged("a row comes before its table");
      rows.push(entry.row);
      size += entry.row.length;
      if (size >= BATCH_BYTES) await flush();
    } else if ("table" in entry) {
      await flush();
      insert = insertInto(entry.table, entry.columns, missing.get(entry.table));
      missing.delete(entry.table);
    } else if ("sequence" in entry) {
      await client.query("SELECT setval($1::text::regclass, $2::text::bigint)", [
        quoted(entry.sequence),
        entry.value,
      ]);
    }
  }
  await flush();
  if (missing.size > 0) throw damaged(`it lacks the table ${[...missing.keys()][0]}`);
  await client.query(`${resumeRules}; ANALYZE ${tables.join()}`);
}

/** Fills an empty store, whole or not at all. `finish` runs on today's schema, just before the commit. */
export async function load(
  client: pg.ClientBase,
  { chunks, secret }: { chunks: Chunks; secret: string },
  finish: (header: Header) => Promise<void>,
): Promise<void> {
  const known = await readMigrations();
  await changeSchema(client, async () => {
    await client.query(`${TRANSFER_SETTINGS}; SET LOCAL synchronous_commit = on`);
    if ((await dataTables(client)).size > 0) {
      throw new StartupError(
        "The store to fill is not empty, and nothing was changed. Use a new data folder or a new database, before any server has started on it.",
      );
    }
    const entries = readEntries(chunks);
    const { header } = (await entries.next()).value as { header: Header };
    checkHeader(header, known, secret);
    await applyMissing(
      client,
      known.filter(({ name }) => header.migrations.includes(name)),
    );
    await loadRows(client, entries);
    await upgrade(client, known);
    await finish(header);
  });
}
