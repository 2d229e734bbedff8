import pMap from "p-map";
import { measureBareServer, measureOpa } from "./baselines";
import { callOf, LOAD_POLICY, type Load, load, openLoadSession, submitting } from "./load";
import { type Bench, DATABASES, withServer } from "./server";
import { printTable } from "./table";

const SECONDS = 5;
const STANDARD_BYTES = 2048;
/** For the kinds that use something up: a session's room for pending calls, or a confirmation. */
const COUNTED_CALLS = 3000;

async function measureGate({ url, world }: Bench): Promise<[string, Load][]> {
  const sessions = await pMap(Array.from({ length: 32 }), () => openLoadSession(world), { concurrency: 4 });
  const target = (tool: string, bytes = STANDARD_BYTES): ReturnType<typeof submitting> =>
    submitting(url, sessions, callOf(tool, bytes));
  await load(target("search"), SECONDS);
  const results: [string, Load][] = [
    ["allowed, 2 KB", await load(target("search"), SECONDS)],
    ["allowed, 100 B", await load(target("search", 100), 2)],
    ["allowed, 64 KB", await load(target("search", 65_536), 2)],
    ["allowed by a rule that needs the trace", await load(target("traced"), 3)],
    ["allowed under a limit", await load(target("limited"), 3)],
    ["held", await load({ ...target("post"), amount: COUNTED_CALLS }, SECONDS)],
  ];

  const { tool, args } = callOf("search", STANDARD_BYTES);
  const submit = (_: unknown, index: number): Promise<{ confirmation_id: string }> | undefined =>
    sessions[index % sessions.length]?.submit(tool, args);
  const unspent = await pMap(Array.from({ length: COUNTED_CALLS + 64 }), submit, { concurrency: 32 });
  const setupRequest = <Request>(request: Request): Request => ({
    ...request,
    body: JSON.stringify({ confirmation_id: unspent.pop()?.confirmation_id, tool, args }),
  });
  const redeeming = { url: `${url}/api/v1/confirmations/redeem`, headers: world.executor.headers };
  results.push([
    "redeem",
    await load({ ...redeeming, requests: [{ setupRequest }], amount: COUNTED_CALLS }, SECONDS),
  ]);
  return results;
}

export async function run(): Promise<void> {
  const call = callOf("search", STANDARD_BYTES);
  const bare = await measureBareServer(call, SECONDS);
  const opa = await measureOpa(call, SECONDS);
  const results: [string, Load][] = [["bare node:http, 2 KB", bare]];
  if (opa) results.push(["OPA with its decision log, 2 KB", opa]);
  else console.log("\n`opa` is not on PATH, so there are no ratios to it. conda-forge has it.");
  for (const database of DATABASES) {
    const measure = async (bench: Bench): Promise<void> => {
      for (const [name, result] of await measureGate(bench)) results.push([`${database}: ${name}`, result]);
    };
    await withServer(measure, LOAD_POLICY, database);
  }
  printTable(
    "Requests over 32 connections. Each session holds 16 KB of context.",
    results.map(([name, { rate, p99 }]) => ({
      "": name,
      "a second": rate.toFixed(0),
      "÷ OPA": opa ? (rate / opa.rate).toFixed(2) : "",
      "÷ bare": (rate / bare.rate).toFixed(2),
      p99: `${p99} ms`,
      "p99 ÷ OPA": opa ? (p99 / opa.p99).toFixed(1) : "",
    })),
  );
}
