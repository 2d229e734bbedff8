import { setTimeout as sleep } from "node:timers/promises";
import type { CallsPage } from "@/lib/core/schema/call";
import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
import { createWorld } from "@/test/support/world";
import { median, timed } from "./measure";
import { type Bench, type DatabaseKind, withServer } from "./server";
import {
  LIMITED,
  LIMITED_FOR_ALL,
  makeTemplates,
  READ,
  SEND,
  STORED_POLICY,
  storeHistory,
  storeLiveSessions,
  storeOpenCalls,
  storeRefusedCalls,
  type Templates,
  WORDS,
  withSql,
} from "./stored-calls";
import { printTable } from "./table";

const ROUNDS = 21;
const WARM_UP = 4;
const WAITING = 60;
const OPEN_CALLS = 200_000;
const REFUSED_CALLS = 400_000;
const LIVE_SESSIONS = 50_000;
const HISTORY = "/calls?status=approved,denied,expired,cancelled,redeemed";

interface Site extends Pick<Bench, "storage" | "world"> {
  templates: Templates;
  firstKey: string;
  reviewer: Client;
}

async function withSite(
  database: DatabaseKind,
  calls: number,
  work: (site: Site) => Promise<void>,
): Promise<void> {
  const seeded = async ({ world: first, process, storage, addReplica }: Bench): Promise<void> => {
    const templates = await makeTemplates(first);
    await process.stop();
    const ms = await timed(() => storeHistory(storage, templates, calls));
    console.log(`Stored ${calls} calls (${database}) in ${(ms / 1000).toFixed(0)} s.`);
    const { url } = await addReplica();
    const world = await createWorld(Client.cookie(url, await signInWithPassword(url)), STORED_POLICY);
    if (storage.databaseUrl) {
      const indexing = await timed(() => untilIndexed(storage));
      console.log(`Indexed them for search in ${(indexing / 1000).toFixed(0)} s.`);
    }
    await work({
      world,
      reviewer: await addReviewer(world.admin, url),
      storage,
      templates,
      firstKey: first.app.id,
    });
  };
  await withServer(seeded, STORED_POLICY, database);
}

async function addReviewer(admin: Client, url: string): Promise<Client> {
  const credentials = { email: "reviewer@example.com", password: crypto.randomUUID() };
  await ok(admin.post("/users", { ...credentials, name: "Reviewer", role: "reviewer" }));
  return Client.cookie(url, await signInWithPassword(url, credentials));
}

/** Waits for the server's own job, as after an upgrade. */
function untilIndexed(storage: Site["storage"]): Promise<void> {
  return withSql(storage, async (query) => {
    const behind = "SELECT FROM search_watermark WHERE event_id < (SELECT max(id) FROM audit_events)";
    while ((await query(behind)).rowCount) await sleep(250);
    await query("ANALYZE call_texts, search_blocks");
  });
}

/** Each must be answered whole by one request. */
function searchesOf(who: string, client: Client): [string, () => Promise<unknown>][] {
  const search = (kind: string, word: string) => async (): Promise<void> => {
    const page: CallsPage = await ok(client.get(`${HISTORY}&q=${word}`));
    if (page.searched_to || (page.data.length === 0) !== (kind === "absent"))
      throw new Error(`The search for the ${kind} word gave a wrong answer.`);
  };
  return [
    [`needs me, ${who}`, () => ok(client.get("/calls?needs=me"))],
    [`counts, ${who}`, () => ok(client.get("/calls/counts"))],
    ...Object.entries(WORDS).map(([kind, word]): [string, () => Promise<void>] => [
      `search, ${kind} word, ${who}`,
      search(kind, word),
    ]),
  ];
}

async function requestsOf({ world, reviewer }: Site): Promise<Record<string, () => Promise<unknown>>> {
  const [waiting, session] = [await world.openSession(), await world.openSession()];
  for (let held = 0; held < WAITING; held++) await waiting.submit(...SEND);
  const get = (path: string) => (): Promise<unknown> => ok(world.admin.get(path));
  const [old] = ((await get(`/calls?decision=REQUIRE_HUMAN_APPROVAL&q=${WORDS.rare}`)()) as CallsPage).data;
  if (!old) throw new Error("The search missed the oldest held call.");
  return {
    "submit, allowed": () => session.submit(...READ),
    "submit under a daily limit for each principal": () => session.submit(...LIMITED),
    "submit under a daily limit for all": () => session.submit(...LIMITED_FOR_ALL),
    "submit, held": () => session.submit(...SEND),
    inbox: get("/calls?status=pending"),
    history: get(HISTORY),
    "history, cancelled (0.1%)": get("/calls?status=cancelled&limit=10"),
    "review page": () =>
      Promise.all(["", "/review", "/context"].map((end) => get(`/calls/${old.id}${end}`)())),
    "dashboard, 24 hours": get("/stats?range=24h"),
    "dashboard, 7 days": get("/stats?range=7d"),
    "dashboard, 30 days": get("/stats?range=30d"),
    sessions: get("/sessions"),
    "audit, newest page": get("/audit"),
    ...Object.fromEntries([...searchesOf("admin", world.admin), ...searchesOf("reviewer", reviewer)]),
  };
}

async function compare(sites: Site[]): Promise<void> {
  const requests = await Promise.all(sites.map(requestsOf));
  const rows: Record<string, string>[] = [];
  const addRow = (name: string, [small = 0, large = 0, embedded = 0]: number[]): void => {
    const ms = (time: number): string => `${time.toFixed(1)} ms`;
    rows.push({
      "": name,
      "10,000": ms(small),
      "1,000,000": ms(large),
      ratio: (large / small).toFixed(2),
      "embedded, 10,000": ms(embedded),
    });
  };
  for (const name of Object.keys(requests[0] ?? {})) {
    const samples = sites.map((): number[] => []);
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      for (const [site, all] of requests.entries())
        samples[site]?.push(await timed(async () => all[name]?.()));
    }
    addRow(
      name,
      samples.map((times) => median(times.slice(WARM_UP))),
    );
  }
  printTable(`Stored calls: medians of ${ROUNDS} requests, taken in turn.`, rows);
}

function largeSteps({ world, storage, templates, firstKey }: Site): Promise<void> {
  return withSql(storage, async (query) => {
    const report = async (name: string, work: () => Promise<unknown>): Promise<void> =>
      console.log(`${name}: ${((await timed(work)) / 1000).toFixed(2)} s`);
    const untilNone = async (where: string): Promise<void> => {
      while ((await query(`SELECT FROM calls WHERE status = 'approved' AND ${where} LIMIT 1`)).rowCount)
        await sleep(250);
    };
    const setSwitch = (engaged: boolean): Promise<unknown> =>
      ok(world.admin.put("/kill-switch", { engaged, reason: "Benchmark" }));

    await storeRefusedCalls(query, templates, REFUSED_CALLS);
    const runaway = await world.openSession();
    for (const [name, [tool, args]] of Object.entries({ "each principal": LIMITED, all: LIMITED_FOR_ALL })) {
      const times: number[] = [];
      while (times.length < ROUNDS) times.push(await timed(() => runaway.submit(tool, args)));
      console.log(
        `Under a limit for ${name}, after ${REFUSED_CALLS} refusals: ${median(times).toFixed(1)} ms`,
      );
    }
    await storeOpenCalls(query, templates, OPEN_CALLS, "1 hour");
    await report(`\nKill switch over ${OPEN_CALLS} open calls, acknowledged`, () => setSwitch(true));
    await report("All of them cancelled and audited", () => untilNone("expires_at > now()"));
    await setSwitch(false);
    await storeOpenCalls(query, templates, OPEN_CALLS / 4, "0 seconds");
    await report(`${OPEN_CALLS / 4} calls expired`, () => untilNone("expires_at <= now()"));
    await storeLiveSessions(query, templates, LIVE_SESSIONS);
    const bystander = await world.openSession();
    let [isRevoked, slowest] = [false, 0];
    const revoking = report(`A key with ${LIVE_SESSIONS} sessions revoked`, () =>
      ok(world.admin.delete(`/keys/${firstKey}`)).finally(() => {
        isRevoked = true;
      }),
    );
    while (!isRevoked) slowest = Math.max(slowest, await timed(() => bystander.submit(...READ)));
    await revoking;
    console.log(`The slowest submit of another agent meanwhile: ${(slowest / 1000).toFixed(2)} s`);
  });
}

export function run(): Promise<void> {
  return withSite("postgres", 10_000, (small) =>
    withSite("embedded", 10_000, (embedded) =>
      withSite("postgres", 1_000_000, async (large) => {
        await compare([small, large, embedded]);
        await largeSteps(large);
      }),
    ),
  );
}
