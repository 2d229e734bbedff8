import { setTimeout as sleep } from "node:timers/promises";
import type { PostgresCluster } from "@/scripts/lib/postgres-cluster";
import { RECOVERY_LIMIT_MS } from "./check/availability";
import { Crowd, type Setting } from "./crowd";
import type { ClockStep, Fault, Span } from "./history";
import type { PlannedFault } from "./plan";
import { policyFor, TOOLS, WITHDRAWN } from "./policy";
import { cutConnections, whileFrozen } from "./postgres-faults";
import type { Replicas } from "./replicas";
import type { Move } from "./wire";

interface Target extends Setting {
  cluster: PostgresCluster | undefined;
  replicas: Replicas;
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
    // Beforehand, so that no other fault leaves the crowd without its confirmations.
    const crowd = round.some(({ kind }) => kind === "cut-revocation") ? new Crowd(this.target) : undefined;
    await crowd?.gather();
    const lanes = [...Map.groupBy(round, ({ lane }) => lane).values()].map(async (lane) => {
      for (const planned of lane) await this.inject(planned, crowd);
    });
    await Promise.allSettled(lanes);
    await Promise.all(lanes);
  }

  private async inject(planned: PlannedFault, crowd: Crowd | undefined): Promise<void> {
    await this.pause(planned.delayMs);
    const fault: Fault = {
      kind: planned.kind,
      replica: planned.replica,
      step: planned.step,
      from: performance.now(),
      to: Infinity,
    };
    this.faults.push(fault);
    if (planned.lane === "process")
      await (crowd ? this.cutRevocation(planned, crowd) : this.restart(planned));
    else if (planned.step) await this.stepClocks(planned.step, planned.holdMs);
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

  private async stepClocks(step: ClockStep, holdMs: number): Promise<void> {
    this.target.replicas.stepClocks(step);
    await this.pause(holdMs);
    this.target.replicas.stepClocks({ ...step, offsetMs: 0 });
  }

  /** The crowd is tried as soon as any replica answers, before a job can have finished what was cut off. */
  private async cutRevocation({ replica = 0 }: PlannedFault, crowd: Crowd): Promise<void> {
    await crowd.startRevoking(replica);
    await this.target.replicas.stop(replica, "SIGKILL");
    await Promise.all([crowd.tryAll(), this.startAgain(replica)]);
    await crowd.tryAll();
    await crowd.revokeAgain();
    await crowd.tryAll();
  }

  private async restart({ kind, replica = 0 }: PlannedFault): Promise<void> {
    await this.target.replicas.stop(replica, kind === "sigkill" ? "SIGKILL" : "SIGTERM");
    await this.startAgain(replica);
  }

  private async startAgain(replica: number): Promise<void> {
    const { replicas, signal } = this.target;
    await this.databaseIsBack;
    signal.throwIfAborted();
    await replicas.start(replica, (since) =>
      this.faults.some(({ kind, to }) => /^(postgres-|cut-(listen|connections))/.test(kind) && to > since),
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
