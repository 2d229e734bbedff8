import { once } from "node:events";
import path from "node:path";
import { MessageChannel, type Worker } from "node:worker_threads";
import pg from "pg";
import { makePrivateFolder } from "@/lib/server/config/data-dir";
import { log } from "@/lib/server/log";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";
import { lockFolder } from "./folder-lock";
import { PortSocket } from "./port-socket";
import type { Order } from "./worker";

/** Every request queues for the one connection, so a burst needs more patience than a server's pool. */
const QUEUE_TIMEOUT_MS = 20_000;

export interface Engine {
  /** Over PGlite's single session, so that both stores are reached by the same code. */
  pool: pg.Pool;
  close(): Promise<void>;
}

/** A restart replays the log. */
function giveUp(): never {
  log.fatal("the embedded database cannot go on, most likely because its disk is full or failing");
  process.exit(1);
}

function poolOver(worker: Worker): pg.Pool {
  const pool = new pg.Pool({
    stream() {
      const { port1, port2 } = new MessageChannel();
      worker.postMessage(port2 satisfies Order, [port2]);
      return new PortSocket(port1);
    },
    user: "postgres",
    database: "postgres",
    ssl: false,
    max: 1,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: QUEUE_TIMEOUT_MS,
  });
  return pool.on("error", (error) => log.error({ error }, "the embedded database failed"));
}

/** Locks the data folder and runs PGlite on a thread of its own, where queries and flushes stall no request. */
export async function startEngine(dataDir: string): Promise<Engine> {
  await makePrivateFolder(dataDir);
  const unlock = await lockFolder(dataDir);
  const folder = path.join(dataDir, "database");
  const script = path.join(packageRoot(), "dist", "database-worker.js");
  // Next's bundler would rewrite a Worker that it sees imported, and then not find the script.
  const threads = process.getBuiltinModule("node:worker_threads");
  const worker = new threads.Worker(script, { workerData: folder, execArgv: [] });
  // After a PANIC the thread ends without an error.
  const panic = once(worker, "exit").then(() =>
    Promise.reject(new Error("it could not write or replay its log")),
  );
  await Promise.race([once(worker, "message"), panic]).catch((cause: Error) => {
    unlock();
    throw new StartupError(
      `Cannot open the embedded database in ${folder} (${cause.message}). Check the disk's free space and the folder's owner, or restore it from a backup.`,
      { cause },
    );
  });
  worker.on("error", (error) => log.error({ error }, "the embedded database failed")).on("exit", giveUp);
  const pool = poolOver(worker);
  return {
    pool,
    async close(): Promise<void> {
      await pool.end();
      worker.off("exit", giveUp).postMessage("close" satisfies Order);
      await once(worker, "exit").finally(unlock);
    },
  };
}
