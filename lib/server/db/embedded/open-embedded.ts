import pg from "pg";
import { once } from "@/lib/core/once";
import type { Database } from "../database";
import { migrate, readMigrations } from "../migrate";
import { createPrismaClient } from "../prisma-client";
import { startEngine } from "./engine";
import { scheduleUpkeep } from "./upkeep";

export async function openEmbedded(dataDir: string): Promise<Database> {
  const engine = await startEngine(dataDir);
  const { pool } = engine;
  const prisma = createPrismaClient(pool);
  const stopUpkeep = scheduleUpkeep(pool);
  const close = once(async () => {
    await stopUpkeep();
    await prisma.$disconnect();
    await engine.close();
  });

  // The one session listens, whichever client has it.
  const listeners: ((notification: pg.Notification) => void)[] = [];
  pool.on("connect", (client) =>
    client.on("notification", (notification) => {
      for (const listener of listeners) listener(notification);
    }),
  );

  try {
    const client = await pool.connect();
    await readMigrations()
      .then((migrations) => migrate(client, migrations))
      .finally(() => client.release());
  } catch (error) {
    await close();
    throw error;
  }
  return {
    kind: "embedded",
    prisma,
    pool,
    async listen(channel, { onMessage }): Promise<void> {
      listeners.push((notification) => {
        if (notification.channel === channel) onMessage(notification.payload ?? "");
      });
      await pool.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
    },
    close,
  };
}
