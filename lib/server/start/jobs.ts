import { setTimeout as sleep } from "node:timers/promises";
import { log } from "@/lib/server/log";

export interface Job {
  name: string;
  everyMs: number;
  /** Runs on every replica, so it must claim its work in the database. */
  run(): Promise<void>;
}

/** Returns the function that stops the jobs and waits for those that are running. */
export function startJobs(jobs: Job[]): () => Promise<void> {
  const stopping = new AbortController();
  const pause = (ms: number): Promise<boolean> =>
    sleep(ms, true, { signal: stopping.signal, ref: false }).catch(() => false);
  const loops = jobs.map(async (job) => {
    while (await pause(job.everyMs)) {
      await job
        .run()
        .catch((error) => log.warn({ error, job: job.name }, "a background job failed and will run again"));
    }
  });
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}
