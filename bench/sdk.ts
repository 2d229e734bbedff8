import { setTimeout } from "node:timers/promises";
import { Countersign } from "@/sdk/src";
import { ok } from "@/test/support/client";
import { ADAPTERS } from "./adapters";
import { median, timed } from "./measure";
import { type Bench, onEachDatabase } from "./server";
import { printTable } from "./table";
import { makeText } from "./texts";

const CALLS = 200;
const WARM_UP = 2;
const ROUNDS = 9;
const STEPS = 10;
const PRINCIPAL = { id: "bench" };

/** The kinds take turns, each in a new session, so that a busy machine slows them alike. */
async function measure({ url, world }: Bench, bytes: number): Promise<Record<string, string>> {
  const countersign = new Countersign({ url, key: world.app.key });
  const text = makeText("English prose", bytes, 1);
  const read = ({ id }: { id: number }): string => `Mail ${id}. ${text}`;
  const bare: number[] = [];
  const guarded: number[] = [];
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const samples of [bare, guarded]) {
      const session = await countersign.openSession({ principal: PRINCIPAL, intent: "Read the mail." });
      const submit = (args: object): Promise<unknown> =>
        ok(world.app.post(`/sessions/${session.id}/calls`, { tool: "read_email", args }));
      const call = samples === bare ? submit : session.guard("read_email", read);
      const start = performance.now();
      for (let id = 0; id < CALLS; id++) await call({ id });
      await session.flush();
      if (round >= 0) samples.push((performance.now() - start) / CALLS);
    }
  }
  return {
    "bare submit": `${median(bare).toFixed(2)} ms`,
    guard: `${median(guarded).toFixed(2)} ms`,
    ratio: median(guarded.map((time, round) => time / (bare[round] ?? Number.NaN))).toFixed(2),
  };
}

/** What each adapter adds to a step of its framework, against a submit that carries the same result. */
async function measureAdapters({ url, world }: Bench, bytes: number): Promise<Record<string, string>> {
  const guard = { countersign: new Countersign({ url, key: world.app.key }), principal: PRINCIPAL };
  const text = makeText("English prose", bytes, 1);
  let reads = 0;
  const read = (): string => `Mail ${reads++}. ${text}`;
  const submitAll = async (): Promise<void> => {
    const { path } = await world.openSession();
    for (let id = 0; id < STEPS; id++) {
      const provenance = [
        { id: `result-${id}`, authority: "tool_output", source: "read_email", content: read() },
      ];
      await ok(world.app.post(`${path}/calls`, { tool: "read_email", args: { id }, provenance }));
    }
  };
  const bare: number[] = [];
  const row: Record<string, string> = {};
  for (const [name, runAgent] of Object.entries(ADAPTERS)) {
    const ratios: number[] = [];
    for (let round = -WARM_UP; round < ROUNDS; round++) {
      const before = reads;
      const plain = await timed(() => runAgent({ calls: STEPS, read }));
      const submits = await timed(submitAll);
      const guarded = await timed(() => runAgent({ calls: STEPS, read, guard }));
      if (reads - before !== 3 * STEPS) throw new Error(`${name} did not run every read.`);
      if (round < 0) continue;
      bare.push(submits / STEPS);
      ratios.push((guarded - plain) / submits);
    }
    row[name] = median(ratios).toFixed(2);
  }
  // The last result is still on its way to the server.
  await setTimeout(200);
  return { "bare submit": `${median(bare).toFixed(2)} ms`, ...row };
}

export async function run(): Promise<void> {
  printTable(
    "What an adapter adds to an allowed read, in submits that carry the same result.",
    await onEachDatabase(measureAdapters),
  );
  printTable(
    "An allowed read through the SDK, with its result and outcome stored.",
    await onEachDatabase(measure),
  );
}
