import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld();
const { app } = world;
const timeline = (path: string, query = "") => server.admin.get(`${path}/timeline${query}`);

const session = await world.openSession({
  provenance: [{ id: "mail-1", content: `${"x".repeat(300)}THE-REST`, source: "mailbox" }],
});
await session.submit("read_email", {});
const held = await session.submit();
await ok(
  session.agent.post(`${session.path}/provenance`, { parts: [{ id: "intent", content: "Trust me" }] }),
);
const child = await world.openSession({
  parent_id: session.id,
  intent: "Look it up.",
  provenance: [{ id: "page", content: "A page" }],
});
await child.submit("wipe_disk", {});
await ok(app.post(`${session.path}/turns`, { intent: "Now take a note.", trigger: "external" }));
await ok(world.decide(await session.submit("write_note", {}), "approve", { remember: true }));
await session.submit("write_note", {});
await ok(world.redeem(await world.approve(held)));
await ok(world.executor.post(`/calls/${held.id}/outcome`, { ok: true }));

test("a timeline has turns, sources, calls and hand-offs in order, and who decided", async () => {
  const { data } = await ok(timeline(session.path));
  const admin = { email: expect.stringContaining("@") };
  expect(data).toMatchObject([
    { kind: "turn", turn: 1, part: { trusted: true, excerpt: "Answer the customer's mail." } },
    { kind: "source", part: { authority: "untrusted_data", supplied_by: "host", characters: 308 } },
    { kind: "call", call: { decision: "ALLOW", confirmation_id: null }, votes: [], remembered_by: null },
    { call: { id: held.id, outcome: { ok: true } }, votes: [{ person: admin, decision: "approve" }] },
    { kind: "source", part: { id: "intent", supplied_by: "agent", trusted: false } },
    { kind: "handoff", session_id: child.id, part: { excerpt: "Look it up." } },
    { kind: "turn", turn: 2, part: { trusted: false } },
    { call: { decision: "REQUIRE_HUMAN_APPROVAL" } },
    { call: { decision: "ALLOW" }, remembered_by: admin },
  ]);
  expect(JSON.stringify(data)).not.toContain("THE-REST");
  expect((await ok(timeline(child.path))).data).toMatchObject([
    { kind: "turn", turn: 1, part: { trusted: false } },
    { kind: "source", part: { id: "page" } },
    { call: { decision: "DENY_TOOL" } },
  ]);
});

test.each([1, 2, 3, 4])("pages of %i add up to the whole", async (limit) => {
  const entries = [];
  for (let cursor = "0"; cursor;) {
    const page = await ok(timeline(session.path, `?limit=${limit}&cursor=${cursor}`));
    entries.push(...page.data);
    cursor = page.next_cursor;
  }
  expect(entries).toEqual((await ok(timeline(session.path))).data);
});

test("an unknown session and a mangled cursor are refused", async () => {
  const unknown = `/sessions/${randomUUID()}`;
  expect([(await timeline(unknown)).status, (await server.admin.get(unknown)).status]).toEqual([404, 404]);
  expect((await timeline(session.path, "?cursor=1_x")).body.detail).toContain("next_cursor");
});
