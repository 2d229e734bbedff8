import { startPostgresCluster } from "@/scripts/lib/postgres-cluster";
import { Client } from "@/test/support/client";
import { freshEmbedded, freshPostgres, freshStorage, type Storage } from "@/test/support/database";
import { type ServerProcess, signInWithPassword, spawnServer } from "@/test/support/process";
import { createWorld, type World } from "@/test/support/world";

export const DATABASES = ["postgres", "embedded"] as const;
export type DatabaseKind = (typeof DATABASES)[number];

export interface Bench {
  url: string;
  world: World;
  process: ServerProcess;
  storage: Storage;
  /** Another server on the same PostgreSQL database. */
  addReplica(): Promise<ServerProcess>;
}

/** Runs `work` against the built server in a second process, on a throwaway store. Needs `npm run build`. */
export async function withServer(
  work: (server: Bench) => Promise<void>,
  policy?: Parameters<typeof createWorld>[1],
  database?: DatabaseKind,
): Promise<void> {
  const cluster = database === "postgres" ? await startPostgresCluster() : undefined;
  const storage = await (cluster ? freshPostgres(cluster.url) : database ? freshEmbedded() : freshStorage());
  const servers: ServerProcess[] = [];
  async function addReplica(): Promise<ServerProcess> {
    const server = await spawnServer(storage, { COUNTERSIGN_LOG_LEVEL: "error" });
    servers.push(server);
    await server.ready();
    return server;
  }
  try {
    const process = await addReplica();
    const { url } = process;
    const world = await createWorld(Client.cookie(url, await signInWithPassword(url)), policy);
    await work({ url, world, process, storage, addReplica });
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await storage.dispose();
    await cluster?.dispose();
  }
}

/** One row for each database and each size of a tool's result, in bytes. */
export async function onEachDatabase(
  measure: (bench: Bench, bytes: number) => Promise<Record<string, string>>,
  policy?: Parameters<typeof createWorld>[1],
): Promise<Record<string, string>[]> {
  const rows: Record<string, string>[] = [];
  for (const database of DATABASES) {
    const work = async (bench: Bench): Promise<void> => {
      for (const kilobytes of [1, 64])
        rows.push({ "": `${database}, ${kilobytes} KB`, ...(await measure(bench, kilobytes * 1024)) });
    };
    await withServer(work, policy, database);
  }
  return rows;
}
