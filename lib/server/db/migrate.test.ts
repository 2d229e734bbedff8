import { readFile } from "node:fs/promises";
import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "@/lib/shared/package-root";
import { diffSchemas } from "@/scripts/lib/schema-diff";
import { freshStorage, type Storage } from "@/test/support/database";
import type { Database } from "./database";
import { type Migration, migrate, readMigrations } from "./migrate";
import { openDatabase } from "./open-database";

let storage: Storage;
let db: Database;

beforeAll(async () => {
  storage = await freshStorage();
  // On PostgreSQL these are replicas that find the same empty database.
  const opened = await Promise.all(
    Array.from({ length: storage.databaseUrl ? 4 : 1 }, () => openDatabase(storage)),
  );
  db = opened.pop();
  await Promise.all(opened.map((replica) => replica.close()));
});
afterAll(async () => {
  await db.close();
  await storage.dispose();
});

async function migrateWith(...extra: Migration[]) {
  const client = await db.pool.connect();
  await migrate(client, [...(await readMigrations()), ...extra]).finally(() => client.release());
}

const readPrisma = (file: string) => readFile(path.join(packageRoot(), "prisma", file), "utf8");

/** Columns, indexes, constraints and enums. Functions and checks are written by hand, and the schema cannot name them. */
async function catalog(schema: string) {
  const { rows } = await db.pool.query(
    `SELECT replace(entry, $1 || '.', '') AS entry FROM (
       SELECT c.relnamespace, c.relname, concat_ws(' ', c.relname, attname, format_type(atttypid, atttypmod),
           attnotnull, pg_get_expr(adbin, adrelid))
         FROM pg_class c JOIN pg_attribute ON attrelid = c.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (c.oid, attnum)
         WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped
       UNION ALL SELECT relnamespace, relname, pg_get_indexdef(indexrelid)
         FROM pg_index JOIN pg_class c ON c.oid = indrelid
       UNION ALL SELECT relnamespace, relname, concat_ws(' ', relname, conname, pg_get_constraintdef(k.oid))
         FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid WHERE contype NOT IN ('n', 'c')
       UNION ALL SELECT typnamespace, typname, concat_ws(' ', typname, enumlabel)
         FROM pg_enum JOIN pg_type t ON t.oid = enumtypid
     ) AS entries (namespace, owner, entry)
     WHERE namespace::regnamespace::text = $1 AND owner <> 'applied_migrations'`,
    [schema],
  );
  // Prisma has no word for an index's storage options.
  return rows.map((row) => row.entry.replace(/ WITH \(.*?\)/, "")).sort();
}

// Comparing schemas starts an embedded engine of its own, and gives the same answer on both databases.
const onOneDatabase = test.skipIf(process.env.TEST_DATABASE_URL);

onOneDatabase("the migrations build exactly what schema.prisma describes", async () => {
  const sql = await diffSchemas(undefined, await readPrisma("schema.prisma"));
  await db.pool.query(`BEGIN; CREATE SCHEMA described; SET LOCAL search_path = described; ${sql} COMMIT`);
  const migrated = await catalog("public");
  expect(migrated).toContain("control epoch integer t");
  expect(migrated).toEqual(await catalog("described"));
});

onOneDatabase("the next migration will start from today's schema", async () => {
  const snapshot = await readPrisma("migrations/schema.snapshot");
  expect(await diffSchemas(snapshot, await readPrisma("schema.prisma"))).toBe("");
});

test("figures that were stored by the hour alone get their longer spans", async () => {
  const migrations = await readMigrations();
  const at = migrations.findIndex(({ name }) => name.endsWith("_spans_and_spenders"));
  const client = await db.pool.connect();
  onTestFinished(() => client.query("ROLLBACK").then(() => client.release()));
  await client.query("BEGIN; CREATE SCHEMA earlier; SET LOCAL search_path = earlier");
  for (const { sql } of migrations.slice(0, at)) await client.query(sql);
  await client.query(
    "INSERT INTO stat_hours SELECT hour, 'bot', 'pay', 'redeemed', '', hour FROM unnest(ARRAY[1, 5, 6, 24]) hour",
  );
  await client.query(migrations[at].sql);
  const { rows } = await client.query(
    "SELECT concat_ws(' ', span, hour, amount) AS row FROM stat_hours ORDER BY span, hour",
  );
  expect(rows.map(({ row }) => row).join(", ")).toBe(
    "1 1 1, 1 5 5, 1 6 6, 1 24 24, 6 0 6, 6 6 6, 6 24 24, 24 0 12, 24 24 24",
  );
});

test("a failing migration is named, and undoes the whole upgrade", async () => {
  await expect(
    migrateWith({ name: "9_good", sql: "CREATE TABLE half ()" }, { name: "9_wrong", sql: "SELECT 1 / 0" }),
  ).rejects.toThrow(/9_wrong failed.*division by zero/);
  expect((await db.pool.query("SELECT to_regclass('half') AS found")).rows).toEqual([{ found: null }]);
});

test("a migration with an older name runs once, and an older program then refuses the database", async () => {
  const sql = `
    CREATE FUNCTION bump() RETURNS void LANGUAGE plpgsql AS $$ BEGIN UPDATE control SET epoch = epoch + 1; END; $$;
    SELECT bump();`;
  await migrateWith({ name: "0_merged_late", sql });
  await migrateWith({ name: "0_merged_late", sql });
  expect(await db.prisma.control.findMany()).toMatchObject([{ id: 1, epoch: 1 }]);
  await db.close();
  await expect(openDatabase(storage)).rejects.toThrow(/newer version.*0_merged_late/);
});
