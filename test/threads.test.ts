import { createHash, randomUUID } from "node:crypto";
import { afterEach, expect, test, vi } from "vitest";
import { Countersign } from "@/sdk/src";
import { runToolUse } from "@/sdk/src/conversation";
import { toolPiece } from "@/sdk/src/history";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const DAY = 86_400_000;
const { server, world } = await serveWorld(
  policyWith({
    refund: { effect: "write", expires_in: 3 * 86_400 },
    booking: { effect: "read", internal: true, output: "trusted" },
  }),
);
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const principal = { id: "user-1" };
const client = () => new Countersign({ url: server.url, key: world.app.key });
const later = (ms: number) =>
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
const asked = { role: "user", id: "m1", text: "Refund it." };
const submit = (thread: string, more = {}) =>
  world.app.post("/threads/calls", {
    principal,
    thread,
    messages: [asked],
    call: { id: "c1", tool: "refund", args: {} },
    redeem: randomUUID(),
    ...more,
  });
const partsOf = async (call) => (await ok(world.admin.get(`/calls/${call.id}/context`))).parts;

test("a call waits its three days, and its session with it, but not the agent's token", async () => {
  const session = await world.openSession();
  const call = await session.submit("refund", {});
  expect(Date.parse(call.expires_at) - Date.parse(call.created_at)).toBe(3 * DAY);
  later(2.9 * DAY);
  expect((await session.agent.post(`${session.path}/calls`, { tool: "refund", args: {} })).body.reason).toBe(
    "expired",
  );
  await ok(world.redeem(await world.approve(call)));
  await ok(world.app.post(`${session.path}/calls`, { tool: "read_email", args: {} }));
});

test("a suspended call's approval waits for a late worker, and another's does not", async () => {
  const [suspended, waiting] = [await ok(submit("late", { suspends: true })), await ok(submit("prompt"))];
  for (const { call } of [suspended, waiting]) await world.approve(call);
  later(2 * DAY);
  expect(await ok(submit("late"))).toMatchObject({ next: "run", session_id: suspended.session_id });
  expect(await ok(submit("prompt"))).toMatchObject({ refusal: { code: "unused" }, call: { unused: true } });
});

test("a write does not run again in the session that follows its own", async () => {
  const first = await ok(submit("old"));
  await world.approve(first.call);
  expect((await ok(submit("old"))).next).toBe("run");
  later(4 * DAY);
  const stale = await submit("old", {
    cursor: first.cursor,
    messages: [],
    call: { tool: "read_email", args: {} },
  });
  expect(stale).toMatchObject({ status: 409, body: { reason: "resend" } });
  expect((await ok(submit("old"))).refusal.code).toBe("already_used");
});

test("a cursor fits no other thread or principal", async () => {
  const { cursor } = await ok(submit("mine"));
  for (const other of [{ thread: "yours" }, { principal: { id: "user-2" } }, { cursor: "x" }])
    expect((await submit("mine", { cursor, messages: [], ...other })).body.reason).toBe("resend");
});

test.each([undefined, randomUUID()])(
  "a thread that version 0.1 of the SDK stored goes on, with its waiting call (%#)",
  async (id) => {
    const thread = `stored-${id}`;
    const digest = (...values) =>
      createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 32);
    const intent_id = digest(id ?? 0, asked.text);
    const { path } = await world.openSession({
      principal,
      external_id: thread,
      intent: asked.text,
      intent_id,
    });
    const provenance = [
      { id: `history-${digest("inbox", "A mail.", null, null)}`, content: "A mail.", source: "inbox" },
    ];
    const key = { "idempotency-key": digest(intent_id, 0, "c1", "refund", {}, 0) };
    const call = await ok(world.app.post(`${path}/calls`, { tool: "refund", args: {}, provenance }, key));
    await world.approve(call);
    const messages = [
      { ...asked, id },
      { role: "tool", pieces: [{ content: "A mail.", source: "inbox" }] },
    ];
    expect(await ok(submit(thread, { messages }))).toMatchObject({ next: "run", call: { id: call.id } });
    expect((await ok(world.app.get(`${path}/provenance`))).ids).toEqual([
      "intent",
      provenance[0].id,
      "intent-2",
    ]);
  },
);

test("a long number keeps its digits through a thread", async () => {
  const [sent, earlier] = ["1234567890123456789", "1234567890123456791"].map((id) => `{"id":${id}}`);
  const exact = (path: string, headers: object, body: string) =>
    fetch(`${server.url}/api/v1${path}`, {
      method: "POST",
      headers: { ...headers, "countersign-numbers": "exact", "content-type": "application/json" },
      body,
    }).then((answer) => answer.text());
  const call = `{"id":"c1","tool":"read_email","args":${sent}}`;
  const messages = `[{"role":"assistant","calls":[${call.replace(sent, earlier)}]}]`;
  const body = `{"principal":{"id":"u"},"thread":"long","redeem":"r","messages":${messages},"call":${call}}`;
  expect(await exact("/threads/calls", world.app.headers, body)).toMatch(
    /"redemption":.*"args":\{"id":1234567890123456789\}/,
  );
});

function chat() {
  const [options, thread] = [{ countersign: client() }, randomUUID()];
  const messages = [{ ...asked, pieces: [], original: {} }];
  const use = async (name: string, result: string, more = {}) => {
    const toPieces = () => [toolPiece(name, result)];
    const toolCall = { id: randomUUID(), name, args: {} };
    const tool = { execute: async () => result, toPieces, isError: () => false };
    await runToolUse(options, { principal, thread, messages: [...messages], toolCall, ...tool, ...more });
    messages.push({ role: "tool", pieces: toPieces(), original: {} });
  };
  return { options, messages, use, hold: () => use("refund", "", { waitMs: 0 }).catch(({ call }) => call) };
}

test("each result is sent once and stored once, however long the thread", async () => {
  const { use, hold, options } = chat();
  const requests = vi.spyOn(globalThis, "fetch");
  const results = ["a", "b", "c", "d"].map((letter) => letter.repeat(10_000));
  for (const result of results) await use("booking", result);
  const sent = requests.mock.calls.map(([, { body }]) => body).join();
  expect(results.map((result) => sent.split(result).length - 1)).toEqual([1, 1, 1, 1]);
  options.countersign = client();
  const parts = (await partsOf(await hold())).slice(1);
  expect(parts.map(({ content, trusted }) => trusted && content)).toEqual(results);
});

test("a history that no request can carry is stored in slices", async () => {
  const { messages, hold } = chat();
  const text = `${"\u0001".repeat(1_500_000)} the end`;
  messages.push({ role: "tool", pieces: [toolPiece("page", text)], original: {} });
  const { session_id } = await hold();
  expect((await ok(world.app.get(`/sessions/${session_id}/provenance`))).ids).toHaveLength(3);
});

test("an abort leaves the call for the next process where the caller says so, and a retried read runs again", async () => {
  const session = await client().openSession({ principal, intent: asked.text });
  const [stop, tool] = [new AbortController(), vi.fn()];
  const request = { tool: "refund", args: {}, key: "k" };
  const waiting = session.run(
    { ...request, signal: stop.signal, onAbort: "leave", onPending: () => stop.abort() },
    tool,
  );
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });
  await session.run({ ...request, onPending: (call) => world.approve(call) }, tool);
  expect(tool).toHaveBeenCalledOnce();
  for (const _ of [1, 2, 3]) await session.run({ tool: "read_email", args: {}, key: "r" }, tool);
  expect(tool).toHaveBeenCalledTimes(4);
  await session.flush();
});
