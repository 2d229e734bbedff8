import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { ok } from "@/test/support/client";
import { LOAD_POLICY } from "./load";
import { type Bench, DATABASES, withServer } from "./server";
import { printTable } from "./table";

const WAITERS = 5000;
const CALLS_A_SESSION = 100;
const APPROVALS = 200;

/** From sending the approval to the waiting agent's having its confirmation, so the commit counts too. */
async function measure({ world }: Bench, waitAt: string): Promise<Record<string, string>> {
  const sessions = await pMap(Array.from({ length: WAITERS / CALLS_A_SESSION }), () => world.openSession(), {
    concurrency: 4,
  });
  const leave = new AbortController();
  const hold = async (session: (typeof sessions)[number], index: number) => {
    const call = await session.submit("post", { query: `note ${index}` });
    const woken = (async (): Promise<number> => {
      for (;;) {
        const init = { headers: session.agent.headers, signal: AbortSignal.any([leave.signal]) };
        const answer = await (await fetch(`${waitAt}/api/v1/calls/${call.id}?wait=60`, init)).json();
        if (answer.confirmation_id) return performance.now();
        if (answer.status !== "pending") throw new Error(`A wait failed: ${JSON.stringify(answer)}`);
      }
    })();
    woken.catch((error) => leave.signal.aborted || console.error(error));
    return { call, woken };
  };
  const waiters = await pMap(
    sessions.flatMap((session) => Array(CALLS_A_SESSION).fill(session)),
    hold,
    { concurrency: 32 },
  );
  await sleep(3000);

  const samples: number[] = [];
  for (const { call, woken } of waiters.filter((_, index) => index % (WAITERS / APPROVALS) === 0)) {
    const start = performance.now();
    await ok(world.decide(call, "approve"));
    samples.push((await woken) - start);
  }
  leave.abort();
  samples.sort((a, b) => a - b);
  const at = (share: number): string => `${samples[Math.floor(share * samples.length)]?.toFixed(1)} ms`;
  return { median: at(0.5), p95: at(0.95) };
}

export async function run(): Promise<void> {
  const rows: Record<string, string>[] = [];
  for (const database of DATABASES) {
    const work = async (bench: Bench): Promise<void> => {
      const isShared = database === "postgres";
      const { url } = isShared ? await bench.addReplica() : bench;
      rows.push({
        "": isShared ? "postgres, from another replica" : database,
        ...(await measure(bench, url)),
      });
    };
    await withServer(work, LOAD_POLICY, database);
  }
  printTable(
    `From sending an approval until the agent has its confirmation, with ${WAITERS} agents waiting.`,
    rows,
  );
}
