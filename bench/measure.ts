/** Milliseconds that one run of `work` takes. */
export function time(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? Number.NaN;
}

/** The median time of `work`, after as many runs again to warm up. */
export function medianTime(runs: number, work: () => unknown): number {
  return median(Array.from({ length: 2 * runs }, () => time(work)).slice(runs));
}

/** Frees garbage, so that one sample does not pay for the last. Needs `--expose-gc`. */
export function collectGarbage(): void {
  globalThis.gc?.();
}
