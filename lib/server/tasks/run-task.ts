import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Budget } from "@/lib/core/gate/budget";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { once } from "@/lib/core/once";
import type { JsonObject } from "@/lib/core/schema/common";
import type { HeldPart } from "@/lib/server/sessions/family";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Input, type Output, perform, type TaskName } from "./tasks";
import { threads } from "./threads";

/** What a task may spend on the serving thread: some ten milliseconds. */
const QUICK_STEPS = 12_000;
/** In case the steps were far dearer than they should be. */
const QUICK_MS = 40;
/** A task this small never has to wait for its turn. */
export const TINY_STEPS = 1000;
/** After so much work on tasks, the larger ones let the event loop go round first. */
const TURN_MS = 8;
/** Longer arguments could not be read within the quick budget, so they are not even parsed here. */
const LONGEST_QUICK_ARGS = 128 * 1024;

/** What a task is about. */
export interface Subject {
  policy: CompiledPolicy;
  argsJson: string;
  /** If the caller has them parsed. */
  args?: JsonObject;
  /** The root session's id, or another name under which tasks take turns. */
  family: string;
  parts?(): readonly HeldPart[];
}

let spentMs = 0;

/** Contrived text can cost several times its price in steps. A family that keeps sending it is served by the threads. */
const overruns = new LRUCache<string, number>({ max: 10_000, ttl: 60_000 });
const OVERRUN_MS = 25;
const MOST_OVERRUNS = 3;

function noteSpent(family: string, milliseconds: number): void {
  if (spentMs === 0) void nextTurn().then(() => (spentMs = 0));
  spentMs += milliseconds;
  if (milliseconds > OVERRUN_MS) overruns.set(family, (overruns.get(family) ?? 0) + 1);
}

/** Does a task on this thread. Undefined if that would take more than these steps. */
export function tryTask<Name extends TaskName>(
  name: Name,
  subject: Subject,
  input: Input<Name>,
  steps: number,
): Output<Name> | undefined {
  const { policy, argsJson } = subject;
  if (argsJson.length > LONGEST_QUICK_ARGS) return undefined;
  const startedAt = performance.now();
  const budget = new Budget(steps, QUICK_MS);
  const material = {
    policy,
    args: subject.args ?? JSON.parse(argsJson),
    argsLength: argsJson.length,
    parts: once(() => subject.parts?.().map((held) => held.prepared) ?? []),
    budget,
    readingBudget: budget,
  };
  try {
    const output = perform(name, material, input);
    return budget.isOverdrawn ? undefined : output;
  } catch (error) {
    if (budget.isOverdrawn) return undefined;
    throw error;
  } finally {
    noteSpent(subject.family, performance.now() - startedAt);
  }
}

/** Does a task here if it is quick, and otherwise on another thread. Never call it inside a step. */
export async function runTask<Name extends TaskName>(
  runtime: Runtime,
  name: Name,
  subject: Subject,
  input: Input<Name>,
): Promise<Output<Name>> {
  const early = spentMs > TURN_MS ? tryTask(name, subject, input, TINY_STEPS) : undefined;
  if (early !== undefined) return early;
  while (spentMs > TURN_MS) await nextTurn();
  const isSlow = (overruns.get(subject.family) ?? 0) >= MOST_OVERRUNS;
  const quick = tryTask(name, subject, input, isSlow ? TINY_STEPS : QUICK_STEPS);
  if (quick !== undefined) return quick;
  const { policy, argsJson, family } = subject;
  const parts = subject.parts?.() ?? [];
  return (await threads(runtime).run({ name, input, policy, argsJson, family, parts })) as Output<Name>;
}
