import { Countersign } from "@/sdk/src";
import { ok } from "@/test/support/client";
import { median } from "./measure";
import { type Bench, onEachDatabase } from "./server";
import { printTable } from "./table";
import { makeText } from "./texts";

const CALLS = 200;
const WARM_UP = 2;
const ROUNDS = 9;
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

export async function run(): Promise<void> {
  printTable(
    "An allowed read through the SDK, with its result and outcome stored.",
    await onEachDatabase(measure),
  );
}
