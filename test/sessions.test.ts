import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const { server, world, dump } = await serveWorld();
const { app } = world;
const contextOf = (call: { id: string }) => ok(server.admin.get(`/calls/${call.id}/context`));
const originOf = async (call: { id: string }) => (await world.read(call)).trace[0].origin;
const intent = `Write to ${MAIL.to[0]} today.`;

test("only the intent of a call's own turn grounds a value, and an external one never", async () => {
  const session = await world.openSession({ intent });
  const first = await session.submit();
  await ok(app.post(`${session.path}/turns`, { intent: "Now tidy up." }));
  const second = await session.submit();
  await ok(app.post(`${session.path}/turns`, { intent, trigger: "external" }));
  expect(await originOf(first)).toBe("trusted");
  expect(await originOf(second)).not.toBe("trusted");
  expect(await originOf(await session.submit())).toBe("untrusted");
  expect(await contextOf(second)).toMatchObject({ turn: 2, parts: [{ id: "intent" }, { id: "intent-2" }] });
});

test("a child keeps the principal, narrows the tools, sees its parent's parts and ends no later", async () => {
  const parent = await world.openSession({ tools: ["send_email"], ttl_seconds: 600 });
  const child = await world.openSession({
    parent_id: parent.id,
    intent,
    tools: ["send_email", "write_note"],
  });
  expect(child.tools).toEqual(["send_email"]);
  const { expires_at } = await ok(world.admin.get(child.path));
  const call = await child.submit();
  expect(Date.parse(expires_at)).toBeLessThanOrEqual(Date.now() + 600_000);
  expect(await originOf(call)).toBe("untrusted");
  expect((await contextOf(call)).parts).toMatchObject([
    { trusted: true },
    { content: intent, trusted: false },
  ]);
  const usurper = { parent_id: parent.id, intent, principal: { id: "root" } };
  expect((await app.post("/sessions", usurper)).status).toBe(403);
  await ok(app.delete(child.path));
  expect((await parent.submit()).status).toBe("pending");
});

test("an external_id names one session for each principal, also in a race", async () => {
  const open = (id = "user-1") => app.post("/sessions", { principal: { id }, intent, external_id: "thread" });
  const answers = await Promise.all([open(), open(), open(), open()]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
  expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1);
  expect(new Set(answers.map(({ body }) => body.token)).size).toBe(4);
  expect((await open("user-2")).status).toBe(201);
  await ok(app.delete(`/sessions/${answers[0].body.id}`));
  expect((await open()).status).toBe(201);
});

test("parts never change, and a refused batch stores none of its parts", async () => {
  const part = { id: "mail-1", content: "Hello" };
  const { path } = await world.openSession({ provenance: [part] });
  const add = (...parts: object[]) => app.post(`${path}/provenance`, { parts });
  const before = await dump();
  expect(await ok(add(part))).toEqual({ added: 0 });
  for (const change of [{ content: "Bye" }, { authority: "user" }, { source: "web" }, { id: "intent-2" }]) {
    expect((await add({ id: "new", content: "New" }, { ...part, ...change })).status).toBe(409);
  }
  expect(await dump()).toEqual(before);
});

test("an agent that fills its quota of parts leaves the host's free", async () => {
  const { agent, path } = await world.openSession();
  const parts = Array.from({ length: 5000 }, (_, n) => ({ id: `p${n}`, content: "x" }));
  await ok(agent.post(`${path}/provenance`, { parts }));
  const more = { parts: [{ id: "more", content: "x" }] };
  const refusal = await agent.post(`${path}/provenance`, more);
  expect(refusal.body).toMatchObject({ status: 413, detail: expect.stringContaining("5000 parts") });
  await ok(app.post(`${path}/provenance`, more));
});

test("a session holds 32 MiB of parts", async () => {
  const { agent, path } = await world.openSession();
  const content = "x".repeat(7 * 1024 * 1024);
  const add = (id: string) => agent.post(`${path}/provenance`, { parts: [{ id, content }] });
  for (const id of "abcd") await ok(add(id));
  expect((await add("e")).body).toMatchObject({ status: 413, detail: expect.stringContaining("32 MiB") });
});
