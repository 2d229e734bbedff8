import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { type Answer, Client, ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const MIB = 1024 * 1024;
/** Longer than an upload may fall behind before it loses its room to another. */
const A_WHILE_MS = 400;
const SPACES = Buffer.alloc(8 * MIB, " ");

const { server, world } = await serveWorld();
afterEach(() => vi.restoreAllMocks());

const many = <Item>(length: number, item: (index: number) => Item) =>
  Promise.all(Array.from({ length }, (_, index) => item(index)));
const newApp = () => world.newKey({ kind: "app", agent: "support-bot" });

/** Sends `sent` bytes of a body of `length`, and leaves the request open. */
async function stall(client: Client, path: string, length: number, sent = length - 1) {
  const outgoing = request(`${server.url}/api/v1${path}`, {
    method: "POST",
    agent: false,
    headers: { ...client.headers, connection: "keep-alive", "content-length": length },
  }).on("error", () => {});
  onTestFinished(() => void outgoing.destroy());
  const upload: { outgoing: typeof outgoing; answer?: Omit<Answer, "headers"> } = { outgoing };
  outgoing.on("response", async (response) => {
    const body = JSON.parse(Buffer.concat(await response.toArray()).toString());
    upload.answer = { status: response.statusCode, body };
  });
  const written = new Promise((resolve) => outgoing.write(SPACES.subarray(0, sent), resolve));
  await Promise.race([written, once(outgoing, "response")]);
  return upload;
}

/** A small submit, the largest upload and the kill switch all work at the first try. */
async function expectServed(app: Client) {
  // This queues behind the checks of their keys, after which the uploads are read.
  await ok(world.admin.get("/kill-switch"));
  await sleep(A_WHILE_MS);
  const { agent, path, submit } = await world.openSession({}, app);
  expect((await submit("read_email", {})).decision).toBe("ALLOW");
  const largest = JSON.stringify({ tool: "read_email", args: {} }).padEnd(8 * MIB);
  expect((await ok(agent.post(`${path}/calls`, largest))).decision).toBe("ALLOW");
  for (const engaged of [true, false])
    await ok(world.admin.put("/kill-switch", { engaged, reason: "Test", scope: { tool: "write_note" } }));
}

test("one key and its tokens hold only their share, and a stalled token yields to its sibling", async () => {
  const app = await newApp();
  const sessions = await many(3, () => world.openSession({}, app));
  const uploads = await Promise.all([
    stall(app, "/sessions", 8 * MIB),
    ...sessions.map(({ agent, path }) => stall(agent, `${path}/calls`, 8 * MIB)),
  ]);
  await expectServed(world.app);
  expect(uploads.flatMap(({ answer }) => answer ?? [])).toMatchObject([
    { status: 429, body: { detail: expect.stringContaining("24 MiB") } },
  ]);
  await expectServed(app);
});

test.each([
  ["4 keys stall 8 MiB each", 4, 1, 8 * MIB],
  ["32 keys stall 1 MiB each", 32, 1, MIB],
  ["one key stalls 1,030 small bodies", 1, 1030, 2],
  ["2 keys stall 520 small bodies each", 2, 520, 2],
])("others are served while %s", async (_, keys, each, length) => {
  const apps = await many(keys, newApp);
  await many(keys * each, (index) => stall(apps[index % keys], "/sessions", length));
  await expectServed(world.app);
});

test("a trickle keeps no room that another needs", async () => {
  const uploads = await many(4, async () => stall(await newApp(), "/sessions", 8 * MIB, 8 * MIB - 9999));
  const trickle = setInterval(() => uploads.map(({ outgoing }) => outgoing.write(" ")), 20);
  onTestFinished(() => clearInterval(trickle));
  await expectServed(world.app);
  expect(uploads.map(({ answer }) => answer?.body.code)).toContain("overloaded");
});

test("strangers can send no large body, and their stalled ones deny nobody", async () => {
  const stranger = new Client(server.url);
  const large = await many(4, () => stall(stranger, "/setup", 8 * MIB));
  await many(1030, () => stall(stranger, "/setup", 2));
  await expectServed(world.app);
  expect(large.map(({ answer }) => answer?.status)).toEqual([413, 413, 413, 413]);
  expect((await stranger.post("/setup", {})).status).toBe(422);
});

test("revoking a key drops its uploads and its tokens', and no others", async () => {
  const app = await newApp();
  const { agent, path } = await world.openSession({}, app);
  const doomed = [await stall(app, "/sessions", 8 * MIB), await stall(agent, `${path}/calls`, 2)];
  const spared = await stall(world.app, "/sessions", 2);
  await ok(world.admin.delete(`/keys/${app.id}`));
  await vi.waitFor(() => expect(doomed.map(({ answer }) => answer?.status)).toEqual([401, 401]), 5000);
  expect(spared.answer).toBeUndefined();
});

test("an upload that is silent for 10 seconds is ended, and a slow one is not", async () => {
  const body = JSON.stringify({ principal: { id: "user-1" }, intent: "Slowly." });
  const silent = await stall(world.app, "/sessions", 2);
  const slow = await stall(world.app, "/sessions", 3 + body.length, 1);
  const now = performance.now.bind(performance);
  for (const ahead of [6000, 12_000]) {
    await sleep(A_WHILE_MS);
    expect(silent.answer).toBeUndefined();
    vi.spyOn(performance, "now").mockImplementation(() => now() + ahead);
    slow.outgoing.write(" ");
  }
  await vi.waitFor(
    () => expect(silent.answer).toMatchObject({ status: 408, body: { code: "stalled" } }),
    3000,
  );
  slow.outgoing.end(body);
  await vi.waitFor(() => expect(slow.answer?.status).toBe(201), 5000);
});
