// A new limit also counts the calls made before it. Its counter is filled in short steps that hold up nobody,
// and that go on where they stopped after a crash. Only the calls under that limit wait for it.
import { setTimeout as sleep } from "node:timers/promises";
import { AppError } from "@/lib/core/errors";
import type { CompiledLimit } from "@/lib/core/gate/compiled-policy";
import { SYSTEM } from "@/lib/server/actors/actor";
import { type LimitCounter, Prisma } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Control } from "@/lib/server/store/control";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { idBefore, readCountedCalls } from "./counted-calls";
import { addEntries, completeCounter, windowStart } from "./tallies";

/** A counter reaches this far behind its window, for calls that wait to be redeemed and for clocks that differ. */
const MARGIN_MS = 3_600_000;
/** How long a request waits for a counter. The counting goes on without it. */
const WAIT_MS = 10_000;
const ROWS_A_PURGE = 2000;

const CHANGING_CONTROL = { actor: SYSTEM, changesControl: true };

function reachOf(limit: CompiledLimit, end: Date): Date {
  return new Date(windowStart(limit, end).getTime() - MARGIN_MS);
}

/** For the step that saves a policy. A counter that it no longer needs would miss calls from now on. */
export async function retireCounters({ tx }: Step, limits: CompiledLimit[]): Promise<void> {
  const kept = limits.map(({ counter }) => counter);
  await tx.limitCounter.updateMany({ where: { name: { notIn: kept } }, data: { name: null } });
}

async function startCounter(runtime: Runtime, limit: CompiledLimit, end: Date): Promise<void> {
  const countedFrom = reachOf(limit, end);
  const readTo = await idBefore(runtime.db.prisma, countedFrom);
  await commit(runtime, CHANGING_CONTROL, async ({ tx, control }) => {
    const known = control.counters.get(limit.counter);
    const isWanted = control.policy.limits.some(({ counter }) => counter === limit.counter);
    if (!isWanted || (known && known.countedFrom <= windowStart(limit, end))) return;
    await tx.limitCounter.updateMany({ where: { name: limit.counter }, data: { name: null } });
    await tx.limitCounter.createMany({ data: { name: limit.counter, countedFrom, readTo } });
  });
}

/** Returns where to go on from: null at the end, and the same place if a call of the page is being changed. */
async function countPage(
  runtime: Runtime,
  limit: CompiledLimit,
  counter: LimitCounter,
  after: string,
): Promise<string | null> {
  const { entries, next } = await readCountedCalls(runtime.db.prisma, limit, {
    since: counter.countedFrom,
    after,
  });
  if (entries.length === 0) return next;
  return commit(runtime, { actor: SYSTEM }, async ({ tx, control }) => {
    if (control.counters.get(limit.counter)?.id !== counter.id) return null;
    // Locked, so that a step which closes one of them sees its entry and takes it out again.
    const open = entries.flatMap(({ callId, status }) => (status === "approved" ? [callId] : []));
    const locked = await tx.$queryRaw<{ id: string; counts: boolean }[]>`
      SELECT id, status IN ('approved', 'redeemed') AS counts FROM calls WHERE id = ANY(${open}::uuid[]) FOR SHARE SKIP LOCKED`;
    if (locked.length < open.length) return after;
    const closed = new Set(locked.flatMap(({ id, counts }) => (counts ? [] : [id])));
    if (next)
      await tx.limitCounter.updateMany({
        where: { id: counter.id, readTo: { lt: next } },
        data: { readTo: next },
      });
    await addEntries(
      tx,
      entries.flatMap((entry) => (closed.has(entry.callId) ? [] : { ...entry, counter: counter.id })),
    );
    return next;
  });
}

async function fillCounter(runtime: Runtime, limit: CompiledLimit, end: Date): Promise<void> {
  if (completeCounter(await runtime.control.fresh(), limit, end) !== undefined) return;
  await startCounter(runtime, limit, end);
  const counter = (await runtime.control.fresh()).counters.get(limit.counter);
  if (!counter || counter.isComplete) return;
  for (let after: string | null = counter.readTo; after !== null;) {
    if (runtime.notices.draining)
      throw new AppError("unavailable", "The server is shutting down. Try again.");
    const startedAt = performance.now();
    after = await countPage(runtime, limit, counter, after);
    // The embedded database has one connection, and other requests need it several times each.
    await sleep((performance.now() - startedAt) / 2);
  }
  await commit(runtime, CHANGING_CONTROL, ({ tx }) =>
    tx.limitCounter.updateMany({ where: { id: counter.id }, data: { isComplete: true } }),
  );
}

const underWay = perReplica("counters being filled", () => new Map<string, Promise<void>>());

function fillOnce(runtime: Runtime, limit: CompiledLimit, end: Date): Promise<void> {
  const running = underWay(runtime);
  const filled =
    running.get(limit.counter) ??
    fillCounter(runtime, limit, end).finally(() => running.delete(limit.counter));
  running.set(limit.counter, filled);
  return filled;
}

/** Waits, outside any step, until these limits can be read for windows that end then. Returns control as it then is. */
export async function whenCounted(
  runtime: Runtime,
  control: Control,
  limits: CompiledLimit[],
  end: Date,
): Promise<Control> {
  const lacking = limits.filter((limit) => completeCounter(control, limit, end) === undefined);
  if (lacking.length === 0) return control;
  const filled = Promise.all(lacking.map((limit) => fillOnce(runtime, limit, end)));
  if (await Promise.race([filled, sleep(WAIT_MS, false, { ref: false })])) return runtime.control.fresh();
  const message = `The limit “${lacking[0]?.id}” is new, and the calls made before it are still being counted. Try again.`;
  throw new AppError("unavailable", message, { retryAfterSeconds: 2 });
}

/** A job, so that a limit is as a rule counted before the first call meets it. */
export async function countNewLimits(runtime: Runtime): Promise<void> {
  const control = await runtime.control.fresh();
  for (const limit of control.policy.limits) {
    const now = new Date();
    if (completeCounter(control, limit, now) === undefined) await fillOnce(runtime, limit, now);
  }
}

async function purge(runtime: Runtime, table: string, where: Prisma.Sql): Promise<boolean> {
  const from = Prisma.raw(table);
  while (!runtime.notices.draining) {
    const count = await runtime.db.prisma.$executeRaw`
      DELETE FROM ${from} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${from} WHERE ${where} LIMIT ${ROWS_A_PURGE} FOR UPDATE SKIP LOCKED))`;
    if (count < ROWS_A_PURGE) return true;
  }
  return false;
}

/** Forgets what has left each window, and the counters that no limit reads. */
export async function pruneCounters(runtime: Runtime): Promise<void> {
  const { prisma } = runtime.db;
  if ((await prisma.limitCounter.count()) === 0) return;
  // Every replica learns how far back a counter is whole before anything is taken from it.
  const counters = await commit(runtime, CHANGING_CONTROL, async ({ tx, control, now }) => {
    for (const limit of control.policy.limits) {
      const countedFrom = reachOf(limit, now);
      const where = { name: limit.counter, isComplete: true, countedFrom: { lt: countedFrom } };
      await tx.limitCounter.updateMany({ where, data: { countedFrom } });
    }
    return tx.limitCounter.findMany();
  });
  for (const { id, name, countedFrom } of counters) {
    const before = String(name === null ? Number.MAX_SAFE_INTEGER : countedFrom.getTime());
    const isPurged =
      (await purge(runtime, "limit_entries", Prisma.sql`counter = ${id} AND at < ${before}::text::bigint`)) &&
      (await purge(runtime, "limit_totals", Prisma.sql`counter = ${id} AND ends < ${before}::text::bigint`));
    if (isPurged && name === null) await prisma.limitCounter.deleteMany({ where: { id } });
  }
}
