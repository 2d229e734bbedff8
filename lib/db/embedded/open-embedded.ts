import path from "node:path";
import pg from "pg";
import { makePrivateFolder } from "@/lib/config/data-dir";
import { StartupError } from "@/lib/config/startup-error";
import type { Database } from "../database";
import { migrate, readMigrations } from "../migrate";
import { createPrismaClient } from "../prisma-client";
import { startDurablePglite } from "./durable-pglite";
import { lockFolder } from "./folder-lock";
import { createEmbeddedPool } from "./pool";
import { scheduleUpkeep } from "./upkeep";

export async function openEmbedded(dataDir: string): Promise<Database> {
  await makePrivateFolder(dataDir);
  const unlock = await lockFolder(dataDir);
  const folder = path.join(dataDir, "database");
  const pglite = await startDurablePglite(folder).catch((cause: Error) => {
    unlock();
    throw new StartupError(
      `Cannot open the embedded database in ${folder} (${cause.message}). Check the disk's free space and the folder's owner, or restore it from a backup.`,
      { cause },
    );
  });
  const pool = createEmbeddedPool(pglite);
  const prisma = createPrismaClient(pool);
  const stopUpkeep = scheduleUpkeep(pool);

  async function shutDown(): Promise<void> {
    await stopUpkeep();
    await prisma.$disconnect();
    await pool.end();
    await pglite.close();
    unlock();
  }
  let closing: Promise<void> | undefined;

  try {
    const client = await pool.connect();
    await readMigrations()
      .then((migrations) => migrate(client, migrations))
      .finally(() => client.release());
  } catch (error) {
    await shutDown();
    throw error;
  }
  return {
    kind: "embedded",
    prisma,
    pool,
    async listen(channel, { onMessage }): Promise<void> {
      pglite.onNotification((notified, payload) => {
        if (notified === channel) onMessage(payload);
      });
      await pool.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
    },
    close(): Promise<void> {
      closing ??= shutDown();
      return closing;
    },
  };
}
