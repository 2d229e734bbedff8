import { Client } from "@/test/support/client";
import { freshStorage } from "@/test/support/database";
import { signInWithPassword, spawnServer } from "@/test/support/process";
import { createWorld, type World } from "@/test/support/world";

/** Runs `work` against the built server in a second process, on a throwaway store. Needs `npm run build`. */
export async function withServer(
  work: (server: { url: string; world: World }) => Promise<void>,
  policy?: Parameters<typeof createWorld>[1],
): Promise<void> {
  const storage = await freshStorage();
  const server = await spawnServer(storage, { COUNTERSIGN_LOG_LEVEL: "error" });
  try {
    await server.ready();
    const { url } = server;
    await work({ url, world: await createWorld(Client.cookie(url, await signInWithPassword(url)), policy) });
  } finally {
    await server.stop();
    await storage.dispose();
  }
}
