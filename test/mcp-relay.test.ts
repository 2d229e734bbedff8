import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { packageRoot } from "@/lib/shared/package-root";
import { ok } from "./support/client";
import { startOddServer } from "./support/mcp-odd-server";
import { startUpstream } from "./support/mcp-upstream";
import { serveWorld } from "./support/serve-world";

const CLI = path.join(packageRoot(), "dist", "countersign.js");
const EVERYTHING = path.join(
  packageRoot(),
  "node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);
const INFO = { name: "test", version: "1" };
const COUNT = {
  type: "object",
  properties: { n: { $ref: "#/$defs/n" } },
  required: ["n"],
  $defs: { n: { type: "number" } },
};
const DRAFT_4 = { $schema: "http://json-schema.org/draft-04/schema#", id: "x", type: "object" };
const ODD_TOOLS = [
  { name: "either", inputSchema: { anyOf: [{ required: ["a"] }, { required: ["b"] }] }, description: null },
  { name: "bare", inputSchema: { properties: { a: true }, required: true }, icons: 3 },
  { name: "counts", inputSchema: { type: "object" }, outputSchema: COUNT },
  { name: "dated", inputSchema: { type: "object" }, outputSchema: DRAFT_4 },
  { name: "bad\nname" },
  { name: "*" },
  { name: 7 },
];

const folder = mkdtempSync(path.join(tmpdir(), "mcp-"));
const [desk, odd, hung] = await Promise.all([
  startUpstream(),
  startOddServer(ODD_TOOLS),
  startOddServer([{ name: "late" }], { isHung: true }),
]);
const read = { effect: "read", internal: true };
const tools = {
  "all__*": read,
  "odd__*": read,
  "hung__*": read,
  "desk__listed/read": read,
  "desk__resources/read": { effect: "send" },
  desk__look: read,
  desk__wipe: { effect: "write" },
  "all__trigger-url-elicitation": { effect: "write" },
};
const egress = { allow: [{ kind: "url", match: "https://example.com" }] };
const { server, world } = await serveWorld({
  tools,
  egress,
  agents: { mcp: { tools: Object.keys(tools) } },
} as never);
const env = { COUNTERSIGN_URL: server.url, COUNTERSIGN_KEY: world.app.key };

function serving(name: string, mcpServers: object) {
  const config = path.join(folder, name);
  writeFileSync(config, JSON.stringify({ mcpServers }));
  return [CLI, "mcp", "--config", config, "--intent", "Tidy up.", "--wait", "0.05"];
}
const all = { command: process.execPath, args: [EVERYTHING, "stdio"] };
const usual = serving("usual.json", { all, desk: { url: desk.url } });
const child = spawn(process.execPath, [...usual, "--http", "0"], { env: { NODE_ENV: "test", ...env } });
const url = new URL(/http:\S+/.exec(String((await once(child.stderr, "data"))[0]))?.[0] ?? "");
afterAll(() => {
  child.kill();
  for (const upstream of [desk, odd, hung]) upstream.stop();
  rmSync(folder, { recursive: true });
});
beforeEach(() => void desk.ran.splice(0));

let users = 0;
/** A client that accepts all that it is asked, and keeps what it was asked and told. */
async function connect({ old = false, http = false, args = usual }) {
  const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: { listChanged: true } };
  const client = (
    old
      ? new OldClient(INFO, { capabilities })
      : new Client(INFO, { capabilities, versionNegotiation: { mode: "auto" } })
  ) as Client;
  const heard: unknown[] = [];
  const roots = [{ uri: "file:///first" }];
  const answer = async ({ method, params }: { method: string; params?: { mode?: string } }) => {
    heard.push({ method, params });
    if (method === "roots/list") return { roots };
    if (method === "elicitation/create")
      return { action: "accept", ...(params?.mode !== "url" && { content: { name: "Lee" } }) };
    return { role: "assistant", model: "scripted", content: { type: "text", text: "A sample." } };
  };
  if (old) client.fallbackRequestHandler = answer;
  else {
    for (const method of ["roots/list", "elicitation/create", "sampling/createMessage"] as const) {
      client.setRequestHandler(method, answer as never);
    }
  }
  client.fallbackNotificationHandler = async (notification) => void heard.push(notification);
  const { headers } = await world.newKey({ kind: "app", agent: "mcp-users", principal: `user-${++users}` });
  const transport = http
    ? new (old ? OldHttp : StreamableHTTPClientTransport)(url, { requestInit: { headers } })
    : new (old ? OldStdio : StdioClientTransport)({ command: process.execPath, args, env, stderr: "ignore" });
  await client.connect(transport as never);
  const call = (name: string, args: object = {}, { _meta, ...options }: Record<string, unknown> = {}) =>
    (client.callTool as (...given: unknown[]) => ReturnType<Client["callTool"]>)(
      { name, arguments: args, _meta },
      ...(old ? [undefined, options] : [options]),
    );
  return { client, call, heard, roots, headers };
}

const said = (value: unknown) => JSON.stringify(value);
const linked = (value: unknown) =>
  world.read({ id: /\/([\da-f-]{36})/.exec(said(value))?.[1] ?? said(value) });
const newest = async () => world.read((await ok(world.admin.get("/calls?limit=1"))).data[0]);
const partsOf = async (call: { session_id: string }) => {
  const rows = await server.runtime.db.prisma.part.findMany({ where: { sessionId: call.session_id } });
  return rows.map(({ partJson }) => JSON.parse(partJson));
};

const kinds = [false, true].flatMap((http) => [false, true].map((old) => ({ old, http })));
const clients = await Promise.all(kinds.map(async (kind) => ({ ...kind, ...(await connect(kind)) })));
afterAll(() => Promise.all(clients.map(({ client }) => client.close())));

describe.each(clients)("old client: $old, over HTTP: $http", ({ old, http, client, call, heard, roots }) => {
  test("questions, progress and results cross, and what the server said is untrusted", async () => {
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === "all__get-structured-content")).toMatchObject({
      title: expect.any(String),
      outputSchema: { properties: { humidity: { type: "number" } } },
    });
    expect(
      (await call("all__get-structured-content", { location: "Chicago" })).structuredContent,
    ).toMatchObject({ humidity: 82 });
    expect(said(await call("all__trigger-elicitation-request"))).toContain("Lee");
    expect(said(await call("all__trigger-sampling-request", { prompt: "Planted words" }))).toContain(
      "A sample.",
    );
    const onprogress = vi.fn();
    await call("all__trigger-long-running-operation", { duration: 0.04, steps: 2 }, { onprogress });
    expect(onprogress).toHaveBeenCalledWith({ progress: 1, total: 2 });
    const untrusted = (await partsOf(await newest())).filter(({ trusted }) => !trusted);
    expect(untrusted.map(({ type }) => type)).toContain("elicitation");
    expect(untrusted.find(({ type }) => type === "sampling_request").content).toContain("Planted words");
  });

  test("roots and their changes reach a server only from the same machine", async () => {
    if (http) return expect(said(await client.listTools())).not.toContain("get-roots-list");
    expect(said(await call("all__get-roots-list"))).toContain("file:///first");
    roots[0] = { uri: "file:///second" };
    if (old) await client.sendRootsListChanged();
    await vi.waitFor(async () => expect(said(await call("all__get-roots-list"))).toContain("file:///second"));
  });

  test("a call that needs input or a sign-in is approved once and runs once", async () => {
    await world.approve(await linked(await call("desk__wipe", { asks: true })));
    const retries = await Promise.all([1, 2].map(() => call("desk__wipe", { asks: true })));
    expect(retries.map(({ isError }) => isError)).toEqual([undefined, undefined]);
    expect(desk.ran).toMatchObject([{ args: { asks: true }, replies: { sure: { action: "accept" } } }]);

    const signIn = () =>
      call("all__trigger-url-elicitation", { url: "https://example.com/in", errorPath: true });
    await world.approve(await linked(await signIn()));
    const link = { url: "https://modelcontextprotocol.io" };
    if (old) await expect(signIn()).rejects.toMatchObject({ code: -32042, data: { elicitations: [link] } });
    expect(said(await signIn())).toContain("User completed");
    expect(said(heard)).toContain(old ? "https://example.com/in" : link.url);
  });

  test("completion and subscriptions work, and carry nothing out", async () => {
    const argument = { name: "department", value: "Eng" };
    const real = await client.complete({
      ref: { type: "ref/prompt", name: "all__completable-prompt" },
      argument,
    });
    expect(real.completion.values).toEqual(["Engineering"]);
    const ref = { type: "ref/prompt", name: "desk__greet" } as const;
    const complete = async (value: string, a: string) =>
      (await client.complete({ ref, argument: { name: "b", value }, context: { arguments: { a } } }))
        .completion.values;
    expect(await complete("b", "Ann")).toEqual(["Bob"]);
    expect(desk.ran.at(-1)?.args).toEqual({
      argument: { name: "b", value: "" },
      context: { arguments: { a: "Ann" } },
    });
    expect(await complete("secret", "secret")).toEqual([]);
    expect(said(desk.ran)).not.toContain("secret");

    const [memo, search] = ["desk://memo", "desk://search/secret"];
    if (old) {
      await client.subscribeResource({ uri: memo });
      await expect(client.subscribeResource({ uri: search })).rejects.toThrow();
    } else {
      const { honoredFilter } = await client.listen({ resourceSubscriptions: [memo, search] });
      expect(honoredFilter.resourceSubscriptions).toEqual([memo]);
    }
    desk.update(search);
    desk.update(memo);
    await vi.waitFor(() => expect(said(heard)).toContain(memo));
    expect(said(heard)).not.toContain(search);
  });

  test("a stated request is the turn's intent, and vouches only from the same machine", async () => {
    const stating = (intent: string) =>
      call("desk__wipe", { intent }, { _meta: { "countersign/intent": intent } });
    const intents = ["Wipe the desk.", "Wipe it again."];
    const plain = call("desk__wipe", { _meta: { "countersign/intent": "The model's words." } });
    const held = await Promise.all((await Promise.all([...intents.map(stating), plain])).map(linked));
    const parts = await partsOf(held[0]);
    const turns = await Promise.all(
      held.map(({ id }) => server.runtime.db.prisma.call.findUniqueOrThrow({ where: { id } })),
    );
    expect(
      turns.map(({ turn }) => parts.find((part) => part.type === "intent" && part.turn === turn)),
    ).toMatchObject([
      ...intents.map((content) => ({ content, trusted: !http })),
      { content: "Tidy up.", source: "operator" },
    ]);
  });
});

test("a repeat's state fits no other arguments, user or time, and a kill switch stops it", async () => {
  const [one, other] = clients
    .filter(({ old }) => !old)
    .map(({ client }) => client)
    .reverse() as [Client, Client];
  const stranger = await connect({ http: true });
  onTestFinished(() => stranger.client.close());
  const send = (client: Client, args: object, more = {}) =>
    client.request(
      { method: "tools/call", params: { name: "desk__look", arguments: args, ...more } },
      z.any(),
      { allowInputRequired: true },
    );
  const begin = async () => {
    const { requestState, inputRequests } = await send(one, { asks: true });
    return { requestState, inputResponses: { [String(Object.keys(inputRequests))]: { action: "accept" } } };
  };
  const repeat = await begin();
  await expect(send(one, { asks: true, more: 1 }, repeat)).rejects.toThrow(/requestState/);
  for (const client of [other, stranger.client])
    await expect(send(client, { asks: true }, repeat)).rejects.toThrow(/requestState/);
  expect(desk.ran).toEqual([]);
  await send(one, { asks: true }, repeat);
  await expect(send(one, { asks: true }, repeat)).rejects.toThrow(/requestState/);

  const stopped = await begin();
  await ok(world.admin.put("/kill-switch", { engaged: true, reason: "drill" }));
  onTestFinished(
    async () => void (await ok(world.admin.put("/kill-switch", { engaged: false, reason: "over" }))),
  );
  expect(said(await send(one, { asks: true }, stopped))).toContain("kill switch");
  expect(desk.ran).toHaveLength(1);
});

test("a task waits for its approval, is nobody else's, and runs nothing once cancelled", async () => {
  const [other, own] = clients.filter(({ old }) => old).map(({ client }) => client) as [Client, Client];
  const send = (method: string, params: Record<string, unknown>, client = own) =>
    client.request({ method, params }, z.any());
  const start = async (n: number) => {
    const { taskId } = (
      await send("tools/call", { name: "desk__wipe", arguments: { asks: true, n }, task: {} })
    ).task;
    return {
      taskId,
      held: await vi.waitFor(async () => linked((await send("tasks/get", { taskId })).statusMessage)),
    };
  };
  const [kept, dropped] = [await start(1), await start(2)];
  await expect(send("tasks/get", { taskId: kept.taskId }, other)).rejects.toThrow(/no such task/);
  await send("tasks/cancel", { taskId: dropped.taskId });
  await vi.waitFor(async () => expect((await world.read(dropped.held)).status).toBe("cancelled"));
  await world.approve(kept.held);
  expect(said(await send("tasks/result", { taskId: kept.taskId }))).toContain("did ");
  expect(desk.ran).toMatchObject([{ args: { n: 1 } }]);
});

test("odd tools, odd results and hung or dead servers cost the others nothing", async () => {
  const crashing = { command: process.execPath, args: ["-e", ""] };
  const args = serving("odd.json", { hung: { url: hung.url }, dead: crashing, odd: { url: odd.url } });
  const { client, call, heard } = await connect({ old: true, args });
  onTestFinished(() => client.close());
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  expect(await names()).toEqual(["odd__either", "odd__bare", "odd__counts", "odd__dated"]);

  const content = [{ type: "text", text: "Done." }];
  const whole = { content, structuredContent: { n: "many" }, _meta: { trace: 1 } };
  expect(await call("odd__counts", { reply: whole })).toEqual(whole);
  expect(await call("odd__dated", { reply: whole })).toEqual(whole);
  expect(await call("odd__counts", { reply: { content } })).toEqual({
    content,
    structuredContent: { content: "Done." },
  });
  expect(await call("odd__bare", { reply: { content: [{ type: "video" }], isError: null } })).toEqual({
    content: [{ type: "text", text: '{"type":"video"}' }],
  });
  expect(said(await call("odd__either", { breaks: true }))).toContain("may have run");
  expect(odd.ran).toEqual(["counts", "dated", "counts", "bare", "either"]);

  hung.wake();
  await vi.waitFor(() => expect(said(heard)).toContain("tools/list_changed"), 5000);
  expect(await names()).toContain("hung__late");
}, 20_000);
