import type pg from "pg";
import type { Settings } from "@/lib/server/config/settings";

export type Location = Pick<Settings, "dataDir" | "databaseUrl">;

/** One connection to the store as it is, without migrating it. What `work` leaves uncommitted is lost. */
export async function withStore<Result>(
  { dataDir, databaseUrl }: Location,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  if (databaseUrl) return (await import("./postgres/open-postgres")).withConnection(databaseUrl, work);
  const engine = await (await import("./embedded/engine")).startEngine(dataDir);
  try {
    const client = await engine.pool.connect();
    return await work(client).finally(() => client.release());
  } finally {
    await engine.close();
  }
}
