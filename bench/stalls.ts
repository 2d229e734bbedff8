// How long the kill switch and another agent's submit take while one agent's costly input is being served.
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "@/lib/core/limits";
import { Client, ok } from "@/test/support/client";
import { filterSchema, nestedFilter, rows } from "@/test/support/costly-inputs";
import { signInWithPassword } from "@/test/support/process";
import { createWorld, POLICY, type World } from "@/test/support/world";
import { collectGarbage, median, timed } from "./measure";
import { type Bench, DATABASES, withServer } from "./server";
import { storeSpentCalls, withSql } from "./stored-calls";
import { printTable } from "./table";
import { makeText } from "./texts";

const ROUNDS = 3;
const PAUSE_MS = 10;
const MB = 1_000_000;
const CALLS_BEFORE_LIMIT = 50_000;

const read = { effect: "read" };
const tools = {
  ...POLICY.tools,
  pay: read,
  search: { ...read, args: filterSchema() },
  tag: { ...read, args: { properties: { rows: { type: "array", uniqueItems: true } } } },
  load: read,
  pair: read,
};
// biome-ignore lint/suspicious/noThenProperty: a field of the policy
const denies = { then: "deny" };
const rules = [
  { ...denies, id: "map", tools: ["load"], when: "'x' in args.rows.map(r, r.name)" },
  {
    ...denies,
    id: "pairs",
    tools: ["pair"],
    when: "args.rows.exists(a, args.rows.exists(b, a.name + b.name == ''))",
  },
];
const agents = {
  costly: { tools: Object.keys(tools) },
  other: { tools: ["read_email"] },
  idle: { tools: [] },
};
const STALLS_POLICY = { ...POLICY, tools, rules, agents };

/** Sets an input up, and returns the work during which the others are timed. */
type Input = (world: World, round: number) => Promise<() => Promise<unknown>>;

/** The body is encoded beforehand and the answer is not parsed, so that this process keeps its own pace. */
function sender({ url, headers }: Client, path: string, body: object): () => Promise<void> {
  const bytes = Buffer.from(JSON.stringify(body));
  return () =>
    new Promise((resolve, reject) => {
      request(`${url}/api/v1${path}`, { method: "POST", headers }, (response) => {
        if (response.statusCode !== 201) reject(new Error(`${path} answered ${response.statusCode}.`));
        response.resume().on("end", resolve);
      })
        .on("error", reject)
        .end(bytes);
    });
}

function submitting(tool: string, args: object, more: object = {}): Input {
  return async (world) => {
    const { path } = await world.openSession();
    return sender(world.app, `${path}/calls`, { tool, args, ...more });
  };
}

function sources(megabytes: number, seed: number): object[] {
  return [{ id: `page-${seed}`, content: makeText("English prose", megabytes * MB, seed) }];
}

async function sessionOf(
  world: World,
  sizes: number[],
  fields: object = {},
): Promise<{ id: string; path: string }> {
  const session = await world.openSession(fields);
  for (const [seed, size] of sizes.entries())
    await ok(world.app.post(`${session.path}/provenance`, { parts: sources(size, seed) }));
  return session;
}

/** As many values as a call may have, filling its size, each of them a quote from the first source. */
function largestArgs(): object {
  const text = makeText("English prose", 7 * MB, 0).replaceAll("\n", " ");
  const length = Math.floor(LIMITS.argsBytes / LIMITS.argsValues) - 3;
  return { notes: Array.from({ length: LIMITS.argsValues }, (_, index) => text.substr(index * 300, length)) };
}

const NOTE = { tool: "write_note", args: { text: "Call the depot about the parcel." } };

const INPUTS: Record<string, Input> = {
  "nothing costly": async () => () => sleep(1000),
  async "a new sum limit over 50,000 calls"(world, round) {
    const limits = [
      { ...denies, id: "new", tools: ["pay"], sum: "/amount", window: 86_400 + round, max: 1e9 },
    ];
    const { agent, path } = await world.openSession();
    return async () => {
      await ok(world.admin.put("/policy", { ...STALLS_POLICY, limits }));
      while ((await agent.post(`${path}/calls`, { tool: "pay", args: { amount: 1 } })).status === 503);
    };
  },
  "a filter 16 deep, under a recursive schema": submitting("search", { filter: nestedFilter(16) }),
  "uniqueItems over 15,000 objects": submitting("tag", { rows: rows(15_000) }),
  "a rule that maps 5,000 rows": submitting("load", { rows: rows(5000) }),
  "a rule that runs until its budget is spent": submitting("pair", { rows: rows(5000) }),
  async "four stalled uploads of 8 MiB"(world) {
    const sessions = await Promise.all([1, 2, 3, 4].map(() => world.openSession()));
    const bytes = Buffer.alloc(LIMITS.requestBytes - 1, " ");
    return async () => {
      const uploads = sessions.map(({ agent, path }) => {
        const headers = { ...agent.headers, "content-length": LIMITS.requestBytes };
        return request(`${agent.url}/api/v1${path}/calls`, { method: "POST", headers }).on("error", () => {});
      });
      for (const upload of uploads) upload.write(bytes);
      await sleep(1500);
      for (const upload of uploads) upload.destroy();
    };
  },
  async "a small call in a family of nine 7 MB children"(world) {
    const root = await world.openSession();
    const children = [];
    while (children.length < 9) children.push(await sessionOf(world, [7], { parent_id: root.id }));
    return sender(world.app, `${children[0]?.path}/calls`, NOTE);
  },
  async "two 12 MB sessions in turn"(world) {
    const both = [await sessionOf(world, [6, 6]), await sessionOf(world, [6, 6])];
    const submits = both.map(({ path }) => sender(world.app, `${path}/calls`, NOTE));
    return async () => {
      for (let turn = 0; turn < 20; turn++) await submits[turn % 2]?.();
    };
  },
  async "revoking a key with 2,100 sessions"(world) {
    const key = await world.newKey({ kind: "app", agent: "costly" });
    for (let opened = 0; opened < 2100; opened += 20)
      await Promise.all(Array.from({ length: 20 }, () => world.openSession({}, key)));
    return () => ok(world.admin.delete(`/keys/${key.id}`));
  },
  async "the largest call: 20,000 values, 7 MB of new text, 32 MB in all"(world) {
    const { path } = await sessionOf(world, [7, 7, 7, 4]);
    return sender(world.app, `${path}/calls`, {
      tool: "write_note",
      args: largestArgs(),
      provenance: sources(7, 9),
    });
  },
};

/** The slowest answer of each probe, which is sent again and again until the work is done. */
async function slowestDuring(
  work: () => Promise<unknown>,
  probes: (() => Promise<unknown>)[],
): Promise<number[]> {
  let isDone = false;
  const probing = probes.map(async (probe) => {
    let slowest = 0;
    while (!isDone) {
      slowest = Math.max(slowest, await timed(probe));
      await sleep(PAUSE_MS);
    }
    return slowest;
  });
  const took = await timed(work).finally(() => {
    isDone = true;
  });
  return [took, ...(await Promise.all(probing))];
}

async function measure(
  { world: first, process, storage, addReplica }: Bench,
  chosen: [string, Input][],
): Promise<Record<string, string>[]> {
  const template = await (await first.openSession()).submit("pay", { amount: 1 });
  await process.stop();
  await withSql(storage, (query) => storeSpentCalls(query, template.id, CALLS_BEFORE_LIMIT));
  const { url } = await addReplica();
  const world = await createWorld(Client.cookie(url, await signInWithPassword(url)), STALLS_POLICY);
  const other = await world.openSession({}, await world.newKey({ kind: "app", agent: "other" }));
  let engaged = false;
  const probes = [
    () => {
      engaged = !engaged;
      return ok(world.admin.put("/kill-switch", { engaged, scope: { agent: "idle" } }));
    },
    () => other.submit("read_email", { query: "parcel" }),
  ];
  await slowestDuring(() => sleep(2000), probes);
  const table: Record<string, string>[] = [];
  for (const [name, prepare] of chosen) {
    const samples: number[][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const work = await prepare(world, round);
      collectGarbage();
      samples.push(await slowestDuring(work, probes));
    }
    const column = (index: number): number[] => samples.map((sample) => sample[index] ?? Number.NaN);
    const show = (times: number[]): string =>
      `${median(times).toFixed(0)} (${Math.max(...times).toFixed(0)})`;
    table.push({
      "while serving": name,
      "which takes": show(column(0)),
      "kill switch": show(column(1)),
      "another submit": show(column(2)),
    });
  }
  return table;
}

/** `BENCH_ONLY` picks inputs by a part of their name. */
export async function run(): Promise<void> {
  const chosen = Object.entries(INPUTS).filter(([name]) => name.includes(process.env.BENCH_ONLY ?? ""));
  for (const database of DATABASES) {
    const title = `The slowest answer in ms (${database}): the median of ${ROUNDS} rounds, and the worst round.`;
    await withServer(
      async (bench) => printTable(title, await measure(bench, chosen)),
      STALLS_POLICY,
      database,
    );
  }
}
