import { decodeProtectedHeader } from "jose";
import { afterEach, describe, expect, test, vi } from "vitest";
import { keyUses, storeKeyUses } from "@/lib/server/auth/key-uses";
import { submissions as submissionsOf } from "@/lib/server/calls/group-commit";
import { Client, ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld();
const { admin } = server;
const replica = await server.addReplica();
const { prisma } = server.runtime.db;

const READ = { tool: "read_email", args: {} };
const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();
const skip = (seconds: number) => vi.setSystemTime(Date.now() + seconds * 1000);
const appKey = (more = {}) => world.newKey({ kind: "app", agent: "support-bot", ...more });
const statusOf = async (answer) => (await answer).status;
const rotate = async (key, body = {}) => {
  const successor = await ok(admin.post(`/keys/${key.id}/rotate`, body));
  return Object.assign(Client.bearer(server.url, successor.key), successor);
};
const audited = (action: string, resourceId: string) =>
  prisma.auditEvent.count({ where: { action, resourceId } });
afterEach(() => vi.useRealTimers());

describe("keys", () => {
  test("a use is noted at once and stored by the job", async () => {
    const key = await appKey();
    const listed = async (at) =>
      (await ok(admin.at(at.url).get("/keys"))).data.find(({ id }) => id === key.id);
    expect((await listed(server)).last_used_at).toBeNull();
    await ok(key.get("/calls"));
    expect((await prisma.apiKey.findUnique({ where: { id: key.id } }))?.lastUsedAt).toBeNull();
    const { last_used_at } = await listed(server);
    expect(Date.now() - Date.parse(last_used_at)).toBeLessThan(5000);
    await storeKeyUses(server.runtime);
    expect(keyUses(server.runtime).size).toBe(0);
    expect((await listed(replica)).last_used_at).toBe(last_used_at);
  });

  test("a cached key expires, and its tokens with it", async () => {
    const key = await appKey({ expires_at: inSeconds(60) });
    const session = await world.openSession({}, key);
    const call = await session.submit("read_email", {});
    skip(61);
    for (const holder of [key, session.agent, session.agent.at(replica.url)]) {
      expect(await statusOf(holder.post(`${session.path}/calls`, READ))).toBe(401);
      expect(await statusOf(holder.get(`/calls/${call.id}`))).toBe(401);
    }
    expect(await statusOf(world.redeem(call, {}, key))).toBe(401);
    expect(await statusOf(admin.post(`/keys/${key.id}/rotate`, {}))).toBe(409);
    expect(await prisma.call.count({ where: { sessionId: session.id } })).toBe(1);
    await expect(appKey({ expires_at: inSeconds(-1) })).rejects.toThrow("Must be in the future");
  });

  test("a key that expires while its call is queued stores nothing", async () => {
    const session = await world.openSession({}, await appKey({ expires_at: inSeconds(60) }));
    const submissions = submissionsOf(server.runtime);
    const store = submissions.add.bind(submissions);
    const queued = vi.spyOn(submissions, "add").mockImplementationOnce((...args) => {
      skip(61);
      return store(...args);
    });
    expect(await statusOf(session.agent.post(`${session.path}/calls`, READ))).toBe(401);
    expect(queued).toHaveBeenCalledOnce();
    queued.mockRestore();
    expect(await prisma.call.count({ where: { sessionId: session.id } })).toBe(0);
  });

  test("a successor takes over sessions and outcomes, and revoking it ends them", async () => {
    const old = await appKey({ expires_at: inSeconds(600), principal: "user-1" });
    const session = await world.openSession({}, old);
    const call = await session.submit("read_email", {});
    await ok(world.redeem(call, {}, old));
    await ok(session.agent.at(replica.url).get(`/calls/${call.id}`));
    skip(300);
    const next = await rotate(old, { overlap_seconds: 60 });
    expect(next).toMatchObject({ kind: "app", agent: "support-bot", principal: "user-1" });
    expect(await statusOf(old.get("/calls"))).toBe(200);
    expect(await statusOf(admin.post(`/keys/${old.id}/rotate`, {}))).toBe(409);
    skip(61);
    expect(await statusOf(old.get("/calls"))).toBe(401);
    skip(300);
    await ok(session.agent.at(replica.url).post(`${session.path}/calls`, READ));
    expect(await statusOf(world.app.post(`/calls/${call.id}/outcome`, { ok: true }))).toBe(403);
    await ok(next.post(`/calls/${call.id}/outcome`, { ok: true }));
    expect(await audited("key.rotated", old.id)).toBe(1);
    await ok(admin.delete(`/keys/${next.id}`));
    expect((await ok(world.app.get(`/calls?session_id=${session.id}`))).data[0].status).toBe("cancelled");
  });

  test("revoking a rotated key spares its successor's sessions", async () => {
    const old = await appKey();
    const before = await world.openSession({}, old);
    const after = await world.openSession({}, await rotate(old));
    await ok(admin.delete(`/keys/${old.id}`));
    expect(await statusOf(before.agent.post(`${before.path}/calls`, READ))).toBe(409);
    expect(await statusOf(after.agent.post(`${after.path}/calls`, READ))).toBe(201);
  });

  test("an admin key makes no key that outlives it", async () => {
    const expires_at = inSeconds(60);
    const minter = await world.newKey({ kind: "admin", expires_at });
    const other = await appKey();
    const count = await prisma.apiKey.count();
    skip(1);
    for (const expiry of [{}, { expires_at: null }, { expires_at: inSeconds(120) }]) {
      expect(await statusOf(minter.post("/keys", { kind: "admin", name: "x", ...expiry }))).toBe(403);
      for (const { id } of [minter, other])
        expect(await statusOf(minter.post(`/keys/${id}/rotate`, expiry))).toBe(403);
    }
    expect(await prisma.apiKey.count()).toBe(count);
    await ok(minter.post(`/keys/${minter.id}/rotate`, { expires_at }));
    skip(60);
    expect(await statusOf(minter.get("/keys"))).toBe(401);
  });

  test("a bound key reaches only its principal", async () => {
    const bound = await appKey({ principal: "bound" });
    const own = await (await world.openSession({ principal: { id: "bound" } }, bound)).submit(
      "read_email",
      {},
    );
    const other = await world.openSession();
    const call = await other.submit("read_email", {});
    expect(await statusOf(bound.post("/sessions", { principal: { id: "user-1" }, intent: "x" }))).toBe(403);
    for (const answer of [
      bound.post("/sessions", { parent_id: other.id, intent: "x" }),
      bound.post(`${other.path}/calls`, READ),
      bound.post(`${other.path}/turns`, { intent: "x" }),
      bound.post(`${other.path}/provenance`, { parts: [{ id: "a", content: "x" }] }),
      bound.delete(other.path),
      bound.get(`/calls/${call.id}`),
      bound.delete(`/calls/${call.id}`),
      bound.post(`/calls/${call.id}/outcome`, { ok: true }),
    ]) {
      expect(await statusOf(answer)).toBe(404);
    }
    expect((await world.redeem(call, {}, bound)).body.code).toBe("invalid");
    expect((await world.read(call)).status).toBe("approved");
    expect((await ok(bound.get("/calls"))).data.map(({ id }) => id)).toEqual([own.id]);
    await ok(world.redeem(own, {}, bound));
  });
});

describe("the signing key", () => {
  const kidOf = (call) => decodeProtectedHeader(call.confirmation_id).kid as string;
  const published = async () =>
    (await (await fetch(`${replica.url}/.well-known/jwks.json`)).json()).keys.map(({ kid }) => kid);

  test("the old one verifies while its confirmations live", async () => {
    const session = await world.openSession();
    const before = await session.submit("read_email", {});
    const { id } = await ok(admin.post("/signing-keys/rotate", {}));
    expect(kidOf(await ok(session.agent.at(replica.url).post(`${session.path}/calls`, READ)))).toBe(id);
    expect(await published()).toEqual([id, kidOf(before)]);
    await ok(world.redeem(before));
    expect(await audited("signing_key.retired", kidOf(before))).toBe(1);
    skip(3600);
    expect(await published()).toEqual([id]);
  });

  test("retired at once, its confirmations are invalid and agents get fresh ones", async () => {
    const session = await world.openSession();
    const agent = session.agent.at(replica.url);
    const executor = world.executor.at(replica.url);
    const before = await ok(agent.post(`${session.path}/calls`, READ));
    const held = await session.submit();
    const waiting = ok(agent.get(`/calls/${held.id}?wait=10`));
    const { id } = await ok(admin.post("/signing-keys/rotate", { retire_now: true }));
    expect((await world.redeem(before, {}, executor)).body.code).toBe("invalid");
    expect(await published()).toEqual([id]);
    await ok(world.redeem(await ok(agent.get(`/calls/${before.id}`)), {}, executor));
    const last = await ok(admin.post("/signing-keys/rotate", { retire_now: true }));
    await ok(world.decide(held, "approve"));
    expect(kidOf(await waiting)).toBe(last.id);
    expect(await statusOf((await server.addPerson()).post("/signing-keys/rotate", {}))).toBe(403);
  });
});

describe("what is live", () => {
  test("people page through sessions", async () => {
    const auditor = await server.addPerson({ role: "auditor" });
    const principal = { id: "listed" };
    const parent = await world.openSession({ principal });
    await ok(world.app.post(`${parent.path}/turns`, { intent: `Now\0 ${"word ".repeat(100)}` }));
    await parent.submit();
    const child = await world.openSession({ principal, parent_id: parent.id });
    const list = (more = "") => ok(auditor.get(`/sessions?principal=listed&${more}`));
    const first = await list("limit=1");
    expect(first.data).toMatchObject([{ id: child.id, parent_id: parent.id, open_calls: 0 }]);
    expect((await list(`cursor=${first.next_cursor}`)).data).toMatchObject([
      { id: parent.id, intent: `Now\0 ${"word ".repeat(47)}`, open_calls: 1, status: "live" },
    ]);
    expect((await list("agent=other")).data).toEqual([]);
    expect(await statusOf(world.app.get("/sessions"))).toBe(403);
    expect(await statusOf(auditor.delete(parent.path))).toBe(403);
    await ok(admin.delete(parent.path));
    expect((await list()).data).toEqual([]);
    expect((await list("status=all")).data).toMatchObject([{ status: "ended" }, { status: "ended" }]);
  });

  test.each([
    ["agent", "support-bot"],
    ["tool", "send_email"],
    ["effect", "send"],
    ["tenant", "Acme"],
    ["principal", "Reached"],
  ])("the reach of %s %s is what its switch cancels", async (by, value) => {
    await (await world.openSession({ principal: { id: " Reached", tenant: "Acme " } })).submit();
    const reach = (text) => ok(admin.get(`/kill-switch/reach?by=${by}&value=${text}`));
    const suggestions = by === "effect" ? [] : [value];
    expect(await reach(value.slice(1).toUpperCase())).toEqual({
      live_sessions: 0,
      open_calls: 0,
      suggestions,
    });
    const { live_sessions, open_calls } = await reach(value);
    expect(Math.min(live_sessions, open_calls)).toBeGreaterThan(0);
    const killed = () => prisma.call.count({ where: { cancelCause: "killed" } });
    const before = await killed();
    for (const engaged of [true, false])
      await ok(admin.put("/kill-switch", { engaged, scope: { [by]: value } }));
    expect((await killed()) - before).toBe(open_calls);
  });
});
