import { availableParallelism } from "node:os";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { Piscina } from "piscina";
import { AppError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import type { HeldPart } from "@/lib/server/sessions/family";
import { perReplica } from "@/lib/server/store/runtime";
import { packageRoot } from "@/lib/shared/package-root";
import type { Delivery, Reply, TaskOrder } from "./tasks";

/** Two at least, so that one family's slow task never makes another's wait. */
const THREADS = Math.min(4, Math.max(2, availableParallelism()));
/** Copying so much to a thread takes about a millisecond. */
const DELIVERY_BYTES = 1024 * 1024;
/** Far beyond any budget. Only a task that has escaped them gets here, and its thread is ended. */
const TIMEOUT_MS = 60_000;

export interface ThreadTask extends Pick<TaskOrder, "name" | "input" | "argsJson" | "family"> {
  policy: CompiledPolicy;
  parts: readonly HeldPart[];
}

/** A pool of one, since a task should go to the thread that has its family's parts. */
interface Thread {
  pool: Piscina;
  tasks: number;
  last: Promise<unknown>;
}

function newThread(): Thread {
  const pool = new Piscina({
    filename: path.join(packageRoot(), "dist", "task-worker.js"),
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: 600_000,
    execArgv: [],
    // Where cores are few, requests come first.
    niceIncrement: 10,
  });
  return { pool, tasks: 0, last: Promise.resolve() };
}

function ignore(): void {}

/** A family has one task at a thread at a time, so families take turns however many tasks each brings. */
class Threads {
  private readonly threads = Array.from({ length: THREADS }, newThread);
  private readonly lastThreads = new LRUCache<string, Thread>({ max: 10_000 });
  private readonly lastTasks = new Map<string, Promise<void>>();
  private readonly numbers = new WeakMap<object, number>();
  private nextNumber = 0;

  run(task: ThreadTask): Promise<unknown> {
    const { family } = task;
    const output = (this.lastTasks.get(family) ?? Promise.resolve()).then(() => this.runOnBestThread(task));
    const ended: Promise<void> = output.then(ignore, ignore).then(() => {
      if (this.lastTasks.get(family) === ended) this.lastTasks.delete(family);
    });
    this.lastTasks.set(family, ended);
    return output;
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map(({ pool }) => pool.destroy()));
  }

  private runOnBestThread(task: ThreadTask): Promise<unknown> {
    const thread = this.threads.reduce(
      (best, other) => (other.tasks < best.tasks ? other : best),
      this.lastThreads.get(task.family) ?? (this.threads[0] as Thread),
    );
    this.lastThreads.set(task.family, thread);
    thread.tasks++;
    // Whole tasks in turn: another's delivery could push this one's parts out of the cache.
    const output = thread.last.then(() => this.exchange(thread.pool, task)).finally(() => thread.tasks--);
    thread.last = output.then(ignore, ignore);
    return output;
  }

  private numberOf(thing: object): number {
    if (!this.numbers.has(thing)) this.numbers.set(thing, this.nextNumber++);
    return this.numbers.get(thing) as number;
  }

  private *deliveries(
    { family, policy, parts }: ThreadTask,
    lacks: { policy: boolean; parts: number[] },
  ): Generator<Delivery> {
    const { version, document } = policy;
    if (lacks.policy)
      yield { family, policy: { number: this.numberOf(policy), version, document }, parts: [] };
    const wanted = new Set(lacks.parts);
    let delivery: Delivery = { family, parts: [] };
    let room = DELIVERY_BYTES;
    for (const held of parts) {
      const number = this.numberOf(held);
      if (!wanted.delete(number)) continue;
      delivery.parts.push({ number, bytes: held.bytes, part: held.prepared.part });
      room -= held.bytes;
      if (room > 0 && wanted.size > 0) continue;
      yield delivery;
      [delivery, room] = [{ family, parts: [] }, DELIVERY_BYTES];
    }
  }

  private async exchange(pool: Piscina, task: ThreadTask): Promise<unknown> {
    const order: TaskOrder = {
      ...task,
      policy: this.numberOf(task.policy),
      parts: task.parts.map((held) => this.numberOf(held)),
    };
    for (;;) {
      const reply: Reply = await pool.run(order, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if ("output" in reply) return reply.output;
      if ("refusal" in reply) throw new AppError(reply.refusal.code, reply.refusal.message, reply.refusal);
      for (const delivery of this.deliveries(task, reply.lacks)) await pool.run(delivery, { name: "keep" });
    }
  }
}

export const threads = perReplica("threads", (runtime) => {
  const started = new Threads();
  runtime.cleanUps.push(() => started.close());
  return started;
});
