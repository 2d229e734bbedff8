import path from "node:path";
import type pg from "pg";
import { makePrivateFolder } from "@/lib/config/data-dir";
import type { Settings } from "@/lib/config/settings";

export type Location = Pick<Settings, "dataDir" | "databaseUrl">;

/** One connection to the store as it is, without migrating it. What `work` leaves uncommitted is lost. */
export async function withStore<Result>(
  { dataDir, databaseUrl }: Location,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  if (databaseUrl) return (await import("./postgres/open-postgres")).withConnection(databaseUrl, work);
  const { lockFolder } = await import("./embedded/folder-lock");
  const { startDurablePglite } = await import("./embedded/durable-pglite");
  const { createEmbeddedPool } = await import("./embedded/pool");
  await makePrivateFolder(dataDir);
  const unlock = await lockFolder(dataDir);
  try {
    const pglite = await startDurablePglite(path.join(dataDir, "database"));
    const pool = createEmbeddedPool(pglite);
    const client = await pool.connect();
    return await work(client).finally(async () => {
      client.release();
      await pool.end();
      await pglite.close();
    });
  } finally {
    unlock();
  }
}
