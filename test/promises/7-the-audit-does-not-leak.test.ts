import { expect, test } from "vitest";
import { ok } from "../support/client";
import { serveWorld } from "../support/serve-world";
import { ADMIN } from "../support/server";
import { MAIL } from "../support/world";

const { server, world, dump } = await serveWorld();
const MARK = "zebra-marker";

const session = await world.openSession({
  intent: `Answer ${MARK}`,
  provenance: [{ id: "handbook", authority: "system", content: MARK }],
});
const labels = { source: MARK, type: MARK, uri: MARK, owner: MARK, media_type: MARK, derived_from: [MARK] };
const extras = { rationale: MARK, provenance: [{ id: MARK, content: MARK, ...labels }] };
const args = { ...MAIL, to: [`${MARK}@example.com`], [MARK]: MARK };

const approved = await world.approve(await session.submit("send_email", args, extras));
await world.redeem(approved, { tool: MARK });
await world.redeem(approved, { confirmation_id: MARK });
await ok(world.redeem(approved, {}, world.executor, { "idempotency-key": MARK }));
await ok(world.executor.post(`/calls/${approved.id}/outcome`, { ok: false, summary: MARK }));
await ok(world.decide(await session.submit("send_email", args), "deny", { comment: MARK }));
await ok(session.agent.delete(`/calls/${(await session.submit("send_email", args)).id}`));
await ok(session.agent.post(`${session.path}/calls`, { tool: MARK, args }, { "idempotency-key": MARK }));
await session.submit("send_email", { [MARK]: 1 });
await session.submit("send_email", { to: [`${MARK}@other.test`] });
const child = await world.openSession({ parent_id: session.id, intent: MARK, tools: [MARK] });
const allowed = await session.submit("read_email", { [MARK]: MARK });
await ok(server.admin.put("/kill-switch", { engaged: true, reason: "A drill" }));
await session.submit(MARK, args);
const invited = await ok(
  server.admin.post("/users", { email: "new@example.com", name: "New", role: "auditor" }),
);

const { data: events } = await ok(server.admin.get("/audit?limit=1000"));
const tables = await dump();

test("an event has actor, action, resource, sources, result and policy version", () => {
  const [submitted, decided] = events.filter((event) => event.resource.id === approved.id);
  expect(submitted).toMatchObject({
    actor: { type: "session_token", id: session.id },
    action: "call.submitted",
    result: "REQUIRE_HUMAN_APPROVAL",
    policy_version: 1,
    details: {
      tool: "send_email",
      sources: [
        { id: "intent", authority: "user" },
        { id: "handbook", authority: "system" },
        { id: null, authority: "untrusted_data" },
      ],
    },
  });
  expect(decided).toMatchObject({ action: "call.approved", actor: { id: server.admin.person.id } });
});

test("no content, and no string that the agent chose, is in the audit", () => {
  expect(JSON.stringify(tables.calls)).toContain(MARK);
  expect(JSON.stringify([events, tables.audit_events])).not.toContain(MARK);
});

test("no credential is in the audit or in any table", () => {
  const stored = JSON.stringify([events, tables]);
  for (const credential of [
    world.app.key,
    world.executor.key,
    session.token,
    child.token,
    approved.confirmation_id,
    allowed.confirmation_id,
    invited.invitation_url,
    server.admin.headers.cookie,
    server.runtime.secret,
    ADMIN.password,
  ]) {
    expect(stored).not.toContain(credential.slice(-20));
  }
});

test("only admins and auditors read the audit, and its pages miss nothing", async () => {
  for (const holder of [world.app, world.executor, session.agent, await server.addPerson()]) {
    expect((await holder.get("/audit")).status).toBe(403);
  }
  const auditor = await server.addPerson({ role: "auditor" });
  const paged: unknown[] = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await ok(auditor.get(`/audit?limit=7&cursor=${cursor}`));
    paged.push(...page.data);
    cursor = page.next_cursor;
  }
  expect(paged.slice(0, events.length)).toEqual(events);
});
