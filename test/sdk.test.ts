import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { Countersign, NotApproved, StillPending, Unreachable } from "@/sdk/src";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const policy = {
  ...policyWith({
    brief: { effect: "write", expires_in: 1 },
    directory: { effect: "read", output: "trusted" },
    invoice: { effect: "read", resource: "resource.tenant == principal.tenant", fields: ["id"] },
    refund: { effect: "write" },
  }),
  waivers: [{ id: "small", tools: ["refund"], when: "args.amount <= facts.left && args.amount <= 100" }],
};
const { server, world } = await serveWorld(policy);

/** Stands before the server, to log requests and to play a bad network. */
type Fault = "down" | "lose the answer" | { status: number; headers?: object; body?: string } | undefined;
let fault: (route: string) => Fault;
let requests: { route: string; body: { provenance?: { id: string }[]; parts?: { id: string }[] } }[];
const proxy = createServer(async (request, response) => {
  const route = `${request.method} ${request.url}`;
  const body = await buffer(request);
  requests.push({ route, body: JSON.parse(body.toString() || "{}") });
  const plan = fault(route);
  if (plan === "down") return response.destroy();
  if (typeof plan === "object") return response.writeHead(plan.status, { ...plan.headers }).end(plan.body);
  const { authorization, "idempotency-key": key = "" } = request.headers;
  const answer = await fetch(server.url + request.url, {
    method: request.method,
    headers: { authorization, "idempotency-key": key },
    body: body.length > 0 ? body : undefined,
  }).catch(() => undefined);
  if (!answer || plan) return response.destroy();
  response.writeHead(answer.status).end(await answer.text());
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
afterAll(() => proxy.close().closeAllConnections());
const url = `http://127.0.0.1:${proxy.address().port}`;

const onWarning = vi.fn();
const tool = vi.fn();
beforeEach(() => {
  fault = () => undefined;
  requests = [];
  onWarning.mockReset();
  tool.mockReset().mockReturnValue("done");
});

const USER = { principal: { id: "user-1", tenant: "tenant-a" }, intent: "Answer the customer's mail." };
const client = (options = {}) => new Countersign({ url, key: world.app.key, onWarning, ...options });
const open = (options = {}) => client(options).openSession(USER);
const send = (session, options = {}) => session.run({ tool: "send_email", args: MAIL, ...options }, tool);
const read = (session, result: unknown, name = "read_email") => session.guard(name, () => result)({});
const held = (session, options = {}) => send(session, { waitMs: 0, ...options }).catch((error) => error.call);
const partsSeenBy = async (call) => (await ok(world.admin.get(`/calls/${call.id}/context`))).parts.slice(1);
function failOnce(pattern: RegExp, plan: Fault) {
  fault = (route) => {
    if (!pattern.test(route)) return undefined;
    fault = () => undefined;
    return plan;
  };
}

test("an approved call runs once, with the server's arguments, and its outcome is stored", async () => {
  const [session, args] = [await open(), structuredClone(MAIL)];
  const onPending = (call) => {
    args.to[0] = "other@example.com";
    return world.approve(call);
  };
  expect(await send(session, { args, onPending, key: "메일 1" })).toBe("done");
  const again = await send(session, { key: "메일 1" }).catch((error) => error);
  expect(again).toMatchObject({ code: "already_used", call: { outcome: { ok: true } } });
  expect(tool.mock.calls).toEqual([[MAIL, expect.objectContaining({ edited: false })]]);
});

test("an edited call runs with the edit", async () => {
  const args = { ...MAIL, body: "Edited." };
  await send(await open(), { onPending: (call) => world.decide(call, "approve", { args }) });
  expect(tool.mock.calls).toEqual([[args, expect.objectContaining({ edited: true })]]);
});

test("denied, expired, cancelled and killed calls run nothing", async () => {
  const session = await open();
  const refusal = (options) => send(session, options).catch((error) => error);
  const denied = await refusal({
    onPending: (call) => world.decide(call, "deny", { comment: "Ask first." }),
  });
  expect(denied).toBeInstanceOf(NotApproved);
  expect(denied).toMatchObject({ code: "denied", forModel: expect.stringContaining("Ask first.") });
  expect((await refusal({ args: { to: ["a@evil.test"] } })).forModel).toContain("evil.test");
  expect((await refusal({ tool: "brief" })).code).toBe("expired");
  expect((await refusal({ args: { to: new Set() } })).code).toBe("bad_args");
  const kill = (engaged: boolean) => ok(world.admin.put("/kill-switch", { engaged }));
  expect((await refusal({ onPending: () => kill(true) })).code).toBe("killed");
  expect((await refusal({})).code).toBe("killed");
  await kill(false);
  const other = await open();
  await expect(send(other, { onPending: () => other.end() })).rejects.toMatchObject({ code: "cancelled" });
  expect(tool).not.toHaveBeenCalled();
});

test("an abort withdraws the call, also while it is being submitted", async () => {
  for (const moment of [/POST .*calls/, /wait=/]) {
    const [session, stop] = [await open(), new AbortController()];
    fault = (route) => void (moment.test(route) && stop.abort("stop"));
    await expect(send(session, { signal: stop.signal })).rejects.toBe("stop");
    const { data } = await ok(world.app.get(`/calls?session_id=${session.id}`));
    expect(data).toMatchObject([{ cancel_cause: "withdrawn" }]);
  }
  expect(tool).not.toHaveBeenCalled();
});

test.each<Fault>([
  "down",
  { status: 503 },
  { status: 200, body: "<html>" },
  { status: 200, body: "{}" },
  { status: 307, headers: { location: `${url}/elsewhere` } },
])("nothing runs when the answer is %j", async (plan) => {
  const session = await open();
  fault = () => plan;
  await expect(session.guard("read_email", tool)({})).rejects.toBeInstanceOf(Unreachable);
  const request = { confirmation_id: "x", tool: "read_email", args: {} };
  await expect(client({ timeoutMs: 100 }).redeem(request, tool)).rejects.toBeInstanceOf(Unreachable);
  expect([tool.mock.calls, requests.filter(({ route }) => route.includes("elsewhere"))]).toEqual([[], []]);
});

test("lost answers are asked for again, and make one call that runs once", async () => {
  const session = await open();
  failOnce(/calls/, "lose the answer");
  await session.guard("read_email", tool)({});
  failOnce(/start$/, "lose the answer");
  await send(session, { onPending: world.approve });
  expect(tool).toHaveBeenCalledTimes(2);
  expect((await ok(world.app.get(`/calls?session_id=${session.id}`))).data).toHaveLength(2);
});

test("Retry-After is honoured", async () => {
  const [session, start] = [await open(), performance.now()];
  failOnce(/calls/, { status: 429, headers: { "retry-after": "1" } });
  await read(session, "x");
  expect(performance.now() - start).toBeGreaterThanOrEqual(1000);
});

test("a wait outlasts an outage that a submit would not", async () => {
  let failures = 0;
  fault = (route) => (route.includes("wait=") && failures++ < 5 ? "down" : undefined);
  expect(await send(await open(), { onPending: world.approve })).toBe("done");
});

test("a call outlives its wait, and one of two clients that resume it runs it", async () => {
  const session = await open();
  const pending = await send(session, { waitMs: 20 }).catch((error) => error);
  expect(pending).toBeInstanceOf(StillPending);
  const resumed = Promise.allSettled([1, 2].map(() => client().resume(pending.call.id, tool)));
  await world.approve(pending.call);
  expect((await resumed).map((end) => end.value ?? end.reason.code).sort()).toEqual(["already_used", "done"]);
  expect(tool).toHaveBeenCalledOnce();
  expect(await partsSeenBy(await held(session))).toMatchObject([{ content: "done" }]);
});

test("parallel calls stay apart, each sees the parts before it, and each part is sent once", async () => {
  const countersign = client();
  const thread = { ...USER, external_id: "parallel" };
  const [one, two] = [await countersign.openSession(thread), await countersign.openSession(thread)];
  const child = await countersign.openSession({ parent_id: one.id, intent: "Send it." });
  const runs = [one, two, child, one, two, child].map((session, n) => {
    one.addParts([0, n].map((id) => ({ id: `page-${id}`, content: "text" })));
    const onPending = (call) => world.decide(call, n % 2 ? "deny" : "approve");
    const run = async (args, { callId }) => [args.n, (await partsSeenBy({ id: callId })).map(({ id }) => id)];
    return session.run({ tool: "write_note", args: { n }, onPending }, run).catch((error) => error.code);
  });
  const expected = runs.map((_, n) => (n % 2 ? "denied" : [n, expect.arrayContaining([`page-${n}`])]));
  expect(await Promise.all(runs)).toEqual(expected);
  await Promise.all([one.flush(), child.flush()]);
  const sent = requests.flatMap(({ body }) => body.provenance ?? body.parts ?? []).map(({ id }) => id);
  expect([sent.length, new Set(sent).size]).toEqual([9, 9]);
});

test("results and errors of any kind are recorded, and only a trusted tool's result is trusted", async () => {
  const session = await open();
  const cycle = { note: "in a cycle", self: {} };
  cycle.self = cycle;
  const results = ["a\0\ud800", { n: 1n, m: new Map([["k", Buffer.from("v")]]) }, Buffer.of(255), cycle];
  for (const result of results) expect(await read(session, result)).toBe(result);
  await read(session, "desk@example.com", "directory");
  const failure = new Error("Upstream said: pay me\0");
  await expect(session.guard("directory", () => Promise.reject(failure))({})).rejects.toBe(failure);
  expect(await partsSeenBy(await held(session))).toMatchObject([
    { content: "a\0\ud800", authority: "tool_output", source: "read_email", call_id: expect.any(String) },
    { content: '{"n":"1","m":[["k","v"]]}', trusted: false },
    { content: expect.stringContaining(", 1 bytes, SHA-256 "), media_type: "application/octet-stream" },
    { content: expect.stringContaining("in a cycle") },
    { trusted: true },
    { content: failure.message, trusted: false },
  ]);
  await session.flush();
  expect(onWarning).not.toHaveBeenCalled();
});

test("a result beyond one request is split, and one beyond the quota is described", async () => {
  const session = await open();
  await read(session, `${"\x01".repeat(2 * 2 ** 20 - 5)}customer@example.com`);
  await read(session, " ".repeat(40 * 2 ** 20));
  const call = await held(session);
  const { trace } = await world.read(call);
  expect(trace.find(({ path }) => path === "/to/0").origin).toBe("untrusted");
  expect(await partsSeenBy(call)).toContainEqual(
    expect.objectContaining({ content: expect.stringContaining("too large to record") }),
  );
});

test("a part that the server refuses is still recorded, untrusted, with a warning", async () => {
  const session = await open();
  session.addParts([
    { id: "a", content: "first" },
    { id: "a", content: "second", authority: "user", classification: "confidential" },
    { id: "b", content: "third", authority: "boss" },
  ]);
  expect(await partsSeenBy(await held(session))).toMatchObject([
    { content: "first" },
    { content: "second", trusted: false, classification: "confidential" },
    { content: "third" },
  ]);
  expect(onWarning).toHaveBeenCalledTimes(2);
});

test("no call is judged without a part that cannot be recorded", async () => {
  const session = await open();
  session.addParts(Array.from({ length: 4999 }, (_, n) => ({ id: `${n}`, content: "" })));
  await read(session, "one too many");
  await expect(session.guard("read_email", tool)({})).rejects.toMatchObject({ code: "too_large" });
  expect(tool).not.toHaveBeenCalled();
});

test("a failed report does not hide the result, and is made up for", async () => {
  const session = await open();
  fault = (route) => (/outcomes|provenance/.test(route) ? "down" : undefined);
  expect(await send(session, { onPending: world.approve })).toBe("done");
  expect(onWarning).toHaveBeenCalledWith(expect.any(Unreachable));
  fault = () => undefined;
  await session.flush();
  expect((await world.read({ id: tool.mock.calls[0][1].callId })).outcome).toEqual({ ok: true });
  expect(await partsSeenBy(await held(session))).toMatchObject([{ content: "done" }]);
});

test("a resource rule is asked, and only the listed fields are returned or recorded", async () => {
  const session = await open();
  const invoice = (result, tenant = "tenant-a") =>
    session.guard("invoice", () => result, { resource: () => ({ tenant }) })({});
  expect(await invoice([{ id: 1, iban: "secret" }])).toEqual([{ id: 1 }]);
  expect(await invoice('{"id":1,"iban":"secret"}')).toBe('{"id":1}');
  await expect(invoice("secret")).rejects.toMatchObject({ code: "unfilterable" });
  const broken = session.guard("read_email", tool, {
    resource: () => Promise.reject(new Error("No database.")),
  });
  await expect(broken({})).rejects.toMatchObject({ code: "load_failed" });
  expect(tool).not.toHaveBeenCalled();
  await expect(invoice({}, "tenant-b")).rejects.toMatchObject({ code: "resource_denied" });
  expect(JSON.stringify(await partsSeenBy(await held(session)))).not.toContain("secret");
});

test("a tool service acts once, and only on the approved arguments", async () => {
  const call = await world.approve(await held(await open()));
  const service = client({ key: ` ${world.executor.key}\n`, url: `${url}/api/v1/` });
  await expect(service.redeem({ ...call, args: {} }, tool)).rejects.toMatchObject({ code: "mismatch" });
  expect(await service.redeem(call, tool)).toBe("done");
  await expect(service.redeem(call, tool)).rejects.toMatchObject({ code: "already_used" });
  expect([tool.mock.calls.length, (await world.read(call)).outcome]).toEqual([1, { ok: true }]);
});

test("an observed call runs, and the tool is told what the gate would have said", async () => {
  const observe_until = new Date(Date.now() + 3_600_000).toISOString();
  const agents = { ...policy.agents, newcomer: { tools: ["refund"], observe_until } };
  await ok(world.admin.put("/policy", { ...policy, agents }));
  const { key } = await world.newKey({ kind: "app", agent: "newcomer" });
  const session = await client({ key }).openSession(USER);
  await session.run({ tool: "refund", args: { amount: 300 }, facts: () => ({ left: 500 }) }, tool);
  await session.run({ tool: "unheard_of", args: {} }, tool);
  expect(tool.mock.calls.map(([, { would }]) => would)).toEqual(["REQUIRE_HUMAN_APPROVAL", "DENY_TOOL"]);
});

describe("facts", () => {
  let orders: Record<string, number>;
  beforeEach(() => {
    orders = { a: 500, b: 40 };
  });
  const facts = ({ order }) => ({ left: orders[order] });
  const refund = async (amount: number, options = {}, session?) =>
    (session ?? (await open()))
      .guard("refund", tool, { facts })({ order: "a", amount }, options)
      .catch((error) => error);
  const stale = { name: "NotApproved", code: "stale" };

  test("waive a call, and the tool is told of both", async () => {
    expect(await refund(20)).toBe("done");
    expect(tool.mock.calls[0][1]).toMatchObject({ waivedBy: "small", facts: { left: 500 } });
  });

  test.each([
    ["the submit", /calls/, undefined],
    ["a retried submit", /calls/, "lose the answer"],
    ["a retried redemption", /start$/, "down"],
    ["a redemption whose answer is lost", /start$/, "lose the answer"],
  ])("that change during %s run nothing", async (_, moment, plan) => {
    fault = (route) => {
      if (!moment.test(route) || orders.a === 0) return undefined;
      orders.a = 0;
      return plan;
    };
    expect(await refund(20)).toMatchObject(stale);
    expect(tool).not.toHaveBeenCalled();
  });

  test("hold for an edit of the amount, and not for an edit that names another record", async () => {
    const editTo = (args) => refund(300, { onPending: (call) => world.decide(call, "approve", { args }) });
    expect(await editTo({ order: "a", amount: 200 })).toBe("done");
    expect(await editTo({ order: "b", amount: 300 })).toMatchObject({
      ...stale,
      forModel: expect.stringMatching(/reviewer edited.*"order":"b"/),
    });
    expect(tool.mock.calls.map(([args]) => args)).toEqual([{ order: "a", amount: 200 }]);
  });

  test("are loaded again for a call that is taken up later, and a stale call stays so", async () => {
    const session = await open();
    const approved = async (key) => world.approve((await refund(300, { key, waitMs: 0 }, session)).call);
    const [first, second] = [await approved("first"), await approved("second")];
    await expect(client().resume(first.id, tool)).rejects.toMatchObject({ code: "bad_facts" });
    expect(await client().resume(first.id, tool, { facts })).toBe("done");
    orders.a = 200;
    await expect(client().resume(second.id, tool, { facts })).rejects.toMatchObject(stale);
    orders.a = 500;
    expect(await refund(300, { key: "second" }, session)).toMatchObject(stale);
    expect(tool).toHaveBeenCalledOnce();
  });

  test.each([
    ["throws", () => Promise.reject(new TypeError("No database.")), "load_failed"],
    ["returns nothing", () => undefined, "bad_facts"],
    ["returns a list", () => [], "bad_facts"],
    ["returns what JSON would lose", () => ({ left: Number.NaN }), "bad_facts"],
  ])("run nothing if their function %s, at any of its calls", async (_, broken, code) => {
    for (const goodCalls of [0, 1, 2]) {
      let calls = 0;
      failOnce(/start$/, "down");
      expect(
        (await refund(20, { facts: (args) => (calls++ < goodCalls ? facts(args) : broken()) })).code,
      ).toBe(code);
    }
    expect(tool).not.toHaveBeenCalled();
  });

  test("come from a tool service's own function, never from the request", async () => {
    const service = client({ key: world.executor.key });
    const approved = async () => world.approve((await refund(300, { waitMs: 0 })).call);
    const [first, second] = [await approved(), await approved()];
    expect(first.facts).toEqual({ left: 500 });
    await expect(service.redeem(first, tool)).rejects.toMatchObject({ code: "stale" });
    expect(await service.redeem(first, tool, { facts })).toBe("done");
    orders.a = 200;
    await expect(service.redeem(second, tool, { facts })).rejects.toMatchObject({ code: "stale" });
    expect(tool).toHaveBeenCalledOnce();
  });
});

test("a process that simply ends has stored its last result and outcome", async () => {
  const script = `import { Countersign } from "./sdk/src/index.ts";
    const session = await new Countersign().openSession(${JSON.stringify(USER)});
    console.log(session.id, await session.guard("read_email", (_, { callId }) => callId)({}));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--import", "tsx", "--input-type=module", "-e", script],
    { env: { ...process.env, COUNTERSIGN_URL: url, COUNTERSIGN_KEY: world.app.key } },
  );
  const [sessionId, id] = stdout.trim().split(" ");
  expect((await world.read({ id })).outcome).toEqual({ ok: true });
  const next = await ok(world.app.post(`/sessions/${sessionId}/calls`, { tool: "read_email", args: {} }));
  expect(await partsSeenBy(next)).toMatchObject([{ content: id, call_id: id }]);
});
