import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import type pg from "pg";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";

export interface Migration {
  name: string;
  sql: string;
}

const migrationsFolder = (): string => path.join(packageRoot(), "prisma", "migrations");

export async function readMigrations(): Promise<Migration[]> {
  const folder = migrationsFolder();
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names
      .sort()
      .map(async (name) => ({ name, sql: await readFile(path.join(folder, name, "migration.sql"), "utf8") })),
  );
}

/**
 * Applies every migration that is not yet recorded, in one transaction, so an upgrade happens whole or not
 * at all. Replicas that start together take turns.
 */
export function migrate(client: pg.ClientBase, migrations: Migration[]): Promise<void> {
  return changeSchema(client, () => upgrade(client, migrations));
}

/** One transaction, which no other migration or restore overlaps. */
export async function changeSchema(client: pg.ClientBase, work: () => Promise<void>): Promise<void> {
  await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
  try {
    await client.query(`
      SET LOCAL statement_timeout = 0;
      SET LOCAL lock_timeout = 0;
      SET LOCAL search_path = public;
      SELECT pg_advisory_xact_lock(hashtextextended('countersign migrations', 0));
      CREATE TABLE IF NOT EXISTS applied_migrations (
        name text PRIMARY KEY,
        applied_at timestamptz NOT NULL DEFAULT now()
      )`);
    await work();
    await client.query("COMMIT");
  } catch (error) {
    // A lost connection has rolled back by itself, and the first error is the one to report.
    await client.query("ROLLBACK").catch(() => {});
    throw error;
  }
}

/** Brings tables and functions up to date. Runs inside `changeSchema`. */
export async function upgrade(client: pg.ClientBase, migrations: Migration[]): Promise<void> {
  await applyMissing(client, migrations);
  await client.query(await readFile(path.join(migrationsFolder(), "functions.sql"), "utf8"));
}

/** Runs inside `changeSchema`. */
export async function applyMissing(client: pg.ClientBase, migrations: Migration[]): Promise<void> {
  const { rows } = await client.query<{ name: string }>("SELECT name FROM applied_migrations ORDER BY name");
  const unknown = rows.find((row) => !migrations.some(({ name }) => name === row.name));
  if (unknown) {
    throw new StartupError(
      `The database was written by a newer version of Countersign (it has the migration ${unknown.name}). Upgrade Countersign, or restore a backup that this version made.`,
    );
  }
  for (const migration of migrations) {
    if (!rows.some(({ name }) => name === migration.name)) await apply(client, migration);
  }
}

async function apply(client: pg.ClientBase, { name, sql }: Migration): Promise<void> {
  await client.query(sql).catch((cause: Error) => {
    throw new StartupError(`The migration ${name} failed, and nothing was changed: ${cause.message}`, {
      cause,
    });
  });
  await client.query("INSERT INTO applied_migrations (name) VALUES ($1)", [name]);
}
