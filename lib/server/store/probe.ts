import type { Runtime } from "./runtime";

const probes = new WeakMap<Runtime, Promise<unknown>>();

/**
 * Rejects unless the database answers. Anyone may ask, so checks that overlap share one query, and leave the
 * kill switch its connection.
 */
export function probe(runtime: Runtime): Promise<unknown> {
  const running = probes.get(runtime) ?? runtime.control.fresh().finally(() => probes.delete(runtime));
  probes.set(runtime, running);
  return running;
}
