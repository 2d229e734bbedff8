import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import type { PostgresCluster } from "@/scripts/lib/postgres-cluster";

/** A backend that has just ended must not keep the others frozen. */
function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** Stops the cluster's own processes where they stand: connections stay open, and nothing answers. */
export async function whileFrozen<Result>(
  cluster: PostgresCluster,
  work: () => Promise<Result>,
): Promise<Result> {
  const postmaster = cluster.pid();
  const pids = [postmaster];
  try {
    // First, so that it neither starts nor reaps a child, and the ids below stay its children's.
    process.kill(postmaster, "SIGSTOP");
    const { stdout } = await promisify(execFile)("pgrep", ["-P", String(postmaster)]);
    pids.push(...stdout.trim().split("\n").map(Number));
    for (const pid of pids) send(pid, "SIGSTOP");
    return await work();
  } finally {
    for (const pid of pids.toReversed()) send(pid, "SIGCONT");
  }
}

/** A listening connection's last statement is its LISTEN or its heartbeat. */
const LISTENING = "AND (query LIKE 'LISTEN%' OR query LIKE 'SELECT pg_backend_pid()%')";

/** Waits until there is a connection to end, so that every counted fault hit something. */
export async function cutConnections(url: string, which: "listening" | "all"): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    for (let tries = 0; tries < 100; tries++) {
      const { rowCount } = await client.query(
        `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE application_name = 'countersign' ${which === "listening" ? LISTENING : ""}`,
      );
      if (rowCount) return;
      await sleep(100);
    }
    throw new Error(`No replica opened a connection (${which}) in 10 s.`);
  } finally {
    await client.end();
  }
}
