import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Clock } from "@/test/support/clock";
import type { Storage } from "@/test/support/database";
import { type ServerProcess, spawnServer } from "@/test/support/process";
import type { ClockStep } from "./history";

const START_LIMIT_MS = 120_000;

/** The built server's processes on one store, with a supervisor's duties. */
export class Replicas {
  /** The replicas that a load balancer would know: ready, and not yet exited. */
  readonly running = new Map<number, ServerProcess>();
  readonly crashes: string[] = [];
  private readonly alive = new Set<ServerProcess>();
  private readonly signalled = new WeakSet<ServerProcess>();
  private publicUrl: string | undefined;
  private readonly clocks: Clock[];

  /** `command` is another build's countersign.js. */
  constructor(
    private readonly storage: Storage,
    clockFolder: string,
    private readonly command?: string,
  ) {
    this.clocks = [0, 1].map((replica) => new Clock(path.join(clockFolder, String(replica))));
  }

  /** Also holds for a replica that is started meanwhile. */
  stepClocks({ replicas, offsetMs }: ClockStep): void {
    for (const replica of replicas) this.clocks[replica]?.setOffset(offsetMs);
  }

  /** A server refuses to start without its database, so a start is repeated if `isExcused` since it began. */
  async start(replica: number, isExcused: (since: number) => boolean = () => false): Promise<ServerProcess> {
    for (;;) {
      const since = performance.now();
      const server = await spawnServer(
        this.storage,
        {
          COUNTERSIGN_LOG_LEVEL: "error",
          ...(this.publicUrl && { COUNTERSIGN_URL: this.publicUrl }),
          ...this.clocks[replica]?.env,
        },
        this.command,
      );
      this.publicUrl ??= server.url;
      this.alive.add(server);
      const limit = setTimeout(() => server.child.kill("SIGKILL"), START_LIMIT_MS);
      try {
        await server.ready();
        this.watch(replica, server);
        return server;
      } catch (error) {
        await server.stop("SIGKILL");
        this.alive.delete(server);
        if (!isExcused(since) && !server.output().includes("already in use")) throw error;
        await sleep(100);
      } finally {
        clearTimeout(limit);
      }
    }
  }

  async stop(replica: number, signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    const server = this.running.get(replica);
    if (!server) return;
    this.signalled.add(server);
    const code = await server.stop(signal);
    if (signal === "SIGTERM" && code !== 0) this.noteCrash(replica, server, code);
  }

  async dispose(): Promise<void> {
    await Promise.all([...this.alive].map((server) => server.stop("SIGKILL")));
  }

  private watch(replica: number, server: ServerProcess): void {
    this.running.set(replica, server);
    void server.exited.then((code) => {
      this.alive.delete(server);
      this.running.delete(replica);
      if (!this.signalled.has(server)) this.noteCrash(replica, server, code);
    });
  }

  private noteCrash(replica: number, server: ServerProcess, code: number | null): void {
    this.crashes.push(`Replica ${replica} exited with ${code}: ${server.output().slice(-2_000)}`);
  }
}
