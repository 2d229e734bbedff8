import { execFileSync } from "node:child_process";
import pMap from "p-map";
import { callOf, LOAD_POLICY, load, openLoadSession, submitting } from "./load";
import { type Bench, DATABASES, withServer } from "./server";
import { printTable } from "./table";

const MINUTES = 10;
/** Sessions keep being replaced, so that the caches fill and must evict. */
const ROUND = { seconds: 10, sessions: 64 };

function residentMegabytes(pid: number | undefined): number {
  return Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024);
}

async function soak({ url, world, process }: Bench): Promise<Record<string, string>> {
  const row: Record<string, string> = {};
  let [calls, peak] = [0, 0];
  const start = Date.now();
  for (let minute = 1; minute <= MINUTES; minute++) {
    for (let round = 0; Date.now() < start + minute * 60_000; round++) {
      const sessions = await pMap(Array.from({ length: ROUND.sessions }), () => openLoadSession(world), {
        concurrency: 4,
      });
      const call = callOf(round % 3 === 2 ? "traced" : "search", 2048);
      calls += (await load(submitting(url, sessions, call), ROUND.seconds)).rate * ROUND.seconds;
      peak = Math.max(peak, residentMegabytes(process.child.pid));
    }
    if (minute % 2 === 0) row[`${minute} min`] = String(residentMegabytes(process.child.pid));
  }
  return { ...row, peak: String(peak), calls: calls.toFixed(0) };
}

/** Both databases are loaded at once, since this measures no speed. */
export async function run(): Promise<void> {
  const rows: Record<string, string>[] = [];
  await pMap(DATABASES, (database) =>
    withServer(
      async (bench) => void rows.push({ "": database, ...(await soak(bench)) }),
      LOAD_POLICY,
      database,
    ),
  );
  printTable("The server's resident memory in MB, under full load.", rows);
}
