import { setTimeout as sleep } from "node:timers/promises";
import type { PostgresCluster } from "@/scripts/lib/postgres-cluster";
import type { Client } from "@/test/support/client";
import { RECOVERY_LIMIT_MS } from "./check/availability";
import { type Fault, groupBy, type Span } from "./history";
import type { PlannedFault } from "./plan";
import { policyFor, TOOLS, WITHDRAWN } from "./policy";
import { cutConnections, whileFrozen } from "./postgres-faults";
import type { Random } from "./random";
import type { Replicas } from "./replicas";
import type { Move, Wire } from "./wire";

interface Target {
  cluster: PostgresCluster | undefined;
  replicas: Replicas;
  wire: Wire;
  adminKey: Client;
  random: Random;
  signal: AbortSignal;
  onFault(fault: Fault): void;
}

/** Carries out planned faults, undoes each, and records when. */
export class Injector {
  readonly faults: Fault[] = [];
  private databaseIsBack: Promise<unknown> = Promise.resolve();

  constructor(private readonly target: Target) {}

  /** Every lane ends before a failure is passed on, so that nothing is left frozen. */
  async runRound(round: PlannedFault[]): Promise<void> {
    const lanes = [...groupBy(round, ({ lane }) => lane).values()].map(async (lane) => {
      for (const planned of lane) await this.inject(planned);
    });
    await Promise.allSettled(lanes);
    await Promise.all(lanes);
  }

  private async inject(planned: PlannedFault): Promise<void> {
    await this.pause(planned.delayMs);
    const fault: Fault = {
      kind: planned.kind,
      replica: planned.replica,
      from: performance.now(),
      to: Infinity,
    };
    this.faults.push(fault);
    if (planned.lane === "process") await this.restart(planned);
    else if (planned.lane === "control") await this.flip(planned);
    else {
      const disturbed = this.disturbDatabase(planned);
      this.databaseIsBack = disturbed;
      fault.away = await disturbed;
    }
    fault.to = performance.now();
    if (planned.lane === "database") fault.recoveredAt = await this.awaitRecovery();
    this.target.onFault(fault);
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.target.signal });
  }

  private async restart({ kind, replica = 0 }: PlannedFault): Promise<void> {
    const { replicas, signal } = this.target;
    await replicas.stop(replica, kind === "sigkill" ? "SIGKILL" : "SIGTERM");
    await this.databaseIsBack;
    signal.throwIfAborted();
    await replicas.start(replica, (since) =>
      this.faults.some(({ kind, to }) => /^(postgres|cut)-/.test(kind) && to > since),
    );
  }

  private async flip({ kind, tool, holdMs }: PlannedFault): Promise<void> {
    const { wire, adminKey: as, random } = this.target;
    const move = (stop: boolean): Move =>
      kind === "policy"
        ? {
            request: { op: "policy", stop, tools: WITHDRAWN },
            as,
            send: (admin) => admin.put("/policy", policyFor(stop)),
          }
        : {
            request: { op: "kill", stop, tools: tool ? [tool] : TOOLS },
            as,
            send: (admin) => admin.put("/kill-switch", { engaged: stop, scope: { tool } }),
          };
    await wire.insist(move(true), random);
    await this.pause(holdMs);
    await wire.insist(move(false), random);
  }

  private async disturbDatabase({ kind, holdMs }: PlannedFault): Promise<Span | undefined> {
    const { cluster } = this.target;
    if (!cluster) throw new Error(`${kind} needs PostgreSQL.`);
    const hold = async (): Promise<Span> => {
      const from = performance.now();
      await this.pause(holdMs);
      return { from, to: performance.now() };
    };
    if (kind === "postgres-freeze") return whileFrozen(cluster, hold);
    if (kind === "postgres-stop") return cluster.stop().then(() => hold().finally(cluster.start));
    await cutConnections(cluster.url, kind === "cut-listen" ? "listening" : "all");
  }

  private async awaitRecovery(): Promise<number | null> {
    const { replicas, wire, adminKey } = this.target;
    const probe: Move = {
      request: { op: "probe" },
      as: adminKey,
      send: (admin) => admin.get("/kill-switch"),
    };
    const giveUpAt = performance.now() + RECOVERY_LIMIT_MS;
    for (const replica of [...replicas.running.keys()]) {
      while (replicas.running.has(replica) && (await wire.attempt(probe, replica)).status !== 200) {
        if (performance.now() > giveUpAt) return null;
        await this.pause(50);
      }
    }
    return performance.now();
  }
}
