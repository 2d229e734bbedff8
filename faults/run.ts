import path from "node:path";
import type { DatabaseKind } from "@/bench/server";
import type { AuditEvent } from "@/lib/core/schema/audit";
import type { Call } from "@/lib/core/schema/call";
import { startPostgresCluster } from "@/scripts/lib/postgres-cluster";
import { Client, ok } from "@/test/support/client";
import { emptyFolder, freshEmbedded, freshPostgres, type Storage } from "@/test/support/database";
import { signInWithPassword } from "@/test/support/process";
import { createWorld } from "@/test/support/world";
import type { Fault, FaultKind, History } from "./history";
import { Injector } from "./injector";
import { planFaults } from "./plan";
import { LIMITS, policyFor, READS } from "./policy";
import { Random } from "./random";
import { Replicas } from "./replicas";
import { Wire } from "./wire";
import { Workload } from "./workload";

export interface RunOptions {
  seed: number;
  faults: number;
  database: DatabaseKind;
  /** Kinds of fault to leave out, and "deadlines" for calls that a rule on `now` refuses. */
  without?: readonly (FaultKind | "deadlines")[];
  /** Another built checkout to put to the test. */
  checkout?: string;
  signal?: AbortSignal;
  onFault?(fault: Fault): void;
}

/** The system after its faults, still running. */
export interface Aftermath {
  storage: Storage;
  /** Tries every confirmation again, then reads all that is stored. */
  history(): Promise<History>;
}

/** So that the first fault has something to lose, and the last is followed by work. */
const CALLS_AT_EACH_END = 10;

async function readAll<Item>(client: Client, list: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let cursor = ""; ;) {
    const page = await ok(client.get(`${list}?limit=1000${cursor}`));
    items.push(...page.data);
    if (!page.next_cursor) return items;
    cursor = `&cursor=${page.next_cursor}`;
  }
}

/** Runs the workload and the faults against the built server on a throwaway store. Needs `npm run build`. */
export async function runFaults<Result>(
  { seed, faults, database, without = [], checkout, signal: interrupted, onFault = () => {} }: RunOptions,
  inspect: (aftermath: Aftermath) => Promise<Result>,
): Promise<Result> {
  const halt = new AbortController();
  const { signal } = halt;
  interrupted?.addEventListener("abort", () => halt.abort(interrupted.reason));
  const cleanUps: (() => Promise<void>)[] = [];
  try {
    const cluster = database === "postgres" ? await startPostgresCluster() : undefined;
    if (cluster) cleanUps.push(cluster.dispose);
    const storage = await (cluster ? freshPostgres(cluster.url) : checkout ? emptyFolder() : freshEmbedded());
    const clocks = await emptyFolder();
    const command = checkout && path.resolve(checkout, "dist", "countersign.js");
    const replicas = new Replicas(storage, clocks.dataDir, command);
    cleanUps.push(storage.dispose, clocks.dispose, () => replicas.dispose());

    const { url } = await replicas.start(0);
    const [cookie] = await Promise.all([signInWithPassword(url), cluster && replicas.start(1)]);
    const world = await createWorld(Client.cookie(url, cookie), policyFor(false));
    const adminKey = await world.newKey({ kind: "admin" });
    const wire = new Wire(replicas, signal);
    const workload = new Workload(wire, world, seed, !without.includes("deadlines"));
    const random = new Random(seed, "injector");
    const injector = new Injector({
      cluster,
      storage,
      replicas,
      wire,
      world,
      adminKey,
      random,
      signal,
      onFault,
    });

    async function injectAll(): Promise<void> {
      await workload.progress(CALLS_AT_EACH_END, signal);
      for (const round of planFaults(seed, faults, database, without)) await injector.runRound(round);
      await workload.progress(CALLS_AT_EACH_END, signal);
      workload.finish();
    }
    await Promise.all([workload.run(), injectAll()].map((part) => part.catch((error) => halt.abort(error))));
    signal.throwIfAborted();

    async function history(): Promise<History> {
      await workload.replayAll();
      const [server] = replicas.running.values();
      if (!server) throw new Error(`No replica is running.\n${replicas.crashes.join("\n")}`);
      const admin = world.admin.at(server.url);
      return structuredClone({
        startedAt: performance.timeOrigin,
        exchanges: wire.exchanges,
        faults: injector.faults,
        crashes: replicas.crashes,
        unattended: READS,
        limits: LIMITS,
        calls: await readAll<Call>(admin, "/calls"),
        events: await readAll<AuditEvent>(admin, "/audit"),
      });
    }
    return await inspect({ storage, history });
  } finally {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp().catch(console.error);
  }
}
