import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import pg from "pg";
import { readMigrations } from "@/lib/server/db/migrate";
import { openDatabase } from "@/lib/server/db/open-database";
import { withStore } from "@/lib/server/db/with-store";
import { packageRoot } from "@/lib/shared/package-root";
import manifest from "@/package.json" with { type: "json" };

export interface Storage {
  dataDir: string;
  databaseUrl?: string;
  dispose(): Promise<void>;
}

/** A throwaway store: a database on the server at TEST_DATABASE_URL, or else an embedded one. */
export function freshStorage(): Promise<Storage> {
  const serverUrl = process.env.TEST_DATABASE_URL;
  return serverUrl ? freshPostgres(serverUrl) : freshEmbedded();
}

/** A store without tables, as a restore needs. Emptying an embedded one is many times quicker than making one. */
export async function emptyStorage(): Promise<Storage> {
  const storage = await freshStorage();
  if (!storage.databaseUrl)
    await withStore(storage, (client) => client.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public"));
  return storage;
}

export async function emptyFolder(): Promise<Storage> {
  const dataDir = await mkdtemp(path.join(tmpdir(), "countersign-test-"));
  return { dataDir, dispose: () => rm(dataDir, { recursive: true, force: true }) };
}

export async function freshEmbedded(): Promise<Storage> {
  const storage = await emptyFolder();
  await cp(await template(), storage.dataDir, { recursive: true });
  return storage;
}

export async function freshPostgres(serverUrl: string): Promise<Storage> {
  const folder = await emptyFolder();
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await runSql(serverUrl, `CREATE DATABASE ${name}`);
  return {
    dataDir: folder.dataDir,
    databaseUrl: new URL(`/${name}${new URL(serverUrl).search}`, serverUrl).href,
    async dispose() {
      await runSql(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`);
      await folder.dispose();
    },
  };
}

export async function runSql(url: string, sql: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** Copying a migrated folder is many times quicker than making one. */
async function template(): Promise<string> {
  const inputs = JSON.stringify([manifest.dependencies["@electric-sql/pglite"], await readMigrations()]);
  const cache = path.join(packageRoot(), "node_modules", ".cache", "countersign");
  const folder = path.join(
    cache,
    `database-${createHash("sha256").update(inputs).digest("hex").slice(0, 16)}`,
  );
  if (existsSync(folder)) return folder;
  await mkdir(cache, { recursive: true });
  const draft = await mkdtemp(`${folder}-`);
  await (await openDatabase({ dataDir: draft })).close();
  // Another worker may have finished first.
  await rename(draft, folder).catch(() => rm(draft, { recursive: true }));
  return folder;
}
