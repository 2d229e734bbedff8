import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { type Baseline, startBareServer, startOpa } from "./baselines";
import {
  callOf,
  LOAD_POLICY,
  type Load,
  type LoadSession,
  load,
  openLoadSession,
  submitting,
  type Target,
} from "./load";
import { median } from "./measure";
import { type Bench, DATABASES, withServer } from "./server";
import { printTable } from "./table";

const SECONDS = 5;
const STANDARD_BYTES = 2048;
/** For the kinds that use something up: a session's room for pending calls, or a confirmation. */
const COUNTED_CALLS = 3000;

const ROUNDS = 5;
/** For the gate's background jobs to catch up, so that they do not slow the baseline. */
const SETTLE_MS = 2500;

function medianOf(loads: Load[]): Load {
  return { rate: median(loads.map(({ rate }) => rate)), p99: median(loads.map(({ p99 }) => p99)) };
}

/** A row's name, its load, and OPA's on arguments of the same size if that is not the standard one. */
type Result = [string, Load, Load?];

/** In turn, since a machine's speed drifts by more than the difference that is sought. */
async function inTurn(gate: Target, opa: Baseline | undefined): Promise<[Load, Load | undefined]> {
  const [ours, theirs]: [Load[], Load[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await load(gate, SECONDS));
    await sleep(SETTLE_MS);
    if (opa) theirs.push(await opa.measure(SECONDS));
  }
  return [medianOf(ours), opa && medianOf(theirs)];
}

async function measureGate(
  { url, world }: Bench,
  baseline: Baseline | undefined,
): Promise<{ results: Result[]; opa?: Load }> {
  const openSessions = (): Promise<LoadSession[]> =>
    pMap(Array.from({ length: 32 }), () => openLoadSession(world), { concurrency: 4 });
  const sessions = await openSessions();
  const target = (tool: string, bytes = STANDARD_BYTES): Target =>
    submitting(url, sessions, callOf(tool, bytes));
  await load(target("search"), SECONDS);
  const [allowed, opa] = await inTurn(target("search"), baseline);
  const sized = async (size: string, bytes: number): Promise<Result> => {
    const ours = await load(target("search", bytes), 3);
    await sleep(SETTLE_MS);
    return [`allowed, ${size}`, ours, await baseline?.measure(3, callOf("search", bytes))];
  };
  const results: Result[] = [
    ["allowed, 2 KB", allowed],
    await sized("100 B", 100),
    await sized("64 KB", 65_536),
    ["allowed by a rule that needs the trace", await load(target("traced"), 3)],
    [
      "allowed under a limit",
      await load(submitting(url, await openSessions(), callOf("limited", STANDARD_BYTES)), 3),
    ],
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
  return { results, opa };
}

export async function run(): Promise<void> {
  const call = callOf("search", STANDARD_BYTES);
  const bareServer = await startBareServer(call);
  const bare = await bareServer.measure(SECONDS).finally(bareServer.stop);
  const rows: Record<string, string>[] = [];
  const addRow = (name: string, { rate, p99 }: Load, opa?: Load): void => {
    rows.push({
      "": name,
      "a second": rate.toFixed(0),
      "÷ OPA": opa ? (rate / opa.rate).toFixed(2) : "",
      "÷ bare": (rate / bare.rate).toFixed(2),
      p99: `${p99} ms`,
      "p99 ÷ OPA": opa ? (p99 / opa.p99).toFixed(1) : "",
    });
  };
  addRow("bare node:http, 2 KB", bare);
  const baseline = await startOpa(call);
  if (!baseline) console.log("\n`opa` is not on PATH, so there are no ratios to it. conda-forge has it.");
  try {
    for (const database of DATABASES) {
      const measure = async (bench: Bench): Promise<void> => {
        const { results, opa } = await measureGate(bench, baseline);
        if (opa) addRow(`OPA, 2 KB, in turn with ${database}`, opa, opa);
        for (const [name, ours, theirs = opa] of results) addRow(`${database}: ${name}`, ours, theirs);
      };
      await withServer(measure, LOAD_POLICY, database);
    }
  } finally {
    await baseline?.stop();
  }
  printTable("Requests over 32 connections. Each session holds 16 KB of context.", rows);
}
