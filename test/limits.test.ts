// Runs on one database in CI: these limits are enforced before the store is reached.
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { MAX_DESTINATIONS } from "@/lib/core/egress/read-destinations";
import { LIMITS } from "@/lib/core/limits";
import { type Answer, Client, ok } from "./support/client";
import { freshStorage } from "./support/database";
import { signInWithPassword, spawnServer } from "./support/process";
import { createWorld, MAIL } from "./support/world";

const MIB = 1024 * 1024;
const RATE = 110;
/** The aim is a second. A busy machine gets slack, and the times are printed. */
const GENEROUS_MS = 20_000;

const storage = await freshStorage();
const server = await spawnServer(storage, {
  NODE_OPTIONS: "--max-old-space-size=256",
  COUNTERSIGN_RATE_LIMIT: String(RATE),
});
const times: Record<string, number> = {};
afterAll(async () => {
  await server.stop("SIGKILL");
  await storage.dispose();
  console.info("Milliseconds:", times);
});
await server.ready();
const world = await createWorld(Client.cookie(server.url, await signInWithPassword(server.url)));
const { admin } = world;
type Session = Awaited<ReturnType<typeof world.openSession>>;

async function timed<Result>(name: string, work: () => Promise<Result>) {
  const startedAt = performance.now();
  const result = await work();
  times[name] = Math.round(performance.now() - startedAt);
  expect(times[name]).toBeLessThan(GENEROUS_MS);
  return result;
}

/** A chunked request whose body the test writes. */
function upload({ agent, path }: Session, headers = {}) {
  const outgoing = request(`${server.url}/api/v1${path}/calls`, {
    method: "POST",
    agent: false,
    headers: { ...agent.headers, connection: "keep-alive", ...headers },
  }).on("error", () => {});
  onTestFinished(() => void outgoing.destroy());
  const answer = new Promise<Answer>((resolve) =>
    outgoing.on("response", async (response) => {
      const body = JSON.parse(Buffer.concat(await response.toArray()).toString());
      resolve({ status: response.statusCode, body, headers: new Headers(response.headers as HeadersInit) });
    }),
  );
  return { outgoing, answer };
}

function sendHuge(session: Session, headers = {}) {
  const { outgoing, answer } = upload(session, headers);
  const chunk = Buffer.alloc(LIMITS.requestBytes, " ");
  for (let sent = 0; sent < 10; sent++) outgoing.write(chunk);
  outgoing.end();
  return answer;
}

const openWithOwnKey = async () =>
  world.openSession({}, await world.newKey({ kind: "app", agent: "support-bot" }));
const call = ({ agent, path }: Session, args: string) =>
  agent.post(`${path}/calls`, `{"tool":"write_note","args":${args}}`);
const addParts = ({ agent, path }: Session, parts: unknown[]) => agent.post(`${path}/provenance`, { parts });
const nested = (depth: number) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const many = <Item>(length: number, item: (index: number) => Item) =>
  Array.from({ length }, (_, index) => item(index));

const TOO_LARGE: [string, RegExp, (session: Session) => Promise<Answer>][] = [
  ["request", /8 MiB/, (session) => sendHuge(session, { "content-length": 10 * LIMITS.requestBytes })],
  ["chunked request", /8 MiB/, (session) => sendHuge(session)],
  ["arguments", /8 MiB/, (session) => call(session, `{"a":"${"x".repeat(10 * LIMITS.argsBytes)}"}`)],
  ["arguments that fit a request", /1 MiB/, (session) => call(session, `{"a":"${"x".repeat(7 * MIB)}"}`)],
  [
    "values in arguments",
    /20000 values/,
    (session) => call(session, `{"a":[${"1,".repeat(10 * LIMITS.argsValues)}1]}`),
  ],
  [
    "a request full of values",
    /20000 values/,
    (session) => call(session, `{"a":[${"1,".repeat(3 * MIB)}1]}`),
  ],
  [
    "arguments of many objects",
    /600000 lists and objects/,
    (session) => call(session, `{"a":[${"{},".repeat(2.5 * MIB)}1]}`),
  ],
  ["JSON nesting", /64/, (session) => call(session, `{"a":${nested(10 * LIMITS.nesting)}}`)],
  [
    "YAML nesting",
    /64/,
    () =>
      admin.put("/policy", `tools: ${nested(10 * LIMITS.nesting)}`, { "content-type": "application/yaml" }),
  ],
  [
    "parts",
    /5000 parts/,
    (session) =>
      addParts(
        session,
        many(10 * LIMITS.sessionParts, (id) => ({ id: `p${id}`, content: "" })),
      ),
  ],
  ["a million bad parts", /5000 parts/, (session) => addParts(session, Array(1e6).fill(0))],
  [
    "a million bad values",
    /100000 values/,
    (session) =>
      addParts(
        session,
        many(1000, (id) => ({ id: `p${id}`, content: "", derived_from: Array(1000).fill(0) })),
      ),
  ],
];

test.each(TOO_LARGE)("%s past the limit is refused with that limit", async (name, limit, send) => {
  const session = await world.openSession();
  const { status, body } = await timed(name, () => send(session));
  expect([status, body.detail]).toEqual([413, expect.stringMatching(limit)]);
  expect((await session.submit("read_email", {})).decision).toBe("ALLOW");
});

test("a sign-in form past its limit is refused, with or without a declared length", async () => {
  const form = new Blob([`password=${"x".repeat(MIB)}`], { type: "application/x-www-form-urlencoded" });
  for (const body of [form, form.stream()]) {
    const init = { method: "POST", body, duplex: "half", headers: { "content-type": form.type } };
    const answer = await fetch(`${server.url}/api/auth/callback/credentials`, init);
    expect([answer.status, (await answer.json()).detail]).toEqual([413, expect.stringContaining("64 KiB")]);
    await ok(admin.get("/kill-switch"));
  }
});

test("a call with ten times the destinations is denied", async () => {
  const session = await world.openSession();
  const to = many(10 * MAX_DESTINATIONS, (index) => `user${index}@example.com`);
  const denied = await timed("destinations", () => session.submit("send_email", { ...MAIL, to }));
  expect(denied.decision).toBe("DENY_EGRESS");
  expect(JSON.stringify(denied.reasons)).toContain("1000 destinations");
  expect((await world.read(denied)).trace.length).toBe(to.length + 2);
});

test("the most values, and the most links in one text, are traced within the capped heap", async () => {
  const session = await world.openSession({
    provenance: [{ id: "mail", content: "Order 17345 is at u7.com." }],
  });
  const a = many(LIMITS.argsValues, (index) => index);
  const held = await timed("a trace of the most values", () => session.submit("write_note", { a }));
  expect((await world.read(held)).trace[17345].origin).toBe("untrusted");
  expect((await call(session, JSON.stringify({ a, b: {} }))).status).toBe(413);
  const links = many(80_000, (index) => `u${index}.com`).join(" ");
  const linking = await timed("a trace of 1 MiB of links", () => session.submit("write_note", { a: links }));
  expect(await world.read(linking)).toMatchObject({ status: "pending", trace: [{ origin: "untrusted" }] });
});

test("a session takes no more than its pending calls", async () => {
  const session = await world.openSession();
  await Promise.all(many(LIMITS.pendingCalls, (index) => session.submit("write_note", { index })));
  const { status, body, headers } = await timed("pending calls", () => call(session, "{}"));
  expect([status, body.detail, headers.has("retry-after")]).toEqual([
    429,
    expect.stringContaining("100 pending"),
    true,
  ]);
});

test("ten times the rate is refused", async () => {
  const { agent, path } = await world.openSession();
  const refusals: Answer[] = [];
  await timed(`${10 * RATE} requests past the rate`, () =>
    Promise.all(
      many(20, async () => {
        for (let sent = 0; sent < RATE / 2; sent++) {
          const answer = await agent.post(`${path}/calls`, "{");
          if (answer.status !== 400) refusals.push(answer);
        }
      }),
    ),
  );
  const kinds = new Set(
    refusals.map(({ status, body, headers }) => `${status} ${headers.get("retry-after")} ${body.detail}`),
  );
  expect([...kinds]).toEqual([`429 1 A key may make ${RATE} requests a second.`]);
});

test("bodies past a replica's room are shed, small requests are not, and the room comes back", async () => {
  const session = await world.openSession();
  const uploads = (await Promise.all(many(6, openWithOwnKey))).map((one) => upload(one));
  for (const { outgoing } of uploads) outgoing.write(Buffer.alloc(7 * MIB, " "));
  const { status, body, headers } = await Promise.race(uploads.map(({ answer }) => answer));
  expect([status, body.code, headers.get("retry-after")]).toEqual([503, "overloaded", "1"]);
  expect((await session.submit("read_email", {})).decision).toBe("ALLOW");
  for (const { outgoing } of uploads) outgoing.destroy();
  await vi.waitFor(() => ok(addParts(session, [{ id: "a", content: "x".repeat(7 * MIB) }])), GENEROUS_MS);
});

test("one agent's stalled uploads take only its own share, which comes back", async () => {
  const [greedy, other] = [await world.openSession(), await world.openSession()];
  const large = many(3, () => upload(greedy));
  for (const { outgoing } of large) outgoing.write(Buffer.alloc(7 * MIB, " "));
  const refusal = await Promise.race(large.map(({ answer }) => answer));
  expect([refusal.status, refusal.body.detail]).toEqual([429, expect.stringContaining("16 MiB")]);

  // Slowly, to stay under the rate limit.
  const stalled = [];
  while (stalled.length < LIMITS.tokenRequests + 1) {
    stalled.push(upload(greedy));
    stalled.at(-1).outgoing.write("{");
    await sleep(10);
  }
  const { status, body } = await Promise.race(stalled.map(({ answer }) => answer));
  expect([status, body.detail]).toEqual([429, expect.stringContaining("256 requests")]);
  await ok(addParts(other, [{ id: "a", content: "x".repeat(7 * MIB) }]));
  for (const { outgoing } of [...large, ...stalled]) outgoing.destroy();
  await vi.waitFor(() => ok(addParts(greedy, [{ id: "a", content: "x".repeat(7 * MIB) }])), GENEROUS_MS);
});

test("a full replica sheds stalled uploads, but not work, waits, health or the kill switch", async () => {
  const sessions = await Promise.all(many(12, openWithOwnKey));
  const session = await world.openSession();
  const held = await session.submit();
  const stalled = many(LIMITS.requestsInFlight + 8, (index) => upload(sessions[index % sessions.length]));
  for (const { outgoing } of stalled) outgoing.write("{");
  expect((await Promise.race(stalled.map(({ answer }) => answer))).body.code).toBe("overloaded");

  await vi.waitFor(() => session.submit("read_email", {}), GENEROUS_MS);
  expect((await fetch(`${server.url}/api/health`)).status).toBe(200);
  const waiting = ok(session.agent.get(`/calls/${held.id}?wait=30`));
  await ok(admin.put("/kill-switch", { engaged: true, reason: "Overload" }));
  expect((await waiting).status).toBe("cancelled");
  await ok(admin.put("/kill-switch", { engaged: false, reason: "Over" }));

  await Promise.all(
    stalled.map(({ outgoing }) => outgoing.destroyed || once(outgoing.destroy(), "close").catch(() => {})),
  );
  await vi.waitFor(() => session.submit("read_email", {}), GENEROUS_MS);
});

test("a full session refuses more, and tracing it holds up neither another agent nor the kill switch", async () => {
  const [huge, small] = [await world.openSession(), await world.openSession()];
  const page = many(
    15_000,
    (line) => `Order ${(line * 7919).toString(36)} left the depot on day ${line} and is due soon, they say.`,
  )
    .join("\n")
    .slice(0, MIB);
  const fourPages = (batch: number) =>
    many(4, (index) => ({ id: `page-${batch}-${index}`, content: page.padEnd(MIB) }));
  for (let batch = 0; batch < 8; batch++) await ok(addParts(huge, fourPages(batch)));
  const { status, body } = await timed("bytes of a session", () => addParts(huge, fourPages(8)));
  expect([status, body.detail]).toEqual([413, expect.stringContaining("32 MiB")]);

  let isTraced = false;
  const tracing = timed("a trace of 32 MiB", () =>
    huge.submit("write_note", { note: page.slice(500, 600) }),
  ).finally(() => {
    isTraced = true;
  });
  await sleep(50);
  await timed("a submit meanwhile", () => small.submit("read_email", {}));
  const stop = { engaged: true, reason: "Stop", scope: { tool: "write_note" } };
  await timed("the kill switch meanwhile", () => ok(admin.put("/kill-switch", stop)));
  expect(isTraced).toBe(false);
  const traced = await world.read(await tracing);
  expect([traced.decision, traced.trace[0].origin]).toEqual(["DENY_KILL_SWITCH", "untrusted"]);
});
