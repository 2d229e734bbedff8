// A thread for costly tasks, which keeps the parts that it has prepared. It is bundled as dist/task-worker.js.
import { LRUCache } from "lru-cache";
import { isAppError } from "@/lib/core/errors";
import { Budget, MOST_STEPS } from "@/lib/core/gate/budget";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { compilePolicy } from "@/lib/core/policy/compile";
import { type PreparedPart, preparePart } from "@/lib/core/provenance/prepare-part";
import { type Delivery, perform, type Reply, type TaskOrder } from "./tasks";

/** Of text, which takes some seven times as much once it is indexed. One family is kept whatever its size. */
const CACHE_BYTES = 48 * 1024 * 1024;
const OVERHEAD_BYTES = 256;

/** By `ref`, so that a part which was never stored gives way to the one that was. */
type KeptParts = Map<number, { number: number; bytes: number; prepared: PreparedPart }>;

const policies = new LRUCache<number, CompiledPolicy>({ max: 4 });
const families = new LRUCache<string, KeptParts>({ maxSize: CACHE_BYTES });

export function keep({ family, policy, parts }: Delivery): void {
  if (policy) policies.set(policy.number, compilePolicy(policy.document, policy.version));
  const kept: KeptParts = new Map(families.get(family));
  for (const { part, ...rest } of parts) kept.set(part.ref, { ...rest, prepared: preparePart(part) });
  const size = [...kept.values()].reduce((sum, { bytes }) => sum + bytes + OVERHEAD_BYTES, OVERHEAD_BYTES);
  families.set(family, kept, { size: Math.min(size, CACHE_BYTES) });
}

export default function run(order: TaskOrder): Reply {
  const policy = policies.get(order.policy);
  const kept = new Map(
    [...(families.get(order.family)?.values() ?? [])].map((one) => [one.number, one.prepared]),
  );
  const parts = order.parts.flatMap((number) => kept.get(number) ?? []);
  if (!policy || parts.length < order.parts.length)
    return { lacks: { policy: !policy, parts: order.parts.filter((number) => !kept.has(number)) } };
  const material = {
    policy,
    args: JSON.parse(order.argsJson),
    argsLength: order.argsJson.length,
    parts: () => parts,
    budget: new Budget(MOST_STEPS),
    readingBudget: new Budget(Number.POSITIVE_INFINITY),
  };
  try {
    return { output: perform(order.name, material, order.input as never) };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { refusal: { code: error.code, message: error.message, errors: error.extra.errors } };
  }
}
