import pg from "pg";
import { StartupError } from "@/lib/shared/startup-error";
import { type Column, MIGRATIONS_TABLE, readTables, TRANSFER_SETTINGS } from "./catalog";
import { checkSecret } from "./check-secret";
import { BATCH_BYTES, type Chunks, FORMAT, line, VERSION, withEnd } from "./format";

const ROWS_A_FETCH = 2000;
const quoted = pg.escapeIdentifier;

/** Rows differ a millionfold in size, so their sizes are read first, and batches are cut by bytes. */
async function* batchesOf(client: pg.ClientBase, table: string, columns: Column[]): AsyncGenerator<string[]> {
  const sizes = columns.flatMap(({ name, varies }) =>
    varies ? [`coalesce(octet_length(${quoted(name)}::text), 0)`] : [],
  );
  await client.query(`
    DECLARE places NO SCROLL CURSOR FOR
    SELECT ctid::text AS place, ${["0", ...sizes].join(" + ")} AS size FROM ${quoted(table)}`);
  for (;;) {
    const { rows } = await client.query<{ place: string; size: number }>(`FETCH ${ROWS_A_FETCH} FROM places`);
    if (rows.length === 0) break;
    let batch: string[] = [];
    let bytes = 0;
    for (const row of rows) {
      batch.push(row.place);
      bytes += row.size;
      if (bytes < BATCH_BYTES && row !== rows.at(-1)) continue;
      yield batch;
      [batch, bytes] = [[], 0];
    }
  }
  await client.query("CLOSE places");
}

async function* tableLines(client: pg.ClientBase, table: string, columns: Column[]): AsyncGenerator<string> {
  yield line({ table, columns: columns.map(({ name }) => name) });
  const values = columns.map(({ name }) => `${quoted(name)}::text`).join();
  const select = `SELECT to_json(ARRAY[${values}])::text AS json FROM ${quoted(table)} WHERE ctid = ANY($1::text[]::tid[])`;
  for await (const places of batchesOf(client, table, columns)) {
    const { rows } = await client.query<{ json: string }>(select, [places]);
    yield rows.map(({ json }) => `${json}\n`).join("");
  }
}

async function* snapshotLines(client: pg.ClientBase, secret?: string): AsyncGenerator<string> {
  await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${TRANSFER_SETTINGS}`);
  const tables = await readTables(client);
  if (!tables.delete(MIGRATIONS_TABLE)) {
    throw new StartupError("This database holds no Countersign data. Run this with the server's settings.");
  }
  // Otherwise an upgrade could rewrite a table, which this snapshot would then see as empty.
  await client.query(`LOCK ${[...tables.keys()].map(quoted).join()} IN ACCESS SHARE MODE`);
  const migrations = await client.query(`SELECT name FROM ${MIGRATIONS_TABLE} ORDER BY name`);
  const keys = await client.query(`SELECT id, public_key AS "publicKey" FROM signing_keys LIMIT 1`);
  if (secret) checkSecret(secret, keys.rows[0]);
  yield line({
    format: FORMAT,
    version: VERSION,
    made_at: new Date().toISOString(),
    migrations: migrations.rows.map(({ name }) => name),
    signing_key: keys.rows[0] ?? null,
  });
  for (const [table, columns] of tables) yield* tableLines(client, table, columns);
  const sequences = await client.query(`
    SELECT sequencename::text AS sequence, last_value::text AS value FROM pg_sequences
    WHERE schemaname = 'public' AND last_value IS NOT NULL ORDER BY 1`);
  yield sequences.rows.map(line).join("");
  await client.query("COMMIT");
}

/**
 * The whole store as one snapshot saw it, unless `secret` could not restore it. A caller that stops early must
 * close the connection.
 */
export function dump(client: pg.ClientBase, secret?: string): Chunks {
  return withEnd(snapshotLines(client, secret));
}
