// What a submit under a limit costs with few and with many calls in the limit's window.
import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
import { createWorld } from "@/test/support/world";
import { median, timed } from "./measure";
import { type Bench, DATABASES, withServer } from "./server";
import { storeSpentCalls, withSql } from "./stored-calls";
import { printTable } from "./table";

const SIZES = { few: 1000, many: 250_000 };
const SUBMITS = 400;
const names = Object.keys(SIZES);
const UNLIMITED = {
  tools: Object.fromEntries(names.map((name) => [name, { effect: "read" }])),
  agents: { bot: { tools: names } },
};

async function measure(
  { world: first, process, storage, addReplica }: Bench,
  database: string,
): Promise<Record<string, string>[]> {
  const seed = await first.openSession();
  const templates = await Promise.all(names.map((tool) => seed.submit(tool, { amount: 1 })));
  await process.stop();
  await withSql(storage, async (query) => {
    for (const [index, count] of Object.values(SIZES).entries())
      await storeSpentCalls(query, templates[index].id, count);
  });
  const { url } = await addReplica();
  const world = await createWorld(Client.cookie(url, await signInWithPassword(url)), UNLIMITED);
  const { agent, path, submit } = await world.openSession();
  const table: Record<string, string>[] = [];
  for (const [kind, sum] of Object.entries({ count: undefined, sum: "/amount" })) {
    // biome-ignore lint/suspicious/noThenProperty: a field of the policy
    const limits = names.map((id) => ({ id, tools: [id], sum, window: 86_400, max: 1e9, then: "deny" }));
    await ok(world.admin.put("/policy", { ...UNLIMITED, limits }));
    const counting = await timed(async () => {
      for (const tool of names)
        while ((await agent.post(`${path}/calls`, { tool, args: { amount: 1 } })).status === 503);
    });
    const samples = names.map((): number[] => []);
    for (let round = 0; round < SUBMITS; round++)
      for (const [index, tool] of names.entries())
        samples[index]?.push(await timed(() => submit(tool, { amount: 1 })));
    const [few = 0, many = 0] = samples.map((times) => median(times.slice(SUBMITS / 2)));
    table.push({
      limit: `${kind}, ${database}`,
      "1,000 calls": `${few.toFixed(1)} ms`,
      "250,000 calls": `${many.toFixed(1)} ms`,
      ratio: (many / few).toFixed(2),
      "first counted in": `${(counting / 1000).toFixed(0)} s`,
    });
  }
  return table;
}

export async function run(): Promise<void> {
  const table: Record<string, string>[] = [];
  for (const database of DATABASES)
    await withServer(
      async (bench) => void table.push(...(await measure(bench, database))),
      UNLIMITED,
      database,
    );
  printTable("One submit under a daily limit, by the calls in its window: medians, taken in turn.", table);
}
